"""One sweep of a pull's query: its new and changed rows go to the import in pieces, as files of JSON Lines."""

import hashlib
import json
import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from django.utils import timezone

from graphml.data.mapping import Mapping
from graphml.errors import InputError
from scoring.events.log import card_key
from scoring.imports.encrypted_uploads import unnamed_scratch
from scoring.models import Pull
from scoring.sources.pulls.columns import require_mapped_columns
from scoring.sources.pulls.database import reading
from scoring.sources.pulls.position import LONG_AGO, Cursor, Position, check_cursor
from scoring.sources.pulls.query import Query
from scoring.sources.pulls.run import PullRun

PIECE_ROWS = 200_000
MARK_ROWS = 100  # a mark lies this many rows from the end, so that a few stray high values can't move it
FIRST_OVERLAP_ROWS = 100_000  # read again until a mark is as old as the overlap
MOST_REMEMBERED = 500_000  # rows. Others that are read again are found to be known by the import
_DIGEST_BYTES = 12


@contextmanager
def open_query(pull: Pull, password: str, mapping: Mapping) -> Iterator[Query]:
    if mapping.id is None:
        raise InputError("Rows are read more than once, so the source's mapping needs an `id` column to know them by.")
    if mapping.tables or mapping.lines == "items":
        raise InputError(
            "A query's rows come in pieces and alone, so the source's mapping can't have side tables or "
            '`lines = "items"`. Join or group in the query.'
        )
    with reading(pull, password) as connection:
        yield Query(connection, pull.query, pull.cursor_column)


class QuerySweep:
    def __init__(self, run: PullRun) -> None:
        self._run, self._pull = run, run.pull
        self._position = Position.from_json(run.pull.position)
        recent = bytes(run.pull.recent_rows)
        self._known = {recent[at : at + _DIGEST_BYTES] for at in range(0, len(recent), _DIGEST_BYTES)}
        self._read: deque[bytes] = deque(maxlen=MOST_REMEMBERED)
        self._key = hashlib.sha256(card_key() + b"pulled rows").digest()  # a row may hold a card number

    def run(self) -> None:
        """The database is let go before each piece is stored, and the position is saved after it."""
        position = self._position
        while self._run.goes_on():
            with unnamed_scratch() as folder:
                path = folder / f"query-{timezone.now():%Y%m%d-%H%M%S}.jsonl"
                with open_query(self._pull, self._run.secret, self._run.mapping) as query:
                    self._run.columns.check("The query", query.columns)
                    require_mapped_columns(query.columns, self._run.mapping)
                    if position.began_at is None:
                        self._begin(query)
                    ends_at = self._write_piece(query, path)
                if path.stat().st_size > len("".encode(self._run.mapping.encoding)):
                    self._run.store(path, self._run.mapping)
            self._run.columns.note(query.columns)
            if ends_at is None:
                position.end_sweep(timedelta(minutes=self._pull.overlap_minutes))
                self._run.save(position=position.as_json(), recent_rows=b"".join(self._read))
                return
            position.after = ends_at
            self._run.save(position=position.as_json())

    def _begin(self, query: Query) -> None:
        position = self._position
        if position.since is not None and query.has_gone_back(position.since):
            raise InputError(
                "The cursor column has gone back below where it was, so new rows would be missed. If the table was "
                "made anew, remove this pull and add it again."
            )
        if not position.marks:
            position.add_mark(LONG_AGO, query.from_the_end(FIRST_OVERLAP_ROWS))
        position.began_at = time.time()
        position.add_mark(position.began_at, query.from_the_end(MARK_ROWS))

    def _write_piece(self, query: Query, path: Path) -> Cursor | None:
        """Write the next rows that are not known. Returns their last cursor, or None if no row is left after them."""
        keys = [f"{json.dumps(name)}:" for name in query.columns]
        last: Cursor | None = None
        rows = query.rows(self._position.since, self._position.after)
        with closing(rows), path.open("w", encoding=self._run.mapping.encoding) as file:
            for number, row in enumerate(rows):
                cursor = row[query.cursor_place]
                if number >= PIECE_ROWS and last is not None and cursor != last:  # rows that share one stay together
                    check_cursor(last)
                    return last
                if number % 10_000 == 0:
                    self._run.progress("Reading the query", 0)
                last, line = cursor, _json_line(keys, row)
                digest = hashlib.blake2b(line.encode(), digest_size=_DIGEST_BYTES, key=self._key).digest()
                self._read.append(digest)
                if digest not in self._known:
                    file.write(line)
        return None


def _json_line(keys: Sequence[str], row: Sequence[Any]) -> str:
    return "{" + ",".join([key + _json_value(value) for key, value in zip(keys, row, strict=True)]) + "}\n"


def _json_value(value: Any) -> str:
    """A decimal stays a number with all its digits, so the mapping's `decimal` mark doesn't apply to it."""
    if isinstance(value, Decimal) and value.is_finite():
        return f"{value:f}"
    if isinstance(value, float) and not math.isfinite(value):
        return "null"
    return _encode(value)


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        return value.hex()
    return value.isoformat() if isinstance(value, date) else str(value)


_encode = json.JSONEncoder(default=_as_text).encode
