"""Label leakage: columns that alone nearly give the label away, usually as they were filled in after the fraud."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphml.data.mapping import Mapping
from graphml.evaluation.dataset import Dataset
from graphml.evaluation.metrics import ranking_quality
from graphml.history.events import BAD, GOOD, NO_ENTITY, Floats, Ints
from graphml.models.catalogue import FEWEST_OF_EACH
from graphml.models.column_encoder import PREFIX, without_result

SEED = 0
MOST_FRAUDS, MOST_LEGITIMATE = 4_000, 30_000
FRAUDS_PER_BIN, MOST_BINS = 5, 32
# Either is enough. The first is the share of the way from chance to a perfect average precision.
SUSPECT_AP, SUSPECT_AUC = 0.8, 0.99


def find_leaky_columns(dataset: Dataset, mapping: Mapping, before: int) -> list[dict[str, Any]]:
    """The suspect columns, worst first, judged on the rows and labels known before the test."""
    history, rng = dataset.history, np.random.default_rng(SEED)
    earlier = np.flatnonzero((history.times < before) & history.is_of(mapping.source))
    earlier = earlier[np.argsort(history.times[earlier], kind="stable")]
    labels = history.labels(earlier, before)
    frauds, legitimate = earlier[labels == BAD], earlier[labels == GOOD]
    if min(len(frauds), len(legitimate)) < FEWEST_OF_EACH:
        return []
    samples = [
        kind[np.sort(rng.permutation(len(kind))[:most])]
        for kind, most in ((frauds, MOST_FRAUDS), (legitimate, MOST_LEGITIMATE))
    ]
    rows = np.concatenate(samples)
    fraud = np.arange(len(rows)) < len(samples[0])
    weight = np.where(fraud, len(frauds) / len(samples[0]), len(legitimate) / len(samples[1]))
    later = np.concatenate([np.arange(len(sample)) >= len(sample) / 2 for sample in samples])
    chance = len(frauds) / (len(frauds) + len(legitimate))

    found = []
    for name, values in _columns(dataset, mapping, rows):
        readings = (_rates(groups, fraud, weight, later) for groups in _groupings(values, fraud))
        qualities = [ranking_quality(fraud, rates, weight) for rates in readings]
        ap, auc = (max(quality[figure] or 0 for quality in qualities) for figure in ("ap", "auc"))
        if (ap - chance) / (1 - chance) >= SUSPECT_AP or auc >= SUSPECT_AUC:
            found.append({"column": name, "ap": ap, "auc": auc})
    return sorted(found, key=lambda column: -column["ap"])


def _columns(dataset: Dataset, mapping: Mapping, rows: Ints) -> Iterator[tuple[str, pl.Series]]:
    """All that a model reads of the row itself. Of an entity, that is whether it is blank."""
    history = dataset.history
    if mapping.moves_money:
        yield " or ".join(mapping.amount.columns), dataset.amounts.gather(rows)
    for at in history.schema.link_numbers(mapping.source):
        if not history.schema.links[at].near:
            yield history.schema.links[at].key, pl.Series(history.entities[rows, at] == NO_ENTITY)
    for column in without_result(dataset.columns(history.seqs[rows]), mapping):
        yield column.name.removeprefix(PREFIX), column


def _groupings(values: pl.Series, fraud: NDArray[np.bool_]) -> Iterator[Ints]:
    """Rows grouped by value and, for numbers, by range. Blanks are a group."""
    yield values.rank("dense").fill_null(0).cast(pl.Int64).to_numpy()
    numbers = values.cast(pl.Float64, strict=False).to_numpy()
    finite = np.isfinite(numbers)
    steps = np.linspace(0, 1, min(int(fraud.sum()) // (2 * FRAUDS_PER_BIN), MOST_BINS) + 1)
    # Each kind's own quantiles, as fraud may sit in a range too narrow for those of all rows.
    edges = [np.quantile(numbers[kind], steps) for kind in (finite & fraud, finite & ~fraud) if kind.any()]
    ranges = np.searchsorted(np.unique(np.concatenate([[], *edges])), numbers)
    yield np.where(finite, ranges + 2, values.is_null().to_numpy())


def _rates(groups: Ints, fraud: NDArray[np.bool_], weight: Floats, later: NDArray[np.bool_]) -> Floats:
    """The fraud rate of each row's group in the other half of the period, so that unique values predict nothing."""
    rates, overall = np.empty(len(groups)), np.average(fraud, weights=weight)
    for half in (later, ~later):
        frauds, rows = (np.bincount(groups, counted * weight * ~half) for counted in (fraud, 1))
        rates[half] = ((frauds + overall) / (rows + 1))[groups[half]]
    return rates
