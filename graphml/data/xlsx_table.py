"""A sheet of an Excel workbook as a table. Its rows are streamed, so only the workbook's shared text is in memory."""

import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from graphml.data.files import check_expansion
from graphml.data.json_table import settled
from graphml.data.spelling import column_key, quoted
from graphml.data.tables import MAX_FIELD_CHARACTERS, MAX_TITLE_LINES, Cells, batch_rows, header_score
from graphml.errors import InputError

MAX_ROWS = 1_048_576  # Excel's own limit
MAX_SHARED_BYTES = 200_000_000
_EXCEL_DIGITS = 15
_BATCH_ROWS = 20_000

# About styles and extensions that it doesn't keep, which say nothing of the values.
warnings.filterwarnings("ignore", module=r"openpyxl\.")


def is_xlsx(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except zipfile.BadZipFile:
        return False


class XlsxTable:
    def __init__(self, path: Path, expected: Collection[str], decimal: str | None) -> None:
        self.path, self._decimal = path, decimal
        self._check_size()
        keys = set(map(column_key, expected))
        with self._workbook() as book:
            tops = {sheet.title: self._find_header(sheet, keys) for sheet in book if sheet.sheet_state == "visible"}
        self._sheet = max(tops, key=lambda title: tops[title][0], default="")
        score, self._header_end, self.header = tops.get(self._sheet, ((0, 0, 0), 0, []))
        if not self.header:
            raise InputError(f"{path} is empty, or has no header in the first {MAX_TITLE_LINES} rows of a sheet.")
        alike = [title for title, top in tops.items() if top[2] == self.header or top[0][0] == score[0] > 0]
        if len(alike) > 1:
            raise InputError(
                f"{path} has several sheets with these columns: {', '.join(map(quoted, alike[:5]))}. "
                "Save each as a file of its own, or put all the rows on one."
            )

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        positions, most = sorted(set(positions)), min(batch_rows(len(self.header)), _BATCH_ROWS)
        rows: list[list[Any]] = []
        lines: list[int] = []
        with self._workbook() as book:
            sheet = book[self._sheet]
            height = sheet.max_row or MAX_ROWS
            for line, cells in enumerate(self._rows(sheet, len(self.header)), 1):
                if line > self._header_end and any(str(cell.value).strip() for cell in cells if cell.value is not None):
                    rows.append([self._value(cells[position], line) for position in positions])
                    lines.append(line)
                    if len(rows) == most:
                        yield self._cells(rows, lines, positions, min(line / height, 1))
                        rows, lines = [], []
        yield self._cells(rows, lines, positions, 1.0)

    def _check_size(self) -> None:
        with zipfile.ZipFile(self.path) as archive:
            parts = archive.infolist()
        check_expansion(self.path, sum(part.file_size for part in parts), self.path.stat().st_size)
        if sum(part.file_size for part in parts if "/worksheets/" not in part.filename) > MAX_SHARED_BYTES:
            raise InputError(
                f"{self.path} has over {MAX_SHARED_BYTES // 10**6} MB of text and styles, which is the limit for a "
                "workbook. Save the sheet as CSV."
            )

    @contextmanager
    def _workbook(self) -> Iterator[Any]:
        from openpyxl import load_workbook

        try:
            # From a file object, since it would judge a path by its ending.
            with self.path.open("rb") as file:
                yield load_workbook(file, read_only=True, data_only=True, keep_links=False)
        except InputError:
            raise
        except Exception:  # it has no error of its own, and those that it lets through may quote a cell
            raise InputError(f"{self.path} is a damaged or incomplete xlsx file.") from None

    def _rows(self, sheet: Any, width: int | None = None) -> Iterator[Any]:
        sheet.reset_dimensions()  # some programs state them wrongly, and rows past them would be lost
        for line, cells in enumerate(sheet.iter_rows(max_col=width), 1):
            if line > MAX_ROWS:
                raise InputError(f"{self.path} has a sheet over the limit of {MAX_ROWS:,} rows.")
            yield cells

    def _find_header(self, sheet: Any, expected: set[str]) -> tuple[tuple[int, int, int], int, list[str]]:
        best: tuple[tuple[int, int, int], int, list[str]] = ((0, 0, 0), 0, [])
        for line, cells in enumerate(islice(self._rows(sheet), MAX_TITLE_LINES + 1), 1):
            row = ["" if cell.value is None else str(cell.value).strip() for cell in cells]
            if (score := header_score(row, expected)) > best[0]:
                best = score, line, row[: max(place for place, name in enumerate(row, 1) if name)]
        return best

    def _value(self, cell: Any, line: int) -> str | datetime | None:
        value = cell.value
        if value is None or isinstance(value, datetime):
            return value
        if type(value) not in (int, float):
            if len(text := str(value)) > MAX_FIELD_CHARACTERS:
                raise InputError(
                    f"{self.path}, row {line}: a value is over the limit of {MAX_FIELD_CHARACTERS:,} characters."
                )
            return text
        if value % 1:
            return settled(f"{value:.{_EXCEL_DIGITS}g}", self._decimal)
        if abs(value) >= 10**_EXCEL_DIGITS and (type(value) is float or value % 10 == 0):
            # Excel zeroes the digits after the fifteenth. Spelt so, it is a number still, and refused as an id.
            return settled(f"{value:.{_EXCEL_DIGITS - 1}E}", self._decimal)
        shown = cell.number_format
        return str(int(value)).zfill(0 if shown.strip("0") else len(shown))  # the format 00000 shows leading zeros

    def _cells(self, rows: list[list[Any]], lines: list[int], positions: list[int], done: float) -> Cells:
        columns = {}
        for place, position in enumerate(positions):
            values, name = [row[place] for row in rows], self.header[position]
            if {type(value) for value in values if value is not None} == {datetime}:
                columns[position] = pl.Series(name, values, pl.Datetime("us"))
            else:
                columns[position] = pl.Series(name, [value and str(value) for value in values], pl.String)
        return Cells(pl.Series(lines, dtype=pl.Int64), pl.Series([None] * len(rows), dtype=pl.String), columns, done)
