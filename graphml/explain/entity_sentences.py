"""Sentences on the past of one of a transaction's entities.

`raises` says whether the model read the theme as a sign of fraud. A function gives None unless the rows bear that out.
"""

import numpy as np

from graphml.clock import DAY, HOUR, MONTH, WEEK
from graphml.explain.context import NO_ROWS, WHEN, Statement, TransactionContext, counted, shortest_clear_window
from graphml.history.events import BAD, ENTITY_LABEL, GOOD, NO_ENTITY, UNKNOWN
from graphml.history.queries import EVER
from graphml.humanize import count, duration, were

RARE_FRAUD = 0.02
MANY_BAD_OUTCOMES = 0.15
NEWEST = 200
FEW = 10
UNLIKE = 1.5  # times the usual amount
BURST = 2.0  # times the usual pace
NEW = 30 * DAY
SETTLED = 14 * DAY


def fraud(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    entity = context.entity(link)
    if context.states(np.array([entity]), ENTITY_LABEL)[0] == (BAD if raises else GOOD):
        return Statement(f"{context.named(link)} is itself reported as {'fraud' if raises else 'legitimate'}")
    ever = context.labelled(entity, side, BAD)
    if not raises:
        good = context.labelled(entity, side, GOOD)
        if not good.number or ever.number > RARE_FRAUD * good.number:
            return None
        known = f"{count(good.number, context.noun(side))} known to be legitimate"
        against = f"only {ever.number:,}" if ever.number else "none"
        text = context.did(link, side, known, np.append(good.rows, ever.rows), partly=good.number > len(good.rows))
        return Statement(f"{text}, and {against} known as fraud", good.rows)
    if not ever.number:
        return None
    found = {each: context.labelled(entity, side, BAD, each) for each in (WEEK, MONTH)} | {EVER: ever}
    window = shortest_clear_window({each: frauds.number for each, frauds in found.items()})
    (number, rows), when = found[window], WHEN[window]
    others, theirs = context.others(rows, link, side)
    if len(others) and context.links[side].role == "identifier":
        tie = context.tie(link, side, theirs, at_least=number > len(rows))
        return Statement(f"{tie} that had fraud reported on it {when}", theirs)
    text = context.did(link, side, count(number, context.noun(side)), rows, partly=number > len(rows))
    return Statement(f"{text} reported as fraud {when}", rows)


def outcomes(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    rows = context.earlier(context.entity(link), side)[-NEWEST:]
    if not context.history.schema.outcomes:
        return None
    words, states = context.worst_outcome(rows)
    rows, bad = rows[states != UNKNOWN], states[states != UNKNOWN] == BAD
    if raises and len(rows) > FEW and bad[-FEW:].mean() > 2 * bad.mean():
        rows, bad = rows[-FEW:], bad[-FEW:]
    if not len(rows) or raises != (bad.mean() >= MANY_BAD_OUTCOMES):
        return None
    if len(rows) == 1:
        had = "had" if raises else "did not have"
        return Statement(f"the last settled {context.noun(side)} of {context.named_on(link, side)} {had} {words}", rows)
    some = f"{'' if raises else 'only '}{bad.sum():,}" if bad.any() else "none"
    text = (
        f"{some} of the last {len(rows):,} settled {context.noun(side)}s of {context.named_on(link, side)} had {words}"
    )
    return Statement(text, rows[bad] if raises else rows)


def amounts(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    """What is usual is the median of the newest payments on one side. Attempts, refunds and known fraud are none."""
    if not (context.moves_money(side) and context.moves_money(context.party)):
        return None
    earlier = context.earlier(context.entity(link), side)
    newest, is_cut = earlier[-NEWEST:], len(earlier) > NEWEST
    rows = newest[~context.declined(newest) & ~context.refunds(newest) & (context.states(newest) != BAD)]
    if not len(rows):
        return None
    usual = context.median_row(rows)
    own, typical = context.queries.exact_amounts(np.array([context.row, usual])).tolist()
    # What a payer received says nothing of what it usually pays.
    ratio = own / typical if side == link and min(own, typical) > 0 else None
    this, its_usual = f"the amount, {context.money(context.row)},", f"usual {context.money(usual)}"
    the_usual = f"the {its_usual} for {context.named_on(link, side)}"
    if not raises:
        ordinary = ratio is not None and ratio < UNLIKE
        text = f"{this} is {'close to' if ratio and ratio > 1 / UNLIKE else 'below'} {the_usual}"
        return Statement(text, rows, usual_row=usual) if ordinary else None
    if ratio and ratio >= UNLIKE:
        return Statement(f"{this} is {ratio:,.1f} times {the_usual}", rows, usual_row=usual)
    same = newest[context.queries.exact_amounts(newest) == own]
    if len(same) > 1:
        text = context.did(link, side, counted(len(same), "earlier transaction", is_cut), same)
        return Statement(f"{text} of exactly {context.money(context.row)}", same)
    recent = newest[context.history.times[newest] > context.time - SETTLED]
    large = recent[context.queries.exact_amounts(recent) > 2 * UNLIKE * typical]
    if typical > 0 and len(large):
        text = context.did(link, side, counted(len(large), "transaction", is_cut and len(recent) == NEWEST), large)
        return Statement(f"{text} far above its {its_usual} in the last {duration(SETTLED)}", large)
    if ratio and ratio < 1 / (2 * UNLIKE):
        return Statement(f"{this} is far below {the_usual}", rows, usual_row=usual)
    return None


def velocity(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    entity = context.entity(link)
    rows, age = context.earlier(entity, side), context.age(entity, link)
    if not len(rows):
        return None
    recent = {window: context.earlier(entity, side, window) for window in (HOUR, DAY, WEEK)}

    one = context.noun(side)
    other = f"other {one}" if one == context.noun(context.party) else one

    def burst(window: int) -> float:
        expected = (len(rows) - len(recent[window])) * window / max(age - window, window)
        return (len(recent[window]) + 1) / (expected + 1 + (window == WEEK))

    window, idle = max(recent, key=burst), context.time - int(context.history.times[rows[-1]])
    if raises and burst(window) >= BURST:
        rows = recent[window]
        text = f"{context.did(link, side, count(len(rows), other), rows)} {WHEN[window]}"
        declined = int(context.declined(rows).sum())
        return Statement(f"{text}, of which {declined:,} {were(declined)} declined" if declined else text, rows)
    if raises and idle >= MONTH:
        text = context.did(link, side, f"no {one}", NO_ROWS)
        return Statement(f"{text} for {duration(idle)} before this one", rows[-1:])
    if not raises and burst(window) < BURST:
        week = recent[WEEK]
        some = count(len(week), other) if len(week) else f"no {other}"
        return Statement(f"no burst of activity: {context.did(link, side, some, week)} {WHEN[WEEK]}", week)
    return None


def age(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    entity, it = context.entity(link), context.named(link)
    number, rows = context.all_earlier(entity, link)
    known_for = context.age(entity, link)
    earlier = count(number, f"earlier {context.noun(link)}")
    if not raises:
        text = f"{it} has been known for {duration(known_for)}, with {earlier}"
        return Statement(text, rows) if known_for >= SETTLED else None
    if not any(len(context.earlier(entity, each)) for each in context.every_side(link)):
        return Statement(f"{it} has never been seen before")
    if known_for < NEW:
        return Statement(f"{it} was first seen only {duration(known_for)} earlier", rows)
    return Statement(f"{it} has only {earlier}", rows) if len(rows) <= 3 else None


def familiarity(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    """It is told from one source's rows, and so names the source if the two could have met in another."""
    party = context.party_of(side)
    is_plain = side == link or not context.is_own(side)
    if party == side or not (is_plain and context.is_party(party)) or context.entity(party) == NO_ENTITY:
        return None
    own = context.earlier(context.entity(party), party)
    rows = min(own, context.earlier(context.entity(link), side), key=len)  # either may be a hub's
    both = context.history.entities[rows[:, None], [party, side]] == [context.entity(party), context.entity(link)]
    together, on = rows[both.all(axis=1)], context.links[side]
    is_paid = on.role == "payee" and context.moves_money(side)
    together = together[~context.refunds(together)] if is_paid else together
    verb = context.paid(together) if is_paid else "dealt with" if "payee" in (on.of, on.role) else "used"
    who, it = context.actor(context.party, party, in_source=False), context.actor(link, side, in_source=False)
    it += context.in_source(side)
    if not len(together):
        return Statement(f"{who} has never {verb} {it} before", own) if raises and len(own) else None
    since = context.time - int(context.history.times[together[0]])
    if raises != (since < WEEK):
        return None
    if raises:
        return Statement(f"{who} first {verb} {it} only {duration(since)} earlier", together)
    if (context.states(together) == BAD).any():
        return None  # what fraud made familiar is no reassurance
    times = "once" if len(together) == 1 else f"{len(together):,} times"
    return Statement(f"{who} has {verb} {it} {times} before, going back {duration(since)}", together)
