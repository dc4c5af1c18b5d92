"""The interface of a model's members, which are trees, networks or `unusual`. Each gives a logit for each row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from graphml.history.events import Floats, Ints
from graphml.history.index import History
from graphml.history.layout import Vector
from graphml.history.schema import Schema


@dataclass(frozen=True)
class Shape:
    """The schema and the numbers of inputs from which a member's layers are sized."""

    schema: Schema
    inputs: int
    columns: int  # the last inputs are the user's columns
    category_counts: dict[int, int]  # for each input that is a category, how many codes it has
    source: str | None = None  # whose rows are scored


class EmbeddingCache(Protocol):
    """A key-value store for embeddings. It serves one event log, and may forget anything at any time."""

    def get_many(self, keys: list[bytes]) -> list[bytes | None]: ...

    def set_many(self, entries: dict[bytes, bytes]) -> None: ...


class Source:
    """A member's data besides a transaction's inputs: the history, and the user's columns of earlier rows."""

    def __init__(
        self, history: History, read_columns: Callable[[Ints], Vector], cache: EmbeddingCache | None = None
    ) -> None:
        self.history, self.cache = history, cache
        self._read_columns = read_columns
        self._kept: dict[tuple[int, ...], tuple[Vector, np.ndarray[Any, np.dtype[np.bool_]]]] = {}

    def columns(self, rows: Ints, chosen: tuple[int, ...]) -> Vector:
        """[rows, chosen]. Each row is read once: it may come from a database, and many batches share it."""
        if not chosen:
            return np.empty((len(rows), 0), np.float32)
        size = len(self.history)
        if chosen not in self._kept:
            self._kept[chosen] = np.empty((size, len(chosen)), np.float32), np.zeros(size, np.bool_)
        values, done = self._kept[chosen]
        if len(missing := np.unique(rows[~done[rows]])):
            values[missing] = self._read_columns(missing)[:, chosen]
            done[missing] = True
        return values[rows]

    def __getstate__(self) -> dict[str, Any]:
        """Another process gets what has been read so far, and no way to read more. It maps the history from disk."""
        return {"cache": None, "_kept": self._kept}


class EnsembleMember(Protocol):
    def predict(self, source: Source, rows: Ints, inputs: Vector) -> Floats: ...

    def dump(self) -> bytes: ...
