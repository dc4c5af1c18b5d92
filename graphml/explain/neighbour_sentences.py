"""Sentences on the other parties around an entity. See `entity_sentences`."""

from collections.abc import Iterable

import numpy as np

from graphml.clock import DAY, MONTH, WEEK
from graphml.explain.context import (
    MOST_READ,
    NO_ROWS,
    WHEN,
    Statement,
    TransactionContext,
    counted,
    kind_in_words,
    shortest_clear_window,
)
from graphml.explain.entity_sentences import MANY_BAD_OUTCOMES, NEW, NEWEST
from graphml.history.event_features import NEWEST_EVENTS
from graphml.history.events import BAD, ENTITY_LABEL, NO_ENTITY, UNKNOWN, Ints
from graphml.history.neighbour_features import NEWEST as NEWEST_PARTNERS
from graphml.history.queries import EVER
from graphml.humanize import duration, with_article

CROWD = 20  # parties; so many suggest a public place or a real business


def sharing(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    entity, shared = context.entity(link), context.links[side].role == "identifier"
    earlier = {each: context.earlier(entity, side, each) for each in ((DAY, WEEK, MONTH, EVER) if raises else (EVER,))}
    found = {each: context.others(rows, link, side) for each, rows in earlier.items()}
    window = shortest_clear_window({each: len(parties) for each, (parties, _) in found.items()})
    (parties, rows), own = found[window], earlier[window]
    is_cut = len(own) > MOST_READ
    if raises:
        enough = len(parties) >= (1 if shared else 3)
        if enough and side == link and not context.is_own(link):
            others = counted(len(parties), f"other {context.kind(context.party)}", is_cut)
            return _shared_by_event(context, link, others, WHEN[window], rows)
        return Statement(f"{context.tie(link, side, rows, is_cut)} {WHEN[window]}", rows) if enough else None
    if len(parties) >= CROWD and context.links[side].role != "payer":
        return Statement(f"{context.tie(link, side, rows, is_cut)}, too many to suggest a tie", rows)
    partner = context.queries.partner_link(side)
    if not (shared and len(own)) or is_cut or context.entity(partner) == NO_ENTITY:
        return None
    # A blank may be another party that is marked benign.
    alone = (context.history.entities[own, partner] == context.entity(partner)).all()
    text = f"no other {context.kind(partner)} has been seen with {context.named_on(link, side, in_source=False)}"
    text += context.in_source(side)
    return Statement(text, own) if alone else None


def _shared_by_event(context: TransactionContext, link: int, others: str, when: str, rows: Ints) -> Statement:
    """For a borrowed identifier that `others` used on `rows`: the event that lent it, and a rare one just before."""
    history, event, party = context.history, context.holder(link), context.party_of(link)
    start = int(history.times[event])
    ago = duration(context.time - start)
    text = f"{context.named(context.party)} had {with_article(context.noun(link))} {ago} earlier"
    before = context.queries.rows_before(context.entity(party), party, start, event)[-NEWEST_EVENTS:]
    kinds = history.kinds[before].tolist()
    own, shown = int(history.kinds[event]), [event]
    for row, kind in zip(before.tolist()[::-1], kinds[::-1], strict=True):
        is_rarer = kind != own and kinds.count(kind) <= kinds.count(own) + 1
        if is_rarer and kind in history.kind_names and (gap := start - int(history.times[row])) < DAY:
            text += f", {duration(gap)} after {with_article(kind_in_words(history.kind_names[kind]))},"
            shown.append(row)
            break
    text += f" with {context.name_of(context.entity(link), link)}, which {others} used{context.in_source(link)} {when}"
    return Statement(text, np.concatenate((rows, np.setdiff1d(shown, rows))))


class _Partners:
    """The other parties on an entity's newest rows, as many as the features read."""

    def __init__(self, context: TransactionContext, link: int, side: int) -> None:
        earlier = context.earlier(context.entity(link), side)
        parties, self.rows = context.others(earlier[-NEWEST_PARTNERS:], link, side)
        self.parties: list[int] = parties.tolist()
        self.link = context.queries.partner_link(side)  # theirs
        self._context, self._place, self._is_cut = context, (link, side), len(earlier) > NEWEST_PARTNERS

    def rows_with(self, parties: Iterable[int]) -> Ints:
        return self.rows[np.isin(self._context.history.entities[self.rows, self.link], list(parties))]

    def tie(self, parties: Iterable[int]) -> str:
        return self._context.tie(*self._place, self.rows_with(parties), self._is_cut)


def neighbour_fraud(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    partners = _Partners(context, link, side)

    def frauds(among: Iterable[int], window: int) -> dict[int, list[Ints]]:
        sides = context.every_side(partners.link)
        found = {party: [context.labelled(party, each, BAD, window) for each in sides] for party in among}
        return {party: [each.rows for each in sides] for party, sides in found.items() if any(n for n, _ in sides)}

    with_fraud = frauds(partners.parties, EVER)
    if not partners.parties or raises != bool(with_fraud):
        return None
    if not raises:
        reported = (context.states(np.array(partners.parties), ENTITY_LABEL) == BAD).any()
        return None if reported else Statement(f"{partners.tie(partners.parties)} with no known fraud", partners.rows)
    found = {window: frauds(with_fraud, window) for window in (WEEK, MONTH)} | {EVER: with_fraud}
    window = shortest_clear_window({window: len(each) for window, each in found.items()})
    rows = np.unique(np.concatenate([each for sides in found[window].values() for each in sides]))
    return Statement(f"{partners.tie(found[window])} that had fraud reported {WHEN[window]}", rows)


def neighbour_outcomes(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    partners = _Partners(context, link, side)
    if not partners.parties:
        return None
    sides = [each for each in context.every_side(partners.link) if context.moves_money(each)]
    theirs = [context.earlier(party, each)[-NEWEST:] for party in partners.parties for each in sides]
    rows = np.unique(np.concatenate([NO_ROWS, *theirs]))
    return with_outcomes(context, partners.tie(partners.parties), rows, raises)


def with_outcomes(
    context: TransactionContext, start: str, rows: Ints, raises: bool, ties: tuple[int, ...] = ()
) -> Statement | None:
    if not context.history.schema.outcomes:
        return None
    words, states = context.worst_outcome(rows)
    settled, bad = rows[states != UNKNOWN], rows[states == BAD]
    if len(settled) < 2 or raises != (len(bad) >= MANY_BAD_OUTCOMES * len(settled)):
        return None
    some = f"{'' if raises else 'only '}{len(bad):,}" if len(bad) else "none"
    text = f"{start}: {some} of {len(settled):,} recent settled transactions among them had {words}"
    return Statement(text, bad if raises else settled, ties)


def neighbours(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    partners = _Partners(context, link, side)
    new = [party for party in partners.parties if context.age(party, partners.link) < NEW]
    if raises and new and 2 * len(new) >= len(partners.parties):
        return Statement(f"{partners.tie(new)} first seen in the last {duration(NEW)}", partners.rows_with(new))
    if not raises and partners.parties and not new and context.links[side].role != "payer":
        return Statement(f"{partners.tie(partners.parties)} known for {duration(NEW)} or more", partners.rows)
    return None
