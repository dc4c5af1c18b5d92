"""Features of an entity's newest transactions, and of the counterparties on them: the second hop."""

from graphml.clock import DAY
from graphml.history.events import NO_ENTITY
from graphml.history.jit import helper
from graphml.history.layout import (
    AMOUNT,
    PARTNER,
    SIZE,
    SIZE_UNIT,
    Index,
    Past,
    Vector,
    activity,
    entity_on,
    partner_on,
)
from graphml.history.ledger import SIZES, TIME, row_at, value_at
from graphml.history.prefetch import fetch_links, fetch_lists, fetch_spans
from graphml.history.scratch import SUMMARY, Scratch, finish_summary, new_set, place_in, summarise
from graphml.history.velocity import WINDOW_NAMES, WINDOWS, habit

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
def read_recent(index: Index, row: int, link: int, side: int, past: Past, out: Vector) -> None:
    lists, first, end = index.by_entity, past.first, past.end
    time, amount, size = index.rows[row, TIME], index.rows[row, AMOUNT], index.rows[row, SIZE]
    for position in range(max(first, end - NEWEST_FOR_PAIRS), end):
        fetch_links(index, row_at(lists, position))
    usual, spread = habit(past.labels)
    for at, count in enumerate((min(end - first, NEWEST_FEW), min(end - first, NEWEST))):
        if count:
            sizes = largest = last = value_at(lists, end - 1, SIZES)
            nearest = abs(size - last)
            for position in range(end - count, end - 1):
                other_size = value_at(lists, position, SIZES)
                largest, nearest = max(largest, other_size), min(nearest, abs(size - other_size))
                sizes += other_size
            out[2 * at], out[2 * at + 1] = sizes / count / SIZE_UNIT - usual, largest / SIZE_UNIT - usual
            out[7], out[8] = nearest / SIZE_UNIT, (size - last) / SIZE_UNIT

    partner, unusual_size = partner_on(index, row, link), (usual + UNUSUAL_SPREADS * spread) * SIZE_UNIT
    unusual = same = met = 0
    for position in range(max(first, end - NEWEST_FOR_PAIRS), end):
        age, other = time - lists.entries[position, TIME], row_at(lists, position)
        # Equal amounts are all but equal in size, which spares most of the look-ups among the rows.
        same += abs(value_at(lists, position, SIZES) - size) <= 1 and index.rows[other, AMOUNT] == amount
        if age < 14 * DAY and value_at(lists, position, SIZES) > unusual_size:
            unusual += 1
            out[5] = age / DAY
        if partner != NO_ENTITY and partner_on(index, other, side) == partner:
            if not met:
                out[11] = age / DAY
            out[10] = age / DAY
            met += 1
    out[4], out[6], out[9] = unusual, same, met


@helper
def read_partners(index: Index, row: int, link: int, side: int, past: Past, scratch: Scratch, out: Vector) -> None:
    lists, time, own = index.by_entity, index.rows[row, TIME], partner_on(index, row, link)
    newest = min(past.end - past.first, NEWEST)
    partners = others = 0
    new_set(scratch)
    out[0] = out[1] = out[2] = 0
    for position in range(past.end - 1, past.end - 1 - newest, -1):
        partner = partner_on(index, row_at(lists, position), side)
        if partner == NO_ENTITY:
            continue
        age = time - lists.entries[position, TIME]
        at = place_in(scratch, partner, partners)
        if at == partners:
            scratch.tallies[at] = 0
            partners += 1
            for window_at, window in enumerate(WINDOWS):
                out[window_at] += age < window
            if partner != own:
                fetch_spans(index, partner)
                scratch.members[others] = partner
                others += 1
        scratch.tallies[at] += 1
        scratch.visited[at] = age
    for at in range(others):
        fetch_lists(index, scratch.members[at])
    for at in range(others):
        summarise(index, row, scratch.members[at], index.links[side, PARTNER], at, scratch, out[7:])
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
        entity_on(index, row, index.party),
        entity_on(index, row, link),
        index.rows[row, TIME],
    )
    first, end = activity(index, party, index.party, time, row)
    newest = min(end - first, NEWEST)
    uses = changes = 0
    previous = value
    for seen in range(newest):
        other = row_at(index.by_entity, end - 1 - seen)
        used = entity_on(index, other, link)
        if used == value:
            uses += 1
            out[1] = (time - index.rows[other, TIME]) / DAY
        if used != NO_ENTITY:
            changes += used != previous
            previous = used
    if newest:
        out[0], out[2] = uses / newest, changes / newest
