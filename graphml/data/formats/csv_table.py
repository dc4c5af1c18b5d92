"""Delimited text as a table. The csv module splits it, as it gives each row's line and width, which Polars does not."""

import csv
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from copy import copy
from itertools import islice
from pathlib import Path

import polars as pl

from graphml.data.canonical_names import column_key
from graphml.data.formats.base import (
    BATCH_CHARACTERS,
    MAX_FIELD_CHARACTERS,
    MAX_TITLE_LINES,
    Cells,
    batch_rows,
    header_score,
)
from graphml.data.formats.compression import EncodingError, read_lines
from graphml.errors import InputError

_BAD_QUOTE = 'has a quote (") that is never closed, or is not doubled inside a quoted value'


class CsvTable:
    def __init__(self, path: Path, encoding: str, expected: Collection[str]) -> None:
        self.path = path
        self._encoding = encoding
        with closing(read_lines(path, encoding)) as lines:
            top = list(islice(lines, MAX_TITLE_LINES + 1))
        if top and "\0" in top[0]:
            raise EncodingError(
                f'{path} is not {encoding} text. If it is a CSV file, set `encoding` (try "utf-16-le").'
            )
        self._delimiter, self._header_end, self.header = _find_header(top, set(map(column_key, expected)))
        if not self.header:
            raise InputError(f"{path} is empty, or has no header in its first {MAX_TITLE_LINES} lines.")

    def without_header(self, names: list[str]) -> "CsvTable":
        """The same file, where every line is data."""
        bare = copy(self)
        bare.header, bare._header_end = names, 0
        return bare

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        width, most, size = len(self.header), batch_rows(len(self.header)), self.path.stat().st_size
        rows: list[str] = []
        lines: list[int] = []
        faults: dict[int, str] = {}
        characters, bytes_read = 0, [0]
        for line, row, fault in self._even_rows(bytes_read.append):
            # Polars splits one joined string far faster than it takes in each cell from Python.
            joined = "\0".join(row)
            if fault or joined.count("\0") != width - 1:
                faults[len(rows)], joined = fault or "holds a NUL character", "\0" * (width - 1)
            rows.append(joined)
            lines.append(line)
            characters += len(joined)
            if len(rows) == most or characters > BATCH_CHARACTERS:
                yield self._cells(rows, lines, faults, positions, bytes_read[-1] / size)
                rows, lines, faults, characters = [], [], {}, 0
        yield self._cells(rows, lines, faults, positions, 1.0)

    def _even_rows(self, on_position: Callable[[int], None]) -> Iterator[tuple[int, list[str], str | None]]:
        """Rows of the header's width. One that lacks a cell, or has one too many, may have its values shifted."""
        width = len(self.header)
        named_width = max(position for position, name in enumerate(self.header, 1) if name)
        first_width, last_may_be_blank = 0, False
        for line, row, fault in self._rows(on_position):
            first_width = first_width or len(row)
            if len(row) == width:
                last_may_be_blank = last_may_be_blank or not row[-1]
            elif not fault:
                # Spare separators at the end do no harm, unless the blank after them could be the last column's own.
                spare = not "".join(row[named_width:]).strip() and (len(row) == first_width or not last_may_be_blank)
                if len(row) >= named_width and spare:
                    row = row[:named_width] + [""] * (width - named_width)
                else:
                    fault = f"has {len(row)} value{'s' * (len(row) > 1)} where the header has {width}"
            yield line, row, fault

    def _rows(self, on_position: Callable[[int], None]) -> Iterator[tuple[int, list[str], str | None]]:
        with closing(read_lines(self.path, self._encoding, on_position)) as lines:
            body = islice(lines, self._header_end, None)
            reader = csv.reader(body, delimiter=self._delimiter, skipinitialspace=True, strict=True)
            while True:
                line = self._header_end + reader.line_num + 1
                try:
                    row = next(reader)
                except StopIteration:
                    return
                except csv.Error as error:
                    if "field limit" in str(error):
                        limit = f"a value is over the limit of {MAX_FIELD_CHARACTERS:,} characters"
                        raise InputError(f"{self.path}, line {line}: {limit}, or a quote is never closed.") from None
                    if self._header_end + reader.line_num > line:  # it has swallowed other rows
                        raise InputError(f"{self.path}, line {line}: the row {_BAD_QUOTE}.") from None
                    yield line, [], _BAD_QUOTE
                else:
                    if row and (row[0].strip(" \t\xa0\x1a") or "".join(row).strip(" \t\xa0\x1a")):
                        yield line, row, None

    def _cells(
        self, rows: list[str], lines: list[int], faults: dict[int, str], positions: Collection[int], done: float
    ) -> Cells:
        split = pl.Series(rows, dtype=pl.String).str.split("\0")
        fault_column = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
        if faults:
            fault_column = fault_column.scatter(list(faults), list(faults.values()))
        columns = {position: split.list.get(position).alias(self.header[position]) for position in sorted(positions)}
        return Cells(pl.Series(lines, dtype=pl.Int64), fault_column, columns, done)


def _find_header(top: list[str], expected: set[str]) -> tuple[str, int, list[str]]:
    """The delimiter, last line and cells of the row most like a header: the first with the most names."""
    best: tuple[str, int, list[str]] = (",", 0, [])
    best_score = (0, 0, 0)
    for delimiter in ",;\t|":
        for start in range(len(top)):
            reader = csv.reader(top[start:], delimiter=delimiter, skipinitialspace=True)
            with suppress(csv.Error):
                row = [cell.strip() for cell in next(reader)]
                score = header_score(row, expected)
                if score > best_score:
                    best, best_score = (delimiter, start + reader.line_num, row), score
    return best
