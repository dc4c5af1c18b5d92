"""The rows of a file that were not stored, and why."""

import tempfile
from pathlib import Path

import polars as pl
from django.conf import settings
from django.utils import timezone

from graphml.data.rejections import describe_rejection
from scoring.imports.spool import Spool

SHOWN = 10


class Problems:
    def __init__(self) -> None:
        self._spool = Spool()
        self._first = pl.DataFrame(schema={"line": pl.Int64, "column": pl.String, "reason": pl.String})

    def __len__(self) -> int:
        return self._spool.height

    def add(self, rows: pl.DataFrame) -> None:
        if rows.height:
            rows = rows.select(self._first.columns)
            self._spool.append(rows)
            self._first = pl.concat([self._first, rows]).sort("line").head(SHOWN)

    def examples(self) -> list[str]:
        return [describe_rejection(*row) for row in self._first.iter_rows()]

    def write(self, source: Path) -> Path | None:
        """Write them all to a CSV file in the home, in which no cell is a formula."""
        if not len(self):
            return None
        folder = settings.HOME / "rejected"
        folder.mkdir(mode=0o700, exist_ok=True)
        prefix = f"{source.name[:40]}-{timezone.now():%Y%m%d-%H%M%S}-"
        as_text = pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r\n])", "'${1}")
        with tempfile.NamedTemporaryFile(dir=folder, prefix=prefix, suffix=".csv", delete=False) as file:
            for place, rows in enumerate(self._spool):
                file.write(rows.with_columns(as_text).write_csv(include_header=place == 0).encode())
        return Path(file.name)

    def close(self) -> None:
        self._spool.close()
