"""The sources as casework sees them: what their rows are called, and counts of rows in words."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from django.db.models import Count

from graphml import humanize
from scoring.db.bulk_sql import among
from scoring.models import FIRST_SOURCE, Source, Transaction
from scoring.sources.mappings import schema_and_currency

TRANSACTION = "transaction"


@dataclass(frozen=True)
class RowSource:
    """The source of a row."""

    pk: int = FIRST_SOURCE
    name: str = ""
    moves_money: bool = True
    is_sole: bool = True  # so that nothing needs to name it
    currency: str | None = None  # of its rows that name none: the base currency, if another source gives it

    @property
    def noun(self) -> str:
        """What one row is called: "transaction", or for example "sign-in event"."""
        return TRANSACTION if self.moves_money else humanize.event_noun(self.name)

    @property
    def label(self) -> str:
        return "" if self.is_sole else self.name


class Sources(dict[int, RowSource]):
    """The installation's sources by pk."""

    def __missing__(self, pk: int) -> RowSource:
        return RowSource(pk)

    @property
    def has_events(self) -> bool:
        return not all(source.moves_money for source in self.values())

    def named(self, name: str | None) -> RowSource:
        """By its name in a schema, where the first has none."""
        return next((source for source in self.values() if source.name == name), self[FIRST_SOURCE])


def _read_sources() -> Sources:
    stored = list(Source.objects.values_list("pk", "name", "moves_money"))
    base = schema_and_currency()[1] if sum(moves_money for *_, moves_money in stored) > 1 else ""
    return Sources(
        (pk, RowSource(pk, name, moves_money, len(stored) == 1, base if base and moves_money else None))
        for pk, name, moves_money in stored
    )


_READER: ContextVar[Callable[[], Sources]] = ContextVar("sources", default=_read_sources)


def current_sources() -> Sources:
    return _READER.get()()


@contextmanager
def sources_read_once() -> Iterator[None]:
    """For a page, nearly every part of which asks for them."""
    token = _READER.set(cache(_read_sources))
    try:
        yield
    finally:
        _READER.reset(token)


class Named(Protocol):
    @property
    def noun(self) -> str: ...


def nouns_in_order(nouns: Mapping[str, int]) -> list[str]:
    """Those that occur, with transactions first. Of no rows at all one says that there are no transactions."""
    present = [noun for noun in nouns if nouns[noun]]
    return sorted(present, key=lambda noun: (noun != TRANSACTION, noun)) or [TRANSACTION]


def counted(nouns: Mapping[str, int], adjective: str = "") -> str:
    """Such as "4 transactions and 1 sign-in event"."""
    return humanize.listed(
        humanize.count(nouns.get(noun, 0), f"{adjective} {noun}".strip()) for noun in nouns_in_order(nouns)
    )


def count_rows(rows: Iterable[Named]) -> str:
    return counted(Counter(row.noun for row in rows))


def count_seqs(seqs: Collection[int], adjective: str = "") -> str:
    if not (sources := current_sources()).has_events:
        return counted({TRANSACTION: len(seqs)}, adjective)
    nouns = Counter[str]()
    for pk, number in Transaction.with_voided.filter(pk__in=among(seqs)).values_list("source").annotate(Count("pk")):
        nouns[sources[pk].noun] += number
    return counted(nouns, adjective)
