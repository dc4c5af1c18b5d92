"""The rows of a file that were not stored, and why."""

import tempfile

import polars as pl
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone
from django.utils.text import slugify

from graphml.data.rejections import describe_rejection
from graphml.data.spool import Spool

MOST_LISTED = 10


class RejectedRows:
    def __init__(self) -> None:
        self._spool = Spool(settings.HOME)
        self._first = pl.DataFrame(schema={"line": pl.Int64, "column": pl.String, "reason": pl.String})

    def __len__(self) -> int:
        return self._spool.height

    def add(self, rows: pl.DataFrame) -> None:
        if rows.height:
            rows = rows.select(self._first.columns)
            self._spool.append(rows)
            self._first = pl.concat([self._first, rows]).sort("line").head(MOST_LISTED)

    def examples(self) -> list[str]:
        return [describe_rejection(*row) for row in self._first.iter_rows()]

    def save(self, name: str) -> str:
        """Store them all as a CSV file in which no cell is a formula. Returns its name in storage, if there are any."""
        if not len(self):
            return ""
        as_text = pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r\n])", "'${1}")
        with tempfile.TemporaryFile(dir=settings.HOME) as file:
            for place, rows in enumerate(self._spool):
                file.write(rows.with_columns(as_text).write_csv(include_header=place == 0).encode())
            return default_storage.save(f"rejected/{slugify(name)[:40]}-{timezone.now():%Y%m%d-%H%M%S}.csv", File(file))

    def close(self) -> None:
        self._spool.close()
