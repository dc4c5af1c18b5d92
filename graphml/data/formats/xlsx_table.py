"""A sheet of an Excel workbook as a table."""

import re
import warnings
import zipfile
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from datetime import date, datetime, time
from pathlib import Path
from types import NoneType
from typing import Any

import polars as pl

from graphml.data.canonical_names import column_key, quoted
from graphml.data.formats.base import MAX_FIELD_CHARACTERS, MAX_TITLE_LINES, Cells, batch_rows, header_score
from graphml.data.formats.compression import check_expansion
from graphml.data.formats.xlsx_process import MAX_MEMORY_BYTES, DamagedWorkbookError, Part, Row, read_sheets
from graphml.data.json_table import unambiguous
from graphml.errors import InputError

MAX_ROWS = 1_048_576  # Excel's own limit
MAX_UNPACKED_BYTES = 1_000_000_000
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
        tops = {title: _find_header(rows, keys) for title, rows, _ in self._parts(None, MAX_TITLE_LINES + 1)}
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
        with closing(self._parts(self._sheet, most)) as parts, closing(self._padding()) as padding:
            for _, rows, done in parts:
                if rows[-1][0] > MAX_ROWS:
                    raise InputError(f"{self.path} has a sheet over the limit of {MAX_ROWS:,} rows.")
                _pad(rows, padding)
                body = [(line, row) for line, row in rows if line > self._header_end and self._has_values(row)]
                lines = pl.Series([line for line, _ in body], dtype=pl.Int64)
                columns = {at: self._column(self.header[at], [row[at] for _, row in body], lines) for at in positions}
                yield Cells(lines, pl.repeat(None, len(lines), dtype=pl.String, eager=True), columns, done)

    def _has_values(self, row: list[Any]) -> bool:
        """A remark to the right of the table makes no row."""
        width = len(self.header)
        return len(row) == width or any(str(value).strip() for value in row[:width] if value is not None)

    def _check_size(self) -> None:
        with zipfile.ZipFile(self.path) as archive:
            parts = archive.infolist()
        unpacked = sum(part.file_size for part in parts)
        check_expansion(self.path, unpacked, self.path.stat().st_size)
        if unpacked > MAX_UNPACKED_BYTES:
            raise self._too_large(f"unpacks to over {MAX_UNPACKED_BYTES // 10**6:,} MB")
        if sum(part.file_size for part in parts if "/worksheets/" not in part.filename) > MAX_SHARED_BYTES:
            raise self._too_large(f"has over {MAX_SHARED_BYTES // 10**6} MB of text and styles")

    def _parts(self, title: str | None, rows: int) -> Generator[Part]:
        try:
            yield from read_sheets(self.path, title, rows)
        except MemoryError:
            needs = f"needs over {MAX_MEMORY_BYTES // 2**30} GB of memory"
            raise self._too_large(needs, "Delete any stray cells far from the table, or save") from None
        except DamagedWorkbookError:
            raise self._damaged() from None

    def _padding(self) -> Generator[tuple[int, dict[int, int]]]:
        """Each row's number, and how many digits those of its cells show that have a format such as 00000.

        Calamine doesn't tell formats. Openpyxl does, but is slow, so it reads only a workbook that has such a one.
        """
        try:
            with zipfile.ZipFile(self.path) as archive:
                styles = b"".join(archive.read(name) for name in archive.namelist() if name.endswith("styles.xml"))
            if not re.search(rb"""formatCode=["']00+["']""", styles):
                return
            from openpyxl import load_workbook

            with self.path.open("rb") as file:  # since it would judge a path by its ending
                sheet: Any = load_workbook(file, read_only=True, data_only=True, keep_links=False)[self._sheet]
                sheet.reset_dimensions()  # some programs state them wrongly
                for line, cells in enumerate(sheet.iter_rows(max_col=len(self.header)), 1):
                    shown = {
                        at: cell.number_format for at, cell in enumerate(cells) if type(cell.value) in (int, float)
                    }
                    yield line, {at: len(code) for at, code in shown.items() if not code.strip("0")}
        except Exception:  # it has no error of its own, and those that it lets through may quote a cell
            raise self._damaged() from None

    def _column(self, name: str, values: list[Any], lines: pl.Series) -> pl.Series:
        types = set(map(type, values)) - {NoneType}
        if date in types:  # which is how it gives any midnight
            values = [datetime.combine(value, time()) if type(value) is date else value for value in values]
        if types and types <= {date, datetime}:
            return pl.Series(name, values, pl.Datetime("us"))
        if types - {str}:
            values = [value if value is None else self._text(value) for value in values]
        column = pl.Series(name, values, pl.String)
        if len(too_long := lines.filter(column.str.len_chars() > MAX_FIELD_CHARACTERS)):
            raise InputError(
                f"{self.path}, row {too_long[0]}: a value is over the limit of {MAX_FIELD_CHARACTERS:,} characters."
            )
        return column

    def _text(self, value: Any) -> str:
        if type(value) not in (int, float):
            return str(value)
        if value % 1:
            return unambiguous(f"{value:.{_EXCEL_DIGITS}g}", self._decimal)
        if _is_rounded(value):  # spelt so, it is a number still, and refused as an id
            return unambiguous(f"{value:.{_EXCEL_DIGITS - 1}E}", self._decimal)
        return str(int(value))

    def _too_large(self, cause: str, advice: str = "Save") -> InputError:
        return InputError(f"{self.path} {cause}, which is the limit for a workbook. {advice} the sheet as CSV.")

    def _damaged(self) -> InputError:
        return InputError(f"{self.path} is a damaged or incomplete xlsx file.")


def _is_rounded(whole: float) -> bool:
    """Excel zeroes the digits after the fifteenth, and a float loses them from 2**53 on."""
    return abs(whole) >= 2**53 or (abs(whole) >= 10**_EXCEL_DIGITS and whole % 10 == 0)


def _pad(rows: list[Row], padding: Iterator[tuple[int, dict[int, int]]]) -> None:
    """Give whole numbers the leading zeros that the sheet shows."""
    for line, row in rows:
        digits = next((digits for padded_line, digits in padding if padded_line == line), None)
        if digits is None:
            return
        for at, count in digits.items():
            if type(row[at]) in (int, float) and not row[at] % 1 and not _is_rounded(row[at]):
                row[at] = str(int(row[at])).zfill(count)


def _find_header(rows: list[Row], expected: set[str]) -> tuple[tuple[int, int, int], int, list[str]]:
    best: tuple[tuple[int, int, int], int, list[str]] = ((0, 0, 0), 0, [])
    for line, values in rows:
        row = ["" if value is None else _name(value) for value in values]
        if line <= MAX_TITLE_LINES + 1 and (score := header_score(row, expected)) > best[0]:
            best = score, line, row[: max(place for place, name in enumerate(row, 1) if name)]
    return best


def _name(value: Any) -> str:
    return str(value).removesuffix(".0") if type(value) is float else str(value).strip()
