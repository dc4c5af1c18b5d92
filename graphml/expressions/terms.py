"""Checked expressions, the rows that they read, and what they ask of those rows' history."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from graphml.expressions.columns import Column, Kind
from graphml.expressions.values import Bools, Floats, Texts, Value

MOST_KEYS = 3  # in a window's `by`
_HASHED_CARD = re.compile(r"card:[a-z2-7]{24}:(?=\d{4})")


class Rows(ABC):
    """Transactions as columns."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def column(self, column: Column) -> Floats | Texts:
        """Floats for a number or a time, which is in microseconds. Texts for text and for a feature's cells."""

    @abstractmethod
    def history(self, question: "Window | EntityFact") -> Floats:
        """Each row's answer, from what was known at its time: NaN if it has none, and 1 or 0 for a truth."""

    @abstractmethod
    def listed(self, name: str, values: Texts, hindsight: bool, near: str | None) -> Bools:
        """Whether each row's value was on a named list at the row's time, or with `hindsight`, is on it now.

        With `near`, the values are keys of that kind, and any of their spellings may be on the list.
        """

    def take(self, places: Bools) -> "Rows | None":
        """Some of them, if they can be read by themselves."""
        return None


class Reading:
    """One evaluation's look at some rows. Its conditions share every column and window that it has read."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.is_single = rows, len(rows) == 1
        self.known: dict[str, Value] = {}

    def own(self, values: Floats | Texts | Bools) -> Value:
        """Of a single row, its plain value."""
        return values[0] if self.is_single else values

    def spread(self, value: Value, kind: Kind) -> Value:
        """With one value for each row."""
        if isinstance(value, Texts | np.ndarray):
            return value
        if kind in (Kind.TEXT, Kind.CELL):
            one = Texts.of([value])
            return Texts(one.codes.repeat(len(self.rows)), one.dictionary)
        return np.full(len(self.rows), value)


@dataclass(frozen=True)
class Term:
    """A checked part of an expression. Two that are equal give the same values."""

    key: str
    kind: Kind
    run: Callable[[Reading], Value] = field(compare=False, repr=False)
    column: Column | None = field(default=None, compare=False)  # if it is nothing but that
    reads: frozenset[Column] = field(default=frozenset(), compare=False)  # of its own row, so outside windows
    walks_ties: bool = field(default=False, compare=False)  # which costs far more than anything else

    def values(self, rows: Rows) -> Value:
        """One for each row: Floats, Bools or Texts, by its kind."""
        reading = Reading(rows)
        with np.errstate(all="ignore"):
            return reading.spread(self.run(reading), self.kind)


@dataclass(frozen=True)
class Window:
    """`count`, `total` or `distinct` over the rows less than `within` old, up to and with the row itself.

    It covers those of its source whose `on` equals this row's `by`, and for which `where` holds. There, the row's own
    result is pending, and another's is what was known at this row's time. A blank `by` gives a blank, and a blank
    `value` adds nothing. No term here holds a window, a list, the score or the label.
    """

    function: Literal["count", "total", "distinct"]
    value: Term | None  # a number for `total`, and of any kind for `distinct`
    by: tuple[Term, ...]  # none means all rows
    on: tuple[Term, ...]  # the same as `by`, unless the expression says otherwise
    within: int  # microseconds
    where: Term | None
    source: str | None = None  # whose rows it covers and whose columns all but `by` read. None is the first

    @cached_property
    def key(self) -> str:
        """The same for equal windows, and quicker to look up."""
        return repr(self)


@dataclass(frozen=True)
class EntityFact:
    """What was known of a row's entity at the row's time. See docs/expressions.md for each."""

    function: Literal["age", "idle", "known_fraud", "tied_to_fraud", "tied_to_ring", "cluster_size"]
    entity: Column
    sources: tuple[str | None, ...] = (None,)  # whose rows it reads. None is the first


@dataclass(frozen=True)
class Condition:
    """A checked expression that is true or false of each row."""

    text: str  # as typed, with entities' values as they are stored. Store and audit this, never what was typed
    term: Term
    questions: tuple[Window | EntityFact, ...] = ()
    lists: frozenset[str] = frozenset()
    source: str | None = None  # whose rows it is about. None is the first

    @property
    def columns(self) -> frozenset[Column]:
        """Those that it reads of the row itself."""
        return self.term.reads

    def hits(self, rows: Rows) -> Bools:
        found: Bools = self.term.values(rows)
        return found


def hits_of(conditions: Sequence[Condition], rows: Rows) -> Bools:
    """A line for each condition, with a place for each row."""
    reading = Reading(rows)
    found = np.empty((len(conditions), len(rows)), np.bool_)
    with np.errstate(all="ignore"):
        for line, condition in enumerate(conditions):
            found[line] = condition.term.run(reading)
    return found


def for_reading(text: str) -> str:
    """A condition's text for a report or a printed page, where a hashed card reads "•••• 4242". It won't parse."""
    return _HASHED_CARD.sub("•••• ", text)
