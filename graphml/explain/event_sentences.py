"""Sentences on other sources' events, and on what followed them. They are worded from a source's name and its kinds.

See `entity_sentences` for `raises`.
"""

import numpy as np

from graphml.clock import DAY, MONTH, WEEK
from graphml.explain.context import WHEN, Statement, TransactionContext, counted, kind_in_words
from graphml.explain.neighbour_sentences import with_outcomes
from graphml.history.borrowing import NEWEST_BORROWERS, borrowing_rows, holders
from graphml.history.event_features import NEWEST_EVENTS
from graphml.history.events import BAD
from graphml.history.kinds import kind_code
from graphml.humanize import count, duration, were, with_article


def kind(context: TransactionContext, link: int, side: int, name: str, raises: bool) -> Statement | None:
    if not raises:
        return None
    rows = context.earlier(context.entity(link), side, MONTH)
    is_cut, rows = len(context.earlier(context.entity(link), side, DAY)) > NEWEST_EVENTS, rows[-NEWEST_EVENTS:]
    rows = rows[context.history.kinds[rows] == kind_code(name)]
    if not len(rows):
        return None
    today = rows[context.history.times[rows] > context.time - DAY]
    if len(today) > 1:
        what = f"{counted(len(today), context.noun(side), is_cut)} of the kind {kind_in_words(name)}"
        text, rows = f"{context.did(link, side, what, today)} {WHEN[DAY]}", today
    else:
        rows = rows[-1:]
        ago = duration(context.time - int(context.history.times[rows[0]]))
        text = f"{context.did(link, side, with_article(kind_in_words(name)), rows)} {ago} earlier"
    return Statement(text, rows, untied_on=side)


class _Followers:
    """The transactions that borrowed an entity from its newest events, as many as the features read."""

    def __init__(self, context: TransactionContext, link: int, side: int) -> None:
        index, events = context.history.index, context.earlier(context.entity(link), side)
        self.rows = np.sort(borrowing_rows(index, events[-NEWEST_EVENTS:], side, context.time, context.row))
        _, each = np.unique(holders(index, self.rows)[:, side], return_counts=True)
        self.is_cut = len(events) > NEWEST_EVENTS or bool((each >= NEWEST_BORROWERS).any())
        self.words = f"followed {with_article(context.noun(side))} with {context.name_of(context.entity(link), link)}"


def follower_fraud(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    followers = _Followers(context, link, side)
    frauds = followers.rows[context.states(followers.rows) == BAD]
    if raises and len(frauds):
        some = counted(len(frauds), "transaction", followers.is_cut)
        return Statement(f"{some} that {followers.words} {were(len(frauds))} reported as fraud", frauds)
    if raises or len(frauds) or followers.is_cut or len(followers.rows) < 2:
        return None
    some = count(len(followers.rows), "earlier transaction")
    return Statement(f"none of {some} that {followers.words} was reported as fraud", followers.rows)


def follower_outcomes(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    followers = _Followers(context, link, side)
    some = counted(len(followers.rows), "earlier transaction", followers.is_cut)
    return with_outcomes(context, f"{some} {followers.words}", followers.rows, raises)


def followers(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    found = _Followers(context, link, side)
    rows = found.rows[context.history.times[found.rows] > context.time - WEEK]
    rows = rows[context.history.parties(rows) != context.entity(context.party)]
    if not (raises and len(rows)):
        return None
    some = f"{counted(len(rows), 'transaction', found.is_cut)} by others"
    return Statement(f"{some} {found.words} {WHEN[WEEK]}", rows)
