"""How far a query has been read, and where the next sweep of it starts.

A row may commit after others with a higher cursor. So each sweep notes a *mark*, a value that the cursor had reached
by then, and starts from a mark that is older than the pull's overlap. That holds for a cursor of any type.
"""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, Self

from graphml.errors import InputError

Cursor = int | float | Decimal | datetime | date | str
LONG_AGO = 0.0

_READERS: dict[str, Any] = {
    "int": int,
    "float": float,
    "Decimal": Decimal,
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "str": str,
}


@dataclass
class Position:
    since: Cursor | None = None  # a sweep reads from this value on, or else everything
    marks: list[tuple[float, Cursor | None]] = field(default_factory=list)  # by wall clock, in seconds
    # While a sweep is unfinished: when it began, and the value up to which all its rows are stored.
    began_at: float | None = None
    after: Cursor | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        marks = [(at, _loaded(value)) for at, value in stored.get("marks", [])]
        return cls(_loaded(stored.get("since")), marks, stored.get("began_at"), _loaded(stored.get("after")))

    def as_json(self) -> dict[str, Any]:
        marks = [[at, _dumped(value)] for at, value in self.marks]
        return {"since": _dumped(self.since), "marks": marks, "began_at": self.began_at, "after": _dumped(self.after)}

    def add_mark(self, at: float, value: Cursor | None) -> None:
        if not self.marks or self.marks[-1][1] != value:
            self.marks.append((at, value))

    def end_sweep(self, overlap: timedelta) -> None:
        """A row that the sweep missed was written after the newest mark that is older than the overlap."""
        horizon = (self.began_at or LONG_AGO) - overlap.total_seconds()
        old = [mark for mark in self.marks if mark[0] <= horizon]
        self.marks = self.marks[max(len(old) - 1, 0) :]
        if old and old[-1][1] is not None:
            self.since = old[-1][1]
        self.began_at = self.after = None


def check_cursor(value: object) -> None:
    if type(value).__name__ not in _READERS:
        raise InputError(f"The cursor column must hold numbers, times or text, and holds {type(value).__name__}.")


def _dumped(value: Cursor | None) -> list[str] | None:
    return None if value is None else [type(value).__name__, str(value)]


def _loaded(stored: list[str] | None) -> Cursor | None:
    return None if stored is None else _READERS[stored[0]](stored[1])
