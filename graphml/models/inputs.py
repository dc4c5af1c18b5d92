"""A model's input matrix, float32 [rows, inputs]: history features, then the user's columns."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from graphml.history.events import Ints
from graphml.history.feature_plan import FIRST, OWN_FEATURES, Scope
from graphml.history.features import RETIRED_FEATURES, feature_names, read_features
from graphml.history.index import History
from graphml.history.layout import Vector
from graphml.history.schema import Schema
from graphml.models.column_encoder import ColumnEncoder, Columns
from graphml.models.member import EmbeddingCache, Shape, Source

READ_AT_ONCE = 8192


@dataclass(frozen=True)
class Inputs:
    features: list[str]
    encoder: ColumnEncoder
    constant_columns: dict[str, float] = field(default_factory=dict)
    scope: Scope = FIRST
    _places: dict[Schema, tuple[Ints, bool]] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def names(self) -> list[str]:
        return [*self.features, *self.encoder.categories]

    @cached_property
    def retired(self) -> dict[str, float]:
        """The inputs of an earlier release's model that reveal a row's own result, and what they read now."""
        constants = dict.fromkeys(RETIRED_FEATURES, 0.0) | self.constant_columns
        return {name: constants[name] for name in self.names if name in constants}

    def shape(self, schema: Schema) -> Shape:
        columns = enumerate(self.encoder.categories.values(), len(self.features))
        category_counts = {at: len(known) + 1 for at, known in columns if known is not None}
        return Shape(schema, len(self.names), len(self.encoder.categories), category_counts, self.scope.source)

    def source(self, history: History, columns: Columns, cache: EmbeddingCache | None = None) -> Source:
        return Source(history, lambda rows: self._read_columns(history, rows, columns), cache)

    def _read_columns(self, history: History, rows: Ints, columns: Columns) -> Vector:
        parts = [history.seqs[rows[first : first + READ_AT_ONCE]] for first in range(0, len(rows), READ_AT_ONCE)]
        return np.concatenate([self.encoder.read(columns, seqs) for seqs in parts])

    def read(self, history: History, rows: Ints, columns: Columns) -> Vector:
        chosen, own_only = self._feature_places(history.schema)
        matrix = np.empty((len(rows), len(chosen) + len(self.encoder.categories)), np.float32)
        for first in range(0, len(rows), READ_AT_ONCE):
            part, out = rows[first : first + READ_AT_ONCE], matrix[first : first + READ_AT_ONCE]
            features = read_features(history, part, own_only, self.scope)
            out[:, : len(chosen)] = features.take(chosen, axis=1)
            if self.encoder.categories:
                out[:, len(chosen) :] = self._read_columns(history, part, columns)
        for name, value in self.retired.items():
            matrix[:, self.names.index(name)] = value
        return matrix

    def _feature_places(self, schema: Schema) -> tuple[Ints, bool]:
        """Where `read_features` has the model's features, and whether they are all the row's own."""
        if schema not in self._places:
            names = feature_names(schema, self.scope)
            places = {name: at for at, name in enumerate(names)} | dict.fromkeys(RETIRED_FEATURES, 0)
            chosen = np.array([places[name] for name in self.features])
            self._places[schema] = chosen, set(self.features) <= {*OWN_FEATURES, *RETIRED_FEATURES}
        return self._places[schema]
