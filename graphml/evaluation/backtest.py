"""The backtest: train once with what was known on a date, then score what followed and replay its rings."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from graphml.clock import to_datetime
from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.evaluation.dataset import Dataset
from graphml.history.days import midnight
from graphml.history.events import Floats, Ints
from graphml.history.schema import FIRST_SOURCE
from graphml.humanize import listed
from graphml.memory import return_freed_memory
from graphml.models.model import Model, score_together
from graphml.progress import Progress, part_of, silent
from graphml.rings.replay import Replay, replay_rings
from graphml.training.train import train_models

BASELINES = ("trees", "flat")


@dataclass(frozen=True)
class Split:
    """A backtest's days: the first to test, the first to fit and the first not to test, in the mapping's time zone."""

    test_from: date
    train_from: date | None = None
    test_until: date | None = None

    def __post_init__(self) -> None:
        if self.train_from and self.train_from >= self.test_from:
            raise InputError(f"--train-from {self.train_from} must be before --test-from {self.test_from}.")
        if self.test_until and self.test_until <= self.test_from:
            raise InputError(f"--test-until {self.test_until} must be after --test-from {self.test_from}.")


@dataclass(frozen=True)
class Backtest:
    dataset: Dataset
    split: Split
    name: str
    models: dict[str, Model]  # the one asked for, then the yardsticks
    rows: Ints  # the test rows, in file order
    scores: dict[str, Floats]  # by model, for each test row
    replay: Replay

    @property
    def ring_of(self) -> dict[int, int]:
        """Each transaction's ring by seq, as the rings stand at the end."""
        return self.replay.store.ring_of

    @property
    def mapping(self) -> Mapping:
        return self.models[self.name].mapping


def scored_first(mapping: Mapping, also: Sequence[tuple[Path, Mapping]]) -> tuple[Mapping, list[tuple[Path, Mapping]]]:
    """The mappings of a backtest, in which the scored file is the first source whatever its mapping calls it."""
    taken, further = {mapping.source or FIRST_SOURCE}, []
    for path, other in also:
        name = other.source or FIRST_SOURCE
        if name in taken:
            raise InputError(
                f"--also {path}: its mapping is for the source {name!r}, and so is another. Give it a source of its "
                'own, such as source = "sign-ins".'
            )
        taken.add(name)
        further.append((path, other.model_copy(update={"source": name})))
    currencies = {each.base_currency for each in (mapping, *(other for _, other in also))} - {None}
    if len(currencies) > 1:
        raise InputError(
            f"The mappings need the same base `currency`, and have {listed(sorted(map(str, currencies)))}."
        )
    return mapping.model_copy(update={"source": None}), further


def run_backtest(dataset: Dataset, mapping: Mapping, split: Split, name: str, progress: Progress = silent) -> Backtest:
    history, times = dataset.history, dataset.history.times[: len(dataset.ids)]
    start = midnight(split.test_from, mapping.timezone)
    fit_from, end = (midnight(day, mapping.timezone) if day else None for day in (split.train_from, split.test_until))
    rows = np.flatnonzero((times >= start) & (end is None or times < end))
    if not len(rows) or times.min() >= start:
        message = f"The file has no transactions {'before --test-from' if len(rows) else 'in the test period'}."
        if len(times):
            first, last = to_datetime(times.min()), to_datetime(times.max())
            message += f" It runs from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC."
        raise InputError(message)

    names = list(dict.fromkeys((name, *BASELINES)))
    training = part_of(progress, 0, 0.7)
    models = train_models(
        history, dataset.columns, mapping, names, known_by=start, fit_until=start, fit_from=fit_from, progress=training
    )
    seqs = history.seqs[rows]
    scores = score_together(list(models.values()), history, seqs, dataset.columns, part_of(progress, 0.7, 0.95))
    return_freed_memory()
    replay = replay_rings(history, rows, scores[0], part_of(progress, 0.95, 1))
    return Backtest(dataset, split, name, models, rows, dict(zip(names, scores, strict=True)), replay)
