"""The files that a backtest writes."""

from pathlib import Path

import numpy as np
import polars as pl

from graphml.evaluation.backtest import Backtest


def write_outputs(backtest: Backtest, folder: Path) -> None:
    ids = backtest.dataset.ids
    scores = pl.DataFrame({"id": ids.gather(backtest.rows), "score": backtest.scores[backtest.name]})
    scores.write_csv(folder / "scores.csv")
    ringed = np.fromiter(backtest.ring_of, np.int64)
    rings = pl.DataFrame({"ring": list(backtest.ring_of.values()), "id": ids.gather(ringed - 1), "seq": ringed})
    rings.sort("ring", "seq").drop("seq").write_csv(folder / "rings.csv")
