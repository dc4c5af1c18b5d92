"""The evaluation of a trained model on the stored rows that came after those it was fitted on."""

from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from graphml.clock import to_datetime
from graphml.evaluation.backtest import Backtest, Split
from graphml.evaluation.dataset import Dataset
from graphml.evaluation.report import build_report
from graphml.history.events import UNKNOWN, Floats, Ints
from graphml.history.index import History
from graphml.history.queries import HistoryQueries
from graphml.models.column_encoder import Columns
from graphml.models.model import Model
from graphml.progress import Progress
from graphml.rings.replay import replay_rings

MOST_ROWS = 100_000


def held_out_rows(history: History, last_fitted: int, source: str | None = None) -> Ints:
    """A source's rows after the fit, in log order. Of too many, the oldest whole days, which have the most labels."""
    now = history.now_of(source)
    rows = np.flatnonzero((history.times > last_fitted) & (history.times <= now) & ~history.voided)
    rows = rows[history.is_of(source, rows)]
    if len(rows) <= MOST_ROWS:
        return rows
    days = history.days[rows]
    return np.asarray(rows[days <= np.sort(days)[MOST_ROWS - 1]])


def held_out_report(
    history: History, columns: Columns, model: Model, rows: Ints, scores: Floats, budget: int, progress: Progress
) -> dict[str, Any]:
    """A backtest's report, of this model alone."""
    amounts, nothing = pl.Series(HistoryQueries(history).amounts(np.arange(len(history)))), pl.DataFrame()
    no_undated = np.full(len(history), UNKNOWN, np.int8)
    dataset = _StoredDataset(
        history, pl.Series(history.seqs), amounts, nothing, nothing, 0, no_undated, None, (), columns
    )
    split = Split(to_datetime(history.times[rows].min()).astimezone(ZoneInfo(model.mapping.timezone)).date())
    replay = replay_rings(history, rows, scores, progress)
    backtest = Backtest(dataset, split, model.name, {model.name: model}, rows, {model.name: scores}, replay)
    return build_report(backtest, budget)


@dataclass(frozen=True)
class _StoredDataset(Dataset):
    """The user's columns stay where they are stored, and are read as they are asked for."""

    read: Columns

    def columns(self, seqs: Ints) -> pl.DataFrame:
        return self.read(seqs)
