"""The derived columns of a few sent rows, without Polars where their cells are usual ones."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from graphml.data.canonical_names import column_key
from graphml.data.cards import WHOLE_CARD
from graphml.data.entities import card_columns, is_plain_text
from graphml.data.json_table import JsonTable, Texts
from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.expressions.derived.inputs import parse_expression
from graphml.expressions.derived.table import DerivedTable

_MAX_CACHED = 10_000
# Such as statuses. They hold no card, and no other cell can change how they are read, as it can for 1,234.
_WORD = re.compile(r"[A-Za-z_ -]{0,60}")

Row = tuple[str | None, ...]


def are_words(row: Row) -> bool:
    return all(_WORD.fullmatch(cell or "") for cell in row)


class _Unusual(Exception):
    pass


class DerivedFastPath:
    """The derived columns of a live request. Any text that is made from words is cached.

    `coalesce` and `lower` have a second version here, in Python. They choose a payer, who is often new, so no cache
    would spare a payment the calls to Polars.
    """

    def __init__(self, header: list[str], mapping: Mapping, card_key: bytes) -> None:
        """`header` ends with the derived columns."""
        self._header, self._mapping, self._card_key = header, mapping, card_key
        own = header[: len(header) - len(mapping.derived)]
        keys = list(map(column_key, own))
        self._positions = {key: at for at, key in enumerate(keys) if keys.count(key) == 1}
        self._sources = {
            name: [at for at, key in enumerate(keys) if key in mapping.sources(name)] for name in mapping.derived
        }
        self._cards = card_columns(mapping)
        self._cache: dict[tuple[int, Row], str | None] = {}

    def read(self, own: JsonTable, positions: set[int]) -> dict[int, Texts | pl.Series]:
        found: dict[int, Texts | pl.Series] = {}
        for at in positions:
            with suppress(KeyError):  # not cached
                found[at] = self._usual(own, at)
        if others := positions - found.keys():
            (batch,) = DerivedTable(own, self._mapping, self._card_key).batches(others)
            if batch.faults.count():
                raise InputError("A derived column can't be made.")  # the batch path says why
            for at, column in batch.columns.items():
                found[at] = column
                if column.dtype == pl.String and len(self._cache) < _MAX_CACHED:
                    rows = zip(self._rows(own, at), column, strict=True)
                    self._cache |= {(at, row): value for row, value in rows if are_words(row)}
        return found

    def _usual(self, own: JsonTable, at: int) -> Texts:
        with suppress(_Unusual):
            return self._choice(own, parse_expression(self._mapping.derived[self._header[at]]).tree)
        return [self._cache[at, row] for row in self._rows(own, at)]

    def _rows(self, own: JsonTable, at: int) -> Iterator[Row]:
        return zip(*map(own.texts, self._sources[self._header[at]]), strict=True)

    def _choice(self, own: JsonTable, node: ast.expr) -> Texts:
        match node:
            case ast.Name(id=name) | ast.Call(func=ast.Name(id="col"), args=[ast.Constant(value=str(name))]):
                return self._plain(own, column_key(name))
            case ast.Call(func=ast.Name(id="lower"), args=[value]):
                return [cell and cell.lower() for cell in self._choice(own, value)]
            case ast.Call(func=ast.Name(id="coalesce"), args=values):
                rows = zip(*(self._choice(own, value) for value in values), strict=True)
                return [next(filter(None, row), None) for row in rows]
        raise _Unusual

    def _plain(self, own: JsonTable, key: str) -> Texts:
        if key not in self._positions:
            raise _Unusual
        cells = own.texts(self._positions[key])
        for cell in filter(None, cells):
            if not is_plain_text(cell) or (key in self._cards and re.search(WHOLE_CARD, cell)):
                raise _Unusual
        return [cell or None for cell in cells]
