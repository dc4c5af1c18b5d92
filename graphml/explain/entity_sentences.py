"""Sentences on the past of one of a transaction's entities.

Each function is told which way the model read its theme, and speaks only if the rows bear that out.
"""

import numpy as np

from graphml.clock import DAY, HOUR
from graphml.explain.context import MONTH, WEEK, WHEN, Statement, TransactionContext, lasting, telling_window
from graphml.history.events import BAD, DECLINED, ENTITY_LABEL, GOOD, NO_ENTITY, UNKNOWN
from graphml.history.queries import EVER
from graphml.humanize import count

RARE_FRAUD = 0.02
MANY_BAD_OUTCOMES = 0.15
NEWEST = 200
FEW = 10
UNLIKE = 1.5  # times the usual amount
BURST = 2.0  # times the usual pace
NEW = 30 * DAY
SETTLED = 14 * DAY


def fraud(scene: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    entity = scene.entity(link)
    if scene.states(np.array([entity]), ENTITY_LABEL)[0] == (BAD if raises else GOOD):
        return Statement(f"{scene.named(link)} is itself reported as {'fraud' if raises else 'legitimate'}")
    ever = scene.labelled(entity, side, BAD)
    if not raises:
        good = scene.labelled(entity, side, GOOD)
        if not good.number or ever.number > RARE_FRAUD * good.number:
            return None
        known = f"{count(good.number, 'transaction')} known to be legitimate"
        against = f"only {ever.number:,}" if ever.number else "none"
        return Statement(f"{scene.did(link, side, known)}, and {against} known as fraud", good.rows)
    if not ever.number:
        return None
    found = {each: scene.labelled(entity, side, BAD, each) for each in (WEEK, MONTH)} | {EVER: ever}
    window = telling_window({each: frauds.number for each, frauds in found.items()})
    (number, rows), when = found[window], WHEN[window]
    others, theirs = scene.others(rows, link, side)
    if len(others) and scene.links[side].role == "identifier":
        tie = scene.tie(link, side, len(others), at_least=number > len(rows))
        return Statement(f"{tie} that had fraud reported on it {when}", theirs)
    return Statement(f"{scene.did(link, side, count(number, 'transaction'))} reported as fraud {when}", rows)


def outcomes(scene: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    rows = scene.earlier(scene.entity(link), side)[-NEWEST:]
    if not scene.history.schema.outcomes:
        return None
    words, states = scene.worst_outcome(rows)
    rows, bad = rows[states != UNKNOWN], states[states != UNKNOWN] == BAD
    if raises and len(rows) > FEW and bad[-FEW:].mean() > 2 * bad.mean():
        rows, bad = rows[-FEW:], bad[-FEW:]
    if not len(rows) or raises != (bad.mean() >= MANY_BAD_OUTCOMES):
        return None
    if len(rows) == 1:
        had = "had" if raises else "did not have"
        return Statement(f"the last settled transaction of {scene.named(link)} {had} {words}", rows)
    some = f"{'' if raises else 'only '}{bad.sum():,}" if bad.any() else "none"
    text = f"{some} of the last {len(rows):,} settled transactions of {scene.named(link)} had {words}"
    return Statement(text, rows[bad] if raises else rows)


def amounts(scene: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    rows = scene.earlier(scene.entity(link), side)[-NEWEST:]
    if not len(rows):
        return None
    usual = scene.median_row(rows)
    own, typical = scene.queries.exact_amounts(np.array([scene.row, usual])).tolist()
    ratio, it = own / typical if min(own, typical) > 0 else None, scene.named(link)
    this, habit = f"the amount, {scene.money(scene.row)},", scene.money(usual)
    if not raises:
        ordinary = ratio is not None and ratio < UNLIKE
        text = f"{this} is {'close to' if ratio and ratio > 1 / UNLIKE else 'below'} the usual {habit} for {it}"
        return Statement(text, rows, usual_row=usual) if ordinary else None
    if ratio and ratio >= UNLIKE:
        return Statement(f"{this} is {ratio:,.1f} times the usual {habit} for {it}", rows, usual_row=usual)
    if len(same := rows[scene.queries.exact_amounts(rows) == own]) > 1:
        text = scene.did(link, side, f"{count(len(same), 'recent transaction')} of exactly {scene.money(scene.row)}")
        return Statement(text, same)
    recent = rows[scene.history.times[rows] > scene.time - SETTLED]
    if typical > 0 and len(large := recent[scene.queries.exact_amounts(recent) > 2 * UNLIKE * typical]):
        text = scene.did(link, side, f"{count(len(large), 'transaction')} far above its usual {habit}")
        return Statement(f"{text} in the last {lasting(SETTLED)}", large)
    if ratio and ratio < 1 / (2 * UNLIKE):
        return Statement(f"{this} is far below the usual {habit} for {it}", rows, usual_row=usual)
    return None


def pace(scene: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    entity = scene.entity(link)
    rows, age = scene.earlier(entity, side), scene.age(entity, link)
    if not len(rows):
        return None
    recent = {window: scene.earlier(entity, side, window) for window in (HOUR, DAY, WEEK)}

    def burst(window: int) -> float:
        expected = (len(rows) - len(recent[window])) * window / max(age - window, window)
        return (len(recent[window]) + 1) / (expected + 1 + (window == WEEK))

    window, idle = max(recent, key=burst), scene.time - int(scene.history.times[rows[-1]])
    if raises and burst(window) >= BURST:
        text = f"{scene.did(link, side, count(len(recent[window]), 'other transaction'))} {WHEN[window]}"
        failed = (scene.history.results[recent[window]] == DECLINED).sum()
        return Statement(f"{text}, of which {failed:,} did not complete" if failed else text, recent[window])
    if raises and idle >= MONTH:
        return Statement(f"{scene.did(link, side, 'no transaction')} for {lasting(idle)} before this one", rows[-1:])
    if not raises and burst(window) < BURST:
        some = count(len(recent[WEEK]), "other transaction") if len(recent[WEEK]) else "no other transaction"
        return Statement(f"no burst of activity: {scene.did(link, side, some)} {WHEN[WEEK]}", recent[WEEK])
    return None


def age(scene: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    entity, it = scene.entity(link), scene.named(link)
    (number, rows), known_for = scene.all_earlier(entity, link), scene.age(entity, link)
    earlier = count(number, "earlier transaction")
    if not raises:
        text = f"{it} has been known for {lasting(known_for)}, with {earlier}"
        return Statement(text, rows) if known_for >= SETTLED else None
    if not len(rows):
        return Statement(f"{it} has never been seen before")
    if known_for < NEW:
        return Statement(f"{it} was first seen only {lasting(known_for)} earlier", rows)
    return Statement(f"{it} has only {earlier}", rows) if len(rows) <= 3 else None


def familiarity(scene: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    party = scene.party
    if party == link or side != link or scene.entity(party) == NO_ENTITY:
        return None
    own = scene.earlier(scene.entity(party), party)
    rows = min(own, scene.earlier(scene.entity(link), link), key=len)  # either may be a hub's
    both = scene.history.entities[rows[:, None], [party, link]] == [scene.entity(party), scene.entity(link)]
    together, verb = rows[both.all(axis=1)], "paid" if scene.links[link].role == "payee" else "used"
    who, it = scene.named(party), scene.named(link)
    if not len(together):
        return Statement(f"{who} has never {verb} {it} before", own) if raises and len(own) else None
    since = scene.time - int(scene.history.times[together[0]])
    if raises != (since < WEEK):
        return None
    if raises:
        return Statement(f"{who} first {verb} {it} only {lasting(since)} earlier", together)
    times = "once" if len(together) == 1 else f"{len(together):,} times"
    return Statement(f"{who} has {verb} {it} {times} before, going back {lasting(since)}", together)
