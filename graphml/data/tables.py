"""CSV and Parquet files as a header and batches of cells, before any cell is given a meaning."""

import csv
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Protocol

import polars as pl

from graphml.data.files import first_bytes, read_lines
from graphml.data.spelling import fold_name
from graphml.errors import InputError

MAX_COLUMNS = 2_000
MAX_FIELD_CHARACTERS = 131_072  # the csv module's own limit
MAX_TITLE_LINES = 50
BATCH_ROWS = 50_000
_BATCH_CELLS = 2_000_000
_BATCH_CHARACTERS = 30_000_000


@dataclass(frozen=True)
class Cells:
    """Consecutive data rows. A row whose cells can't be told apart has a fault, and only nulls."""

    lines: pl.Series
    faults: pl.Series
    columns: dict[int, pl.Series]  # by position in the header, and named as the header names them


class Table(Protocol):
    path: Path
    header: list[str]

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        """Read from the first row; there is always a batch, if only an empty one."""


def open_table(path: str | Path, encoding: str, expected: Collection[str] = ()) -> Table:
    """`expected` names some columns, to tell the header from any titles above it."""
    path = Path(path)
    table = ParquetTable(path) if first_bytes(path).startswith(b"PAR1") else CsvTable(path, encoding, expected)
    if len(table.header) > MAX_COLUMNS:
        raise InputError(f"{path} has {len(table.header):,} columns; the limit is {MAX_COLUMNS:,}.")
    return table


def _batch_rows(width: int) -> int:
    return min(BATCH_ROWS, _BATCH_CELLS // max(width, 1))


class ParquetTable:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        try:
            self.header = self._scan.collect_schema().names()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise self._damaged() from error

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        positions = sorted(set(positions))
        scan = self._scan.select(pl.nth(positions))
        done = 0
        try:
            for frame in scan.collect_batches(chunk_size=_batch_rows(len(positions))):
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
        lines = pl.int_range(done + 1, done + frame.height + 1, eager=True)
        faults = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
        return Cells(lines, faults, dict(zip(positions, frame.rechunk(), strict=True)))

    def _damaged(self) -> InputError:
        return InputError(f"{self.path} is a damaged or incomplete Parquet file.")


class CsvTable:
    def __init__(self, path: Path, encoding: str, expected: Collection[str]) -> None:
        self.path = path
        self._encoding = encoding
        with closing(read_lines(path, encoding)) as lines:
            top = list(islice(lines, MAX_TITLE_LINES + 1))
        if any("\0" in line for line in top[:1]):
            raise InputError(f'{path} is not {encoding} text. If it is a CSV file, set `encoding` (try "utf-16-le").')
        self._delimiter, self._header_end, self.header = _find_header(top, {fold_name(name) for name in expected})
        if not self.header:
            raise InputError(f"{path} is empty, or has no header in its first {MAX_TITLE_LINES} lines.")

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        width, most = len(self.header), _batch_rows(len(self.header))
        rows: list[str] = []
        lines: list[int] = []
        faults: dict[int, str] = {}
        characters = 0
        for line, row in self._rows():
            if len(row) != width and (fault := _fit(row, width)):
                faults[len(rows)], row = fault, [""] * width
            # Polars splits one joined string far faster than it takes in each cell from Python.
            joined = "\0".join(row)
            if joined.count("\0") != width - 1:
                faults[len(rows)], joined = "holds a NUL character", "\0" * (width - 1)
            rows.append(joined)
            lines.append(line)
            characters += len(joined)
            if len(rows) == most or characters > _BATCH_CHARACTERS:
                yield self._cells(rows, lines, faults, positions)
                rows, lines, faults, characters = [], [], {}, 0
        yield self._cells(rows, lines, faults, positions)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        with closing(read_lines(self.path, self._encoding)) as lines:
            body = islice(lines, self._header_end, None)
            reader = csv.reader(body, delimiter=self._delimiter, skipinitialspace=True, strict=True)
            line = self._header_end + 1
            try:
                for row in reader:
                    if row and (row[0].strip() or "".join(row).strip(" \t\xa0\x1a")):
                        yield line, row
                    line = self._header_end + reader.line_num + 1
            except csv.Error as error:
                problem = (
                    f"a value is over the limit of {MAX_FIELD_CHARACTERS:,} characters, or a quote is never closed"
                    if "field limit" in str(error)
                    else 'a quote (") is never closed, or is not doubled inside a quoted value'
                )
                raise InputError(f"{self.path}, line {line}: {problem}.") from None

    def _cells(self, rows: list[str], lines: list[int], faults: dict[int, str], positions: Collection[int]) -> Cells:
        split = pl.Series(rows, dtype=pl.String).str.split("\0")
        fault_column = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
        if faults:
            fault_column = fault_column.scatter(list(faults), list(faults.values()))
        columns = {position: split.list.get(position).alias(self.header[position]) for position in set(positions)}
        return Cells(pl.Series(lines, dtype=pl.Int64), fault_column, columns)


def _fit(row: list[str], width: int) -> str | None:
    """Bring a row to the header's width, or say why that can't be done."""
    if len(row) > width and not "".join(row[width:]).strip():
        del row[width:]
        return None
    return f"has {len(row)} values where the header has {width}"


def _find_header(top: list[str], expected: set[str]) -> tuple[str, int, list[str]]:
    """The delimiter, last line and cells of the row most like a header: the first with the most names."""
    best: tuple[str, int, list[str]] = (",", 0, [])
    best_score = (0, 0, 0)
    for delimiter in ",;\t|":
        for start in range(len(top)):
            reader = csv.reader(top[start:], delimiter=delimiter, skipinitialspace=True)
            with suppress(csv.Error):
                row = [cell.strip() for cell in next(reader)]
                names = {fold_name(cell) for cell in row[: MAX_COLUMNS + 1] if cell}
                score = (len(names & expected), sum(name[:1].isalpha() for name in names), len(names))
                if score > best_score:
                    best, best_score = (delimiter, start + reader.line_num, row), score
    return best
