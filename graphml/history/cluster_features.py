"""Features of the cluster around a transaction: the parties that shared identifiers and transfers tie it to."""

from graphml.clock import DAY
from graphml.history.borrowing import NEWEST_BORROWERS, borrowers, entity_for, is_paying_party
from graphml.history.events import BAD, GOOD, LABEL, NO_ENTITY, Ints
from graphml.history.jit import helper, inlined, kernel
from graphml.history.layout import (
    KEY,
    LENT,
    MONEY,
    NO_LINK,
    PARTY,
    SIBLINGS,
    SIZE,
    SIZE_UNIT,
    TIES,
    Index,
    Vector,
    activity_span,
    entity_on,
    is_hub,
    outcome_state,
    party_on,
    state,
)
from graphml.history.ledger import TIME, row_at
from graphml.history.prefetch import fetch_facts, fetch_links, fetch_lists, fetch_row, fetch_spans
from graphml.history.scratch import SUMMARY, Scratch, finish_summary, new_set, place_in, summarise
from graphml.history.slots import slots_of

MOST_MEMBERS = 40
MOST_TRANSACTIONS = 96
NEWEST = 12
MEMORY = 30 * DAY
AHEAD = 3  # members

CLUSTER_FEATURES = (
    *("members", "parties", "transactions", "count_1d", "count_7d", "per_party"),
    *("frauds", "fraud_rate", "since_fraud", "bad_outcomes", "bad_outcome_rate", "mean_size", "mean_age"),
    *(f"party_{name}" for name in SUMMARY),
)
_CLUSTER = slots_of(CLUSTER_FEATURES)
_SUMMARY_START = CLUSTER_FEATURES.index(f"party_{SUMMARY[0]}")


@inlined
def _admit_entity(index: Index, entity: int, link: int, members: int, scratch: Scratch) -> int:
    tying = entity != NO_ENTITY and index.links[link, TIES]
    if tying and members < MOST_MEMBERS and place_in(scratch, entity, members) == members:
        scratch.members[members], scratch.tallies[members] = entity, link
        fetch_spans(index, entity)
        members += 1
    return members


@inlined
def _admit(index: Index, row: int, members: int, scratch: Scratch) -> int:
    for link in range(len(index.links) if members < MOST_MEMBERS else 0):
        key = index.links[link, KEY]
        if key == NO_LINK or entity_for(index, row, key) == NO_ENTITY:
            members = _admit_entity(index, entity_for(index, row, link), link, members, scratch)
    return members


@inlined
def _visit(index: Index, other: int, members: int, visited: int, scratch: Scratch) -> tuple[int, int]:
    if visited == MOST_TRANSACTIONS or place_in(scratch, ~other, visited) != visited:
        return members, visited
    scratch.visited[visited] = other
    fetch_row(index, other)
    return _admit(index, other, members, scratch), visited + 1


@helper
def _pass_through(
    index: Index, row: int, event: int, side: int, members: int, visited: int, scratch: Scratch
) -> tuple[int, int]:
    """An event counts for nothing itself. It leads to its party, and to the transactions that borrow from it."""
    theirs = index.links[side, PARTY]
    members = _admit_entity(index, entity_on(index, event, theirs), theirs, members, scratch)
    for paying in index.links[theirs, SIBLINGS:]:
        if is_paying_party(index, paying):
            first, end = borrowers(index, event, side, paying, index.rows[row, TIME], row)
            for position in range(end - 1, max(first, end - NEWEST_BORROWERS) - 1, -1):
                members, visited = _visit(index, row_at(index.by_entity, position), members, visited, scratch)
    return members, visited


@helper
def _explore(index: Index, row: int, scratch: Scratch) -> tuple[int, int]:
    """Breadth first and newest first, up to fixed limits, never through a hub."""
    time, party = index.rows[row, TIME], party_on(index, row)
    new_set(scratch)  # of entities as they are, and of rows by their complement
    members = _admit(index, row, 0, scratch)
    visited = done = fetched = 0
    while done < members and visited < MOST_TRANSACTIONS:
        entity, link = scratch.members[done], scratch.tallies[done]
        while fetched < min(members, done + AHEAD):
            fetch_lists(index, scratch.members[fetched])
            fetched += 1
        done += 1
        if is_hub(index, entity, link, time, row):
            continue
        for side in index.links[link, SIBLINGS:]:
            if side == NO_LINK:
                break
            counts = index.links[side, MONEY] or index.links[side, PARTY] == party
            if not (counts or index.links[side, LENT]):
                continue
            first, end = activity_span(index, entity, side, time, row)
            for position in range(max(first, end - NEWEST), end):
                fetch_links(index, row_at(index.by_entity, position))
            for position in range(end - 1, max(first, end - NEWEST) - 1, -1):
                other = row_at(index.by_entity, position)
                if time - index.by_entity.entries[position, TIME] >= MEMORY or visited == MOST_TRANSACTIONS:
                    break
                if counts:
                    members, visited = _visit(index, other, members, visited, scratch)
                else:
                    members, visited = _pass_through(index, row, other, side, members, visited, scratch)
    return members, visited


@kernel
def _find(index: Index, row: int, scratch: Scratch) -> tuple[int, int]:
    return _explore(index, row, scratch)


def cluster_of(index: Index, row: int) -> tuple[Ints, Ints, Ints]:
    """The entities that the features count, a link of each, and the rows."""
    scratch = Scratch.allocate(0)
    members, visited = _find(index, row, scratch)
    return scratch.members[:members], scratch.tallies[:members], scratch.visited[:visited]


@helper
def read_cluster(index: Index, row: int, scratch: Scratch, out: Vector) -> None:
    time, party = index.rows[row, TIME], party_on(index, row)
    members, visited = _explore(index, row, scratch)
    for at in range(members):
        if index.links[scratch.tallies[at], SIBLINGS] == index.links[party, SIBLINGS]:
            fetch_lists(index, scratch.members[at])
    for at in range(visited):
        fetch_facts(index, scratch.visited[at])
    parties = 0
    for at in range(members):
        entity, link = scratch.members[at], scratch.tallies[at]
        is_party = index.links[link, SIBLINGS] == index.links[party, SIBLINGS]
        if is_party and entity != entity_on(index, row, party):
            summarise(index, row, entity, link, parties, scratch, out[_SUMMARY_START:])
            parties += 1
    finish_summary(parties, out[_SUMMARY_START:])

    day = week = frauds = labelled = bad_outcomes = outcomes = sizes = ages = 0
    since_fraud = MEMORY
    for at in range(visited):
        other = scratch.visited[at]
        age = time - index.rows[other, TIME]
        day += age < DAY
        week += age < 7 * DAY
        sizes += index.rows[other, SIZE]
        ages += age
        label, outcome = state(index, other, LABEL, time), outcome_state(index, other, time)
        labelled += label >= GOOD
        outcomes += outcome >= GOOD
        bad_outcomes += outcome == BAD
        if label == BAD:
            frauds += 1
            since_fraud = min(since_fraud, age)
    out[_CLUSTER.members], out[_CLUSTER.parties], out[_CLUSTER.transactions] = members, parties, visited
    out[_CLUSTER.count_1d], out[_CLUSTER.count_7d] = day, week
    out[_CLUSTER.per_party] = visited / (parties + 1)
    out[_CLUSTER.frauds], out[_CLUSTER.fraud_rate] = frauds, frauds / (labelled + 1)
    out[_CLUSTER.since_fraud] = since_fraud / DAY
    out[_CLUSTER.bad_outcomes], out[_CLUSTER.bad_outcome_rate] = bad_outcomes, bad_outcomes / (outcomes + 1)
    if visited:
        out[_CLUSTER.mean_size], out[_CLUSTER.mean_age] = sizes / visited / SIZE_UNIT, ages / visited / DAY
