"""Features of an entity's newest transactions, and of the counterparties on them: the second hop."""

from graphml.clock import DAY
from graphml.history.events import NO_ENTITY
from graphml.history.jit import helper
from graphml.history.layout import (
    AMOUNT,
    PARTNER,
    PARTY,
    SIZE,
    SIZE_UNIT,
    Index,
    Past,
    Vector,
    activity_span,
    entity_on,
    partner_on,
)
from graphml.history.ledger import SIZES, TIME, row_at, value_at
from graphml.history.prefetch import fetch_links, fetch_lists, fetch_spans
from graphml.history.scratch import SUMMARY, Scratch, finish_summary, new_set, place_in, summarise
from graphml.history.slots import slots_of
from graphml.history.velocity import WINDOWS, by_window, usual_size

NEWEST = 20
NEWEST_FEW = 3
NEWEST_FOR_PAIRS = 64
UNUSUAL_SPREADS = 1.5

RECENT_FEATURES = (
    *("few_mean_gap", "few_max_gap", "mean_gap", "max_gap", "unusual_14d", "since_unusual"),
    *("same_amount", "nearest_size", "last_size_gap", "met", "since_met", "since_first_met"),
)
PARTNER_FEATURES = (
    *(f"partners_{window}" for window in WINDOWS),
    *("partners", "partner_share", "one_off_partners", "since_new_partner"),
    *(f"partner_{name}" for name in SUMMARY),
)
NOVELTY_FEATURES = ("uses", "since_first_use", "changes")
_RECENT, _PARTNER, _NOVELTY = map(slots_of, (RECENT_FEATURES, PARTNER_FEATURES, NOVELTY_FEATURES))
_PARTNER_WINDOWS = by_window(PARTNER_FEATURES, "partners")
_SUMMARY_START = PARTNER_FEATURES.index(f"partner_{SUMMARY[0]}")
_GAPS = (NEWEST_FEW, _RECENT.few_mean_gap, _RECENT.few_max_gap), (NEWEST, _RECENT.mean_gap, _RECENT.max_gap)


@helper
def read_recent(index: Index, row: int, link: int, side: int, past: Past, out: Vector) -> None:
    lists, first, end = index.by_entity, past.first, past.end
    time, amount, size = index.rows[row, TIME], index.rows[row, AMOUNT], index.rows[row, SIZE]
    for position in range(max(first, end - NEWEST_FOR_PAIRS), end):
        fetch_links(index, row_at(lists, position))
    usual, spread = usual_size(past.labels)
    for most, mean_slot, max_slot in _GAPS:
        count = min(end - first, most)
        if count:
            sizes = largest = last = value_at(lists, end - 1, SIZES)
            nearest = abs(size - last)
            for position in range(end - count, end - 1):
                other_size = value_at(lists, position, SIZES)
                largest, nearest = max(largest, other_size), min(nearest, abs(size - other_size))
                sizes += other_size
            out[mean_slot], out[max_slot] = sizes / count / SIZE_UNIT - usual, largest / SIZE_UNIT - usual
            out[_RECENT.nearest_size], out[_RECENT.last_size_gap] = nearest / SIZE_UNIT, (size - last) / SIZE_UNIT

    partner, unusual_size = partner_on(index, row, link), (usual + UNUSUAL_SPREADS * spread) * SIZE_UNIT
    unusual = same = met = 0
    for position in range(max(first, end - NEWEST_FOR_PAIRS), end):
        age, other = time - lists.entries[position, TIME], row_at(lists, position)
        # Equal amounts are all but equal in size, which spares most of the look-ups among the rows.
        same += abs(value_at(lists, position, SIZES) - size) <= 1 and index.rows[other, AMOUNT] == amount
        if age < 14 * DAY and value_at(lists, position, SIZES) > unusual_size:
            unusual += 1
            out[_RECENT.since_unusual] = age / DAY
        if partner != NO_ENTITY and partner_on(index, other, side) == partner:
            if not met:
                out[_RECENT.since_first_met] = age / DAY
            out[_RECENT.since_met] = age / DAY
            met += 1
    out[_RECENT.unusual_14d], out[_RECENT.same_amount], out[_RECENT.met] = unusual, same, met


@helper
def read_partners(index: Index, row: int, own: int, side: int, past: Past, scratch: Scratch, out: Vector) -> None:
    """`own` is the entity's partner on this row, whom the summary leaves out."""
    lists, time = index.by_entity, index.rows[row, TIME]
    newest = min(past.end - past.first, NEWEST)
    partners = others = 0
    new_set(scratch)
    for _, slot in _PARTNER_WINDOWS:
        out[slot] = 0
    for position in range(past.end - 1, past.end - 1 - newest, -1):
        partner = partner_on(index, row_at(lists, position), side)
        if partner == NO_ENTITY:
            continue
        age = time - lists.entries[position, TIME]
        at = place_in(scratch, partner, partners)
        if at == partners:
            scratch.tallies[at] = 0
            partners += 1
            for window, slot in _PARTNER_WINDOWS:
                out[slot] += age < window
            if partner != own:
                fetch_spans(index, partner)
                scratch.members[others] = partner
                others += 1
        scratch.tallies[at] += 1
        scratch.visited[at] = age
    for at in range(others):
        fetch_lists(index, scratch.members[at])
    for at in range(others):
        summarise(index, row, scratch.members[at], index.links[side, PARTNER], at, scratch, out[_SUMMARY_START:])
    finish_summary(others, out[_SUMMARY_START:])
    out[_PARTNER.partners] = partners
    if partners:
        one_offs, youngest = 0, scratch.visited[0]
        for at in range(partners):
            one_offs += scratch.tallies[at] == 1
            youngest = min(youngest, scratch.visited[at])
        out[_PARTNER.partner_share] = partners / newest
        out[_PARTNER.one_off_partners] = one_offs / partners
        out[_PARTNER.since_new_partner] = youngest / DAY


@helper
def read_novelty(index: Index, row: int, party: int, value: int, link: int, out: Vector) -> None:
    """Whether the party has used this device, address or payee before, and how often it changes them."""
    time = index.rows[row, TIME]
    first, end = activity_span(index, party, index.links[link, PARTY], time, row)
    newest = min(end - first, NEWEST)
    uses = changes = 0
    previous = value
    for seen in range(newest):
        other = row_at(index.by_entity, end - 1 - seen)
        used = entity_on(index, other, link)
        if used == value:
            uses += 1
            out[_NOVELTY.since_first_use] = (time - index.rows[other, TIME]) / DAY
        if used != NO_ENTITY:
            changes += used != previous
            previous = used
    if newest:
        out[_NOVELTY.uses], out[_NOVELTY.changes] = uses / newest, changes / newest
