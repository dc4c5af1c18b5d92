"""The files that a backtest writes: all four, or none."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import numpy as np
import polars as pl

from graphml.errors import InputError
from graphml.evaluation.backtest import Backtest
from graphml.evaluation.html_report import render_page

OUTPUTS = ("scores.csv", "rings.csv", "report.json", "report.html")


def check_folder(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse a folder that the results can't go to, before the work is done. This creates nothing."""
    try:
        TemporaryFile(dir=next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))).close()
    except OSError as error:
        raise InputError(f"Can't write to --out {folder}: {error.strerror}.") from None
    read = [path for path in inputs if path.exists()]
    for output in (folder / name for name in OUTPUTS):
        if output.is_dir():
            raise InputError(f"Can't write to --out {folder}: {output.name} is a folder.")
        if output.exists() and any(map(output.samefile, read)):
            raise InputError(f"The results would overwrite {output}, which this run reads. Choose another --out.")


def write_outputs(backtest: Backtest, report: dict[str, Any], folder: Path) -> None:
    ids = backtest.dataset.ids
    ring_of = {seq: ring for seq, ring in backtest.ring_of.items() if seq <= len(ids)}  # not other sources' frauds
    ringed = np.fromiter(ring_of, np.int64)
    scores = pl.DataFrame({"id": ids.gather(backtest.rows), "score": backtest.scores[backtest.name]})
    rings = pl.DataFrame({"ring": list(ring_of.values()), "id": ids.gather(ringed - 1), "seq": ringed})
    texts = (
        scores.write_csv(),
        rings.sort("ring", "seq").drop("seq").write_csv(),
        json.dumps(report, indent=1, allow_nan=False) + "\n",
        render_page(report),
    )
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
        for name, text in zip(OUTPUTS, texts, strict=True):
            Path(staging, name).write_bytes(text.encode())
        # Earlier results all go before a new one comes, so even a kill leaves no mix of two runs.
        for name in OUTPUTS:
            (folder / name).unlink(missing_ok=True)
        for name in OUTPUTS:
            Path(staging, name).replace(folder / name)
