"""A staged file's rows as the writer takes them, a chunk to each database transaction."""

from collections.abc import Iterator
from typing import Any

import polars as pl

# Other writers wait for one chunk at most.
ROWS_PER_CHUNK = 5_000
CELLS_PER_CHUNK = 500_000


class Chunk(dict[str, list[Any]]):
    """A frame as `comparison.Rows`. A column becomes a list when first read: most rows need only their id and hash."""

    def __init__(self, rows: pl.DataFrame) -> None:
        super().__init__()
        self._rows = rows

    def __missing__(self, name: str) -> list[Any]:
        self[name] = self._features() if name == "features" else self._rows[name].to_list()
        return self[name]

    def _features(self) -> list[str]:
        features = [each.alias(each.name.partition(":")[2]) for each in self._rows if each.name.startswith("feature:")]
        if not features:
            return ["{}"] * len(self._rows)
        return pl.DataFrame(features).to_struct().struct.json_encode().to_list()


def write_chunks(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return rows.iter_slices(min(ROWS_PER_CHUNK, CELLS_PER_CHUNK // rows.width))
