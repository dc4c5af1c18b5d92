"""Features of an entity's newest transactions, and of the counterparties on them: the second hop."""

import numpy as np

from graphml.clock import DAY
from graphml.history.events import NO_ENTITY
from graphml.history.habits import WINDOW_NAMES, WINDOWS, habit
from graphml.history.jit import helper
from graphml.history.layout import (
    AMOUNT,
    ENTITIES,
    LABELS,
    PARTNER,
    SIZE,
    SIZE_UNIT,
    Index,
    Vector,
    activity,
    known,
    partner_on,
)
from graphml.history.ledger import ROW, TIME
from graphml.history.scratch import SUMMARY, Scratch, finish_summary, new_set, place_in, summarise

NEWEST = 20
NEWEST_FEW = 3
NEWEST_FOR_PAIRS = 64
UNUSUAL_SPREADS = 1.5

RECENT_FEATURES = (
    *("few_mean_gap", "few_max_gap", "mean_gap", "max_gap", "unusual_14d", "since_unusual"),
    *("same_amount", "nearest_size", "last_size_gap", "met", "since_met", "since_first_met"),
)
PARTNER_FEATURES = (
    *(f"partners_{window}" for window in WINDOW_NAMES),
    *("partners", "partner_share", "one_off_partners", "since_new_partner"),
    *(f"partner_{name}" for name in SUMMARY),
)
NOVELTY_FEATURES = ("uses", "since_first_use", "changes")


@helper
def read_recent(index: Index, row: int, link: int, side: int, out: Vector) -> None:
    entity, time, size = index.rows[row, ENTITIES + link], index.rows[row, TIME], index.rows[row, SIZE] / SIZE_UNIT
    first, end = activity(index, entity, side, time, row)
    usual, spread = habit(index, *known(index, entity, side, LABELS, time))
    partner = partner_on(index, row, link)
    sizes, largest, nearest = 0.0, -np.inf, np.inf
    unusual = same = met = 0
    for seen in range(min(end - first, NEWEST_FOR_PAIRS)):
        other = index.by_entity.entries[end - 1 - seen, ROW]
        age = (time - index.rows[other, TIME]) / DAY
        other_size = index.rows[other, SIZE] / SIZE_UNIT
        if seen < NEWEST:
            sizes += other_size
            largest = max(largest, other_size)
            nearest = min(nearest, abs(size - other_size))
            if seen < NEWEST_FEW:
                out[0], out[1] = sizes / (seen + 1) - usual, largest - usual
            out[2], out[3], out[7] = sizes / (seen + 1) - usual, largest - usual, nearest
        if age < 14 and other_size > usual + UNUSUAL_SPREADS * spread:
            if not unusual:
                out[5] = age
            unusual += 1
        same += index.rows[other, AMOUNT] == index.rows[row, AMOUNT]
        if not seen:
            out[8] = size - other_size
        if partner != NO_ENTITY and partner_on(index, other, side) == partner:
            if not met:
                out[10] = age
            out[11] = age
            met += 1
    out[4], out[6], out[9] = unusual, same, met


@helper
def read_partners(index: Index, row: int, link: int, side: int, scratch: Scratch, out: Vector) -> None:
    entity, time = index.rows[row, ENTITIES + link], index.rows[row, TIME]
    first, end = activity(index, entity, side, time, row)
    own = partner_on(index, row, link)
    newest = min(end - first, NEWEST)
    partners = others = 0
    new_set(scratch)
    out[0] = out[1] = out[2] = 0
    for seen in range(newest):
        other = index.by_entity.entries[end - 1 - seen, ROW]
        partner = partner_on(index, other, side)
        if partner == NO_ENTITY:
            continue
        age = time - index.rows[other, TIME]
        at = place_in(scratch, partner, partners)
        if at == partners:
            scratch.tallies[at] = 0
            partners += 1
            for window_at, window in enumerate(WINDOWS):
                out[window_at] += age < window
            if partner != own:
                summarise(index, row, partner, index.links[side, PARTNER], others, scratch, out[7:])
                others += 1
        scratch.tallies[at] += 1
        scratch.visited[at] = age
    finish_summary(others, out[7:])
    out[3] = partners
    if partners:
        one_offs, youngest = 0, scratch.visited[0]
        for at in range(partners):
            one_offs += scratch.tallies[at] == 1
            youngest = min(youngest, scratch.visited[at])
        out[4], out[5], out[6] = partners / newest, one_offs / partners, youngest / DAY


@helper
def read_novelty(index: Index, row: int, link: int, out: Vector) -> None:
    """Whether the party has used this device, address or payee before, and how often it changes them."""
    party, value, time = (
        index.rows[row, ENTITIES + index.party],
        index.rows[row, ENTITIES + link],
        index.rows[row, TIME],
    )
    first, end = activity(index, party, index.party, time, row)
    newest = min(end - first, NEWEST)
    uses = changes = 0
    previous = value
    for seen in range(newest):
        other = index.by_entity.entries[end - 1 - seen, ROW]
        used = index.rows[other, ENTITIES + link]
        if used == value:
            uses += 1
            out[1] = (time - index.rows[other, TIME]) / DAY
        if used != NO_ENTITY:
            changes += used != previous
            previous = used
    if newest:
        out[0], out[2] = uses / newest, changes / newest
