"""The process that reads a workbook's rows, with its memory capped.

Calamine holds a whole sheet as one rectangle, with a copy of a shared text for each cell. So a small file can ask for
more memory than there is, which ends the process. This file is also that process's script, and imports little.
"""

import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

MAX_MEMORY_BYTES = 4 * 2**30
_OUT_OF_MEMORY = 3

Row = tuple[int, list[Any]]  # its number, and its values from the first column on
Part = tuple[str, list[Row], float]  # a sheet's title, some of its rows that aren't blank, and the share read so far


class DamagedWorkbookError(Exception):
    pass


def read_sheets(path: Path, title: str | None, rows: int) -> Generator[Part]:
    """One sheet, so many rows at a time. With no title, the first part of every visible sheet."""
    command = [sys.executable, "-P", __file__, str(MAX_MEMORY_BYTES), str(rows), *([] if title is None else [title])]
    # Its errors may quote a cell.
    with (
        path.open("rb") as file,
        subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process,
    ):
        assert process.stdout
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    yield pickle.load(process.stdout)
            if process.wait() in (_OUT_OF_MEMORY, -signal.SIGABRT, -signal.SIGKILL):
                raise MemoryError
            if process.returncode:
                raise DamagedWorkbookError
        finally:
            process.kill()


def _parts(size: int, title: str | None = None) -> Iterator[Part]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(sys.stdin.buffer)
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    for each in book.sheets_metadata:
        if (each.typ, each.visible) == shown and title in (None, each.name):
            yield from islice(_sheet_parts(book, each.name, size), 1 if title is None else None)


def _sheet_parts(book: Any, title: str, size: int) -> Iterator[Part]:
    sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    margin = [None] * (sheet.start[1] if sheet.start else 0)  # it keeps blank rows above, but no columns to the left
    numbered = enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True), 1)
    filled = ((line, margin + row) for line, row in numbered if any(map(_is_filled, row)))
    while rows := list(islice(filled, size)):
        yield title, rows, rows[-1][0] / (sheet.end[0] + 1)


def _is_filled(value: object) -> bool:
    return value is not None and (type(value) is not str or bool(value.strip()))


def _main(memory: str, rows: str, *title: str) -> None:
    from python_calamine import CalamineError, CellError

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold card numbers
    with suppress(ValueError, OSError):  # the limit is lower already, or the system has none
        resource.setrlimit(resource.RLIMIT_AS, (int(memory), int(memory)))
    try:
        for part in _parts(int(rows), *title):
            pickler = pickle.Pickler(sys.stdout.buffer)
            pickler.dispatch_table = {CellError: lambda error: (str, (error.value,))}
            pickler.dump(part)
    except MemoryError:
        sys.exit(_OUT_OF_MEMORY)
    except CalamineError as error:
        sys.exit(_OUT_OF_MEMORY if "Cell limit" in str(error) else 1)


if __name__ == "__main__":
    _main(*sys.argv[1:])
