"""A Parquet file as a table. Its rows' numbers stand in for lines."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import polars as pl

from graphml.data.formats.base import MAX_FIELD_CHARACTERS, Cells, batch_rows
from graphml.errors import InputError

_MAX_DAYS = 10_000_000


class ParquetTable:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        try:
            self.header = self._scan.collect_schema().names()
            self._height = self._scan.select(pl.len()).collect().item()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise self._damaged() from error

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        positions = sorted(set(positions))
        scan = self._scan.select(pl.nth(positions))
        done = 0
        try:
            for frame in scan.collect_batches(chunk_size=batch_rows(len(positions))):
                yield self._cells(frame, positions, done)
                done += frame.height
            if not done:
                yield self._cells(scan.clear().collect(), positions, 0)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise self._damaged() from error

    def _cells(self, frame: pl.DataFrame, positions: Sequence[int], done: int) -> Cells:
        frame = frame.with_columns(pl.col(pl.Categorical, pl.Null).cast(pl.String), pl.selectors.enum().cast(pl.String))
        for column in frame.select(pl.col(pl.String)):
            if (column.str.len_chars() > MAX_FIELD_CHARACTERS).any():
                raise InputError(
                    f"{self.path}: a value in {column.name!r} is over the limit of {MAX_FIELD_CHARACTERS:,} characters."
                )
        # Polars can't write a date that no calendar has, as a message would need to.
        moments = pl.selectors.by_dtype(pl.Date) | pl.selectors.datetime()
        frame = frame.with_columns(pl.when(moments.dt.epoch("d").abs() < _MAX_DAYS).then(moments))
        lines = pl.int_range(done + 1, done + frame.height + 1, eager=True)
        faults = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
        columns = dict(zip(positions, frame.rechunk(), strict=True))
        return Cells(lines, faults, columns, (done + frame.height) / max(self._height, 1))

    def _damaged(self) -> InputError:
        return InputError(f"{self.path} is a damaged or incomplete Parquet file.")
