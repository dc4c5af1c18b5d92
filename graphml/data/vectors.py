"""Vector signatures (locality-sensitive hashes), which make near-identical vectors one identifier.

A signature says which side of some fixed planes a vector lies on. Signatures are stored, so the planes and the
rounding can never change. The planes come from a standard hash, and all sums are of whole numbers that a float holds
exactly, so no machine or library version gives other signs.
"""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphml.data.canonical_names import quoted
from graphml.data.cells import is_filled, on_stacked
from graphml.data.conventions import Convention
from graphml.data.numbers import read_numbers
from graphml.data.rejections import Rejections
from graphml.errors import InputError

MAX_DIMENSIONS = 4_096
_STEPS = 2**20
_MAX_CACHED = 1_000_000


def signatures(vectors: NDArray[np.float64], bits: int) -> list[str]:
    """For finite vectors that are not all zeros. The size is part of a signature: only equal sizes compare."""
    whole = np.rint(vectors / np.abs(vectors).max(axis=1, keepdims=True) * _STEPS)
    sides = np.packbits(whole @ _planes(vectors.shape[1], bits) > 0, axis=1)
    return [f"v{vectors.shape[1]}:{row.tobytes().hex()}" for row in sides]


@lru_cache
def _planes(dimensions: int, bits: int) -> NDArray[np.float64]:
    stream = hashlib.shake_256(b"ringtrace vector planes").digest(bits * dimensions * 4)
    # A sum of four random bytes is close to normal, so the planes favour no direction.
    sums = np.frombuffer(stream, np.uint8).reshape(bits, dimensions, 4).sum(axis=2, dtype=np.float64)
    return np.asarray(sums.T - 510)


class VectorReader:
    def __init__(self, bits: int, decimal_mark: Convention) -> None:
        self._bits = bits
        self._decimal_mark = decimal_mark
        self._size = 0  # of the lists, where one column holds them
        self._cache: dict[int, str | None] = {}  # by a hash of the cells, as a side table's vectors come many times

    def read(self, columns: Sequence[pl.Series], rejections: Rejections) -> pl.Series:
        """Null for a vector that is all blanks or all zeros; one with only some numbers rejects its row."""
        cells = pl.DataFrame({str(n): column for n, column in enumerate(columns)})
        hashes = cells.hash_rows().to_list()
        if len(self._cache) > _MAX_CACHED:
            self._cache.clear()
        new = {digest: row for row, digest in enumerate(hashes) if digest not in self._cache}
        if new:
            rows = pl.Series(list(new.values()))
            self._cache.update(zip(new, self._sign([column.gather(rows) for column in columns]), strict=True))
        found = pl.Series([self._cache[digest] for digest in hashes], dtype=pl.String)
        rejections.add_plain(found == "", columns[0].name, "its vector has a value that is blank or not a number")
        return found

    def _sign(self, columns: list[pl.Series]) -> list[str | None]:
        """As `read`, with an empty text for a faulty vector."""
        if len(columns) == 1 and isinstance(columns[0].dtype, pl.List | pl.Array):
            columns = self._spread(columns[0].cast(pl.List(columns[0].dtype.inner)))
        elif len(columns) == 1 and columns[0].count():
            raise InputError(
                f"A `vector` needs several columns or a column of lists, not {quoted(columns[0].name)} alone."
            )
        vectors = np.column_stack([column.to_numpy() for column in on_stacked(columns, self._numbers)])
        blank, finite = np.isnan(vectors).all(axis=1), np.isfinite(vectors).all(axis=1)
        usable = finite & vectors.any(axis=1)
        found = np.where(blank | finite, np.array(None), "")
        found[usable] = signatures(vectors[usable], self._bits)
        return list(found)

    def _numbers(self, cells: pl.Series) -> pl.Series:
        """Null where a cell is blank, and infinite where it is no number."""
        if cells.dtype.is_numeric():
            return cells.cast(pl.Float64)
        numbers = read_numbers(cells, self._decimal_mark).cast(pl.Float64)
        if not numbers.null_count():
            return numbers
        return numbers.set(numbers.is_null() & is_filled(cells), np.inf)

    def _spread(self, lists: pl.Series) -> list[pl.Series]:
        """Parquet may hold a whole vector in one column."""
        sizes = set(lists.list.len().drop_nulls().unique()).union([self._size]) - {0}
        self._size = max(sizes, default=0)
        if len(sizes) > 1 or self._size > MAX_DIMENSIONS:
            raise InputError(
                f"Column {quoted(lists.name)} has vectors of {' and '.join(map(str, sorted(sizes)[-2:]))} values. "
                f"All need the same number, up to {MAX_DIMENSIONS:,}."
            )
        return [lists.list.get(index, null_on_oob=True) for index in range(max(self._size, 1))]
