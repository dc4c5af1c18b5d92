"""A team's SELECT, read along its cursor column."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, column, false, literal_column, select, text

from graphml.data.canonical_names import quoted
from graphml.errors import InputError
from scoring.sources.pulls.position import Cursor, check_cursor

FETCHED_AT_ONCE = 2_000
_FURTHEST_ZONE = timedelta(hours=14)


class Query:
    def __init__(self, connection: Connection, sql: str, cursor_column: str) -> None:
        self._connection = connection
        # The line break ends a trailing comment, and the backslashes keep colons from naming parameters.
        inner = text(sql.rstrip("; \t\n").replace(":", r"\:") + "\n")
        with connection.execute(_everything(inner.columns().subquery("pulled")).where(false())) as result:
            self.columns = list(result.keys())
        if repeated := [name for name in self.columns if self.columns.count(name) > 1]:
            raise InputError(f"The query has two columns called {quoted(repeated[0])}. Rename one with AS.")
        named = [name for name in self.columns if name == cursor_column]
        named += [name for name in self.columns if name.casefold() == cursor_column.casefold()]
        if not named:
            raise InputError(
                f"The query has no cursor column {quoted(cursor_column)}. "
                f"Its columns are {', '.join(map(quoted, self.columns))}."
            )
        self.cursor_place = self.columns.index(named[0])
        self._rows = inner.columns(column(named[0])).subquery("pulled")
        self._cursor: ColumnElement[Any] = self._rows.c[0]

    def rows(self, since: Cursor | None, after: Cursor | None) -> Generator[Sequence[Any]]:
        """In the cursor's order, from `since` on or past `after`. Those with no cursor come first in every sweep."""
        if after is not None:
            wanted = self._cursor > after
        else:
            yield from self._stream(_everything(self._rows).where(self._cursor.is_(None)))
            wanted = self._cursor.is_not(None) if since is None else self._cursor >= since
        yield from self._stream(_everything(self._rows).where(wanted).order_by(self._cursor))

    def from_the_end(self, rows: int) -> Cursor | None:
        """The cursor of the row that has this many after it, not counting those that are dated in the future."""
        latest_first = select(self._cursor).where(self._cursor.is_not(None)).order_by(self._cursor.desc())
        values = (row[0] for row in self._stream(latest_first) if not _is_future(row[0]))
        value: Cursor | None = next(islice(values, rows, None), None)
        if value is not None:
            check_cursor(value)
        return value

    def has_gone_back(self, since: Cursor) -> bool:
        """Whether there are rows, and all lie before a value that the cursor once had."""
        any_row = select(self._cursor).where(self._cursor.is_not(None)).limit(1)
        return not self._connection.execute(any_row.where(self._cursor >= since)).all() and bool(
            self._connection.execute(any_row).all()
        )

    def _stream(self, statement: Select[Any]) -> Iterator[Sequence[Any]]:
        with self._connection.execute(statement, execution_options={"yield_per": FETCHED_AT_ONCE}) as result:
            yield from result


def _everything(rows: Any) -> Select[Any]:
    return select(literal_column("*")).select_from(rows)


def _is_future(value: object) -> bool:
    if isinstance(value, str) and value[4:5] == "-":  # SQLite keeps times as text
        with suppress(ValueError):
            value = datetime.fromisoformat(value)
    now = datetime.now(UTC)
    if isinstance(value, datetime):
        return value > now if value.tzinfo else value.replace(tzinfo=UTC) > now + _FURTHEST_ZONE
    return isinstance(value, date) and value > (now + _FURTHEST_ZONE).date()
