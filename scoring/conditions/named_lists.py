"""What `x in list("name")` asks of the named lists. A process keeps each list until it changes."""

import math
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from graphml.data.canonical_names import quoted
from graphml.data.entity_kinds import entity_kind
from graphml.errors import InputError
from graphml.expressions.columns import Column
from graphml.expressions.errors import closest
from graphml.expressions.values import Bools, Texts
from graphml.history.schema import CONNECTION, NETWORK
from graphml.humanize import noun
from graphml.identity.spellings import SpellingIndex
from scoring.db import bulk_sql
from scoring.decisions.list_patterns import PatternIndex
from scoring.models import NamedList, NamedValue

NEWEST_CHANGE = "SELECT CAST(max(changed_at) AS text) || ' ' || count(*) FROM scoring_namedlist"
Spans = tuple[tuple[int, float], ...]  # each covers the seqs after its first number, up to its second
NEVER, ALWAYS = 0, 1

_known_change: ContextVar[str | None] = ContextVar("known_change")


def list_key(name: str) -> str:
    return " ".join(name.split()).casefold()


def list_name(typed: str, column: Column | None) -> str:
    """The list's own name. An InputError if there is none, or it can't hold that column's values."""
    found = _find(typed)
    if column and column.origin == "entity" and column.entity_type != found.entity_type:
        kind = entity_kind(column.entity_type)
        if kind != entity_kind(found.entity_type) or (found.entity_type and not kind):
            holds = noun(found.entity_type) if found.entity_type else "text"
            raise InputError(
                f"The list {quoted(found.name)} holds {holds} values. Use a list of the type {column.entity_type}."
            )
    return found.name


def on_list(name: str, values: Texts, seqs: NDArray[np.int64] | None, near: str | None = None) -> Bools:
    """Whether each row's value was on the list when the row was stored, or without `seqs`, whether it is now."""
    found = _find(name)
    contents = _contents(found.pk, found.entity_type, near, found.changed_at)
    codes = values.apply(contents.code_of, NEVER, np.int32)
    listed: Bools = codes == ALWAYS
    if len(dated := np.flatnonzero(codes > ALWAYS)):
        dated = dated[np.argsort(codes[dated], kind="stable")]
        for rows in np.split(dated, np.flatnonzero(np.diff(codes[dated])) + 1):
            for after, last in contents.spans[codes[rows[0]]]:
                listed[rows] |= last == math.inf if seqs is None else (after < seqs[rows]) & (seqs[rows] <= last)
    return listed


@contextmanager
def lists_as_of(newest_change: str | None) -> Iterator[None]:
    """For a caller that has just read `NEWEST_CHANGE` along with something else, so that no list costs it a query."""
    token = _known_change.set(newest_change)
    try:
        yield
    finally:
        _known_change.reset(token)


class _Contents:
    """A list's values, past and present. Those that were on it for the same rows share a code."""

    def __init__(self, pk: int, entity_type: str, near: str | None) -> None:
        """With `near`, it is asked for keys of that kind."""
        self._near, self._type, self._lock = near, entity_type, threading.Lock()
        self.spans: list[Spans] = [(), ((0, math.inf),)]
        self._codes = {spans: code for code, spans in enumerate(self.spans)}
        self._spans_of = defaultdict[str, Spans](tuple)
        for key, after, last in NamedValue.objects.filter(named_list=pk).values_list("key", "after_seq", "last_seq"):
            self._spans_of[key] += ((after, math.inf if last is None else last),)
        self._keys = list(self._spans_of)
        self._patterns = PatternIndex((place, entity_type, key) for place, key in enumerate(self._keys) if entity_type)
        self._alike = SpellingIndex(near, self._keys) if near else None

    def code_of(self, text: str) -> int:
        keys = self._alike.values_with(text) if self._alike else [text if self._type else text.casefold()]
        spans = tuple(span for key in keys for span in self._spans_of.get(key, ()))
        text = text.partition("/")[0] if self._near in (CONNECTION, NETWORK) else text  # a block by its first address
        for place in self._patterns.covering(self._type, text) if self._patterns.types else ():
            spans += self._spans_of[self._keys[place]]
        if spans not in self._codes:
            with self._lock:
                self.spans.append(spans)
                self._codes[spans] = len(self.spans) - 1
        return self._codes[spans]


def _find(name: str) -> NamedList:
    try:
        newest_change = _known_change.get()
    except LookupError:
        newest_change = bulk_sql.fetch(NEWEST_CHANGE, [])[0][0]
    lists = _lists(newest_change)
    if found := lists.get(list_key(name)):
        return found
    meant = closest(name, [each.name for each in lists.values()])
    hint = f"Did you mean {quoted(meant)}?" if meant else "Make it on the page Lists."
    raise InputError(f"There is no list {quoted(name)}. {hint}")


@lru_cache(maxsize=1)
def _lists(newest_change: str | None) -> dict[str, NamedList]:
    return {each.key: each for each in NamedList.objects.all()} if newest_change else {}


@lru_cache(maxsize=256)
def _contents(pk: int, entity_type: str, near: str | None, changed_at: object) -> _Contents:
    return _Contents(pk, entity_type, near)
