"""What-if scoring: one transaction through the whole model again, with its history features read anew."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import polars as pl

from graphml.errors import InputError
from graphml.history import overlays
from graphml.history.amendments import values_before
from graphml.history.events import Ints
from graphml.history.index import History
from graphml.history.layout import Vector
from graphml.models.column_encoder import ColumnEncoder, Columns
from graphml.models.inputs import Inputs
from graphml.models.member import Source
from graphml.models.model import Model

Place = tuple[int, int]  # a cell, by its row and the number of its link


class WhatIf:
    """One transaction, to score under changes. They are made in place, so nothing else may read the history."""

    def __init__(
        self, model: Model, history: History, seq: int, columns: Columns, with_benign: Ints | None = None
    ) -> None:
        """`with_benign` is the row's entities, for a view of the past, which doesn't know what lifted marks hid."""
        if history.schema != model.schema:
            raise InputError(f"The {model.name} model that gave this score was trained for an earlier mapping.")
        self.model, self.history, self.with_benign = model, history, with_benign
        self.rows = history.rows_of(np.array([seq]))
        self.row = int(self.rows[0])
        self._read_columns = cache(lambda seqs: columns(np.array(seqs, np.int64)))
        # The user's columns don't change.
        self._features = Inputs(model.inputs.features, ColumnEncoder({}), scope=model.inputs.scope)
        self.inputs = model.inputs.read(history, self.rows, self.columns)
        self.score = self.given(self.inputs)

    def columns(self, seqs: Ints) -> pl.DataFrame:
        return self._read_columns(tuple(seqs.tolist()))

    def source(self, history: History | None = None) -> Source:
        return self.model.inputs.source(self.history if history is None else history, self.columns)

    def given(self, inputs: Vector, history: History | None = None) -> float:
        source = self.source(history)
        logits = {name: member.predict(source, self.rows, inputs) for name, member in self.model.members.items()}
        return float(self.model.blend.probability(logits)[0])

    def without(self, places: Iterable[Place] = (), entities: Iterable[int] = ()) -> float:
        """The score if those cells were blank, and those entities on every transaction."""
        rows, links = np.array(list(places), np.int64).reshape(-1, 2).T
        seen = self.history.times[rows] <= self.history.times[self.row]
        with (
            overlays.without(self.history, rows[seen], links[seen]),
            overlays.without_entities(self.history, entities) as view,
        ):
            return self._in(view)

    def at_amount_of(self, other: int) -> float:
        with overlays.with_amount(self.history, self.row, other) as view:
            return self._in(view)

    def _in(self, view: History) -> float:
        inputs = self.inputs.copy()
        inputs[:, : len(self._features.features)] = self._features.read(view, self.rows, self.columns)
        return self.given(inputs, view)


@contextmanager
def as_scored(model: Model, history: History, seq: int, cutoff: int, columns: Columns) -> Iterator[WhatIf]:
    """The transaction in the log as it was at its score's cutoff."""
    rows, amended = history.rows_of(np.array([seq])), history.amendments_since(cutoff)
    own = amended[amended["row"] == rows[0]]
    values = values_before(own)[1] if len(own) else history.values_of(rows)
    with overlays.as_of(history, cutoff, int(history.times[rows[0]])) as then:
        yield WhatIf(model, then, seq, columns, values["entities"][0])
