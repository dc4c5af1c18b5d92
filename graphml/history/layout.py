"""The `Index` arrays that kernels see of the history, and the smallest reads, which all others build on.

A read looks from a *moment* (time, row): it sees transactions that sort before that pair, and facts known by the time.
Times are microseconds since 1970. A *row* is a transaction's place in the log's transactions.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.clock import DAY
from graphml.history.events import ENTITY_LABEL, FIRST_OUTCOME, GOOD, LABEL, NO_ENTITY, UNKNOWN, Ints
from graphml.history.jit import helper, inlined
from graphml.history.ledger import (
    AMOUNTS,
    BAD_COUNT,
    BLOCK,
    LENGTH,
    TIME,
    Lists,
    Sums,
    end_before,
    first_after,
    first_of,
    row_at,
    summed_to,
    sums,
    value_at,
)
from graphml.history.schema import Schema

Vector = NDArray[np.float32]

# Columns of `Index.rows`, after TIME. MARKS packs 16 bits for an attempt, which is a declined row, 16 for the
# source and 32 for the kind.
# Size is the signed logarithm of the amount, on which usual amounts are measured.
DAY_START, MARKS, AMOUNT, SIZE = range(1, 5)
_MARKS = np.dtype([("attempt", "i2"), ("source", "i2"), ("kind", "i4")][:: 1 if np.little_endian else -1])
AMOUNT_UNIT = 10_000  # AMOUNT for one unit of the base currency
SIZE_UNIT = 10_000  # SIZE for a logarithm of 1

# An entity has three lists for each link of its type. The two lists of facts are in the order of becoming known.
# In the list of activity, every transaction counts as good, and an attempt as bad too.
ACTIVITY, LABELS, OUTCOMES = range(3)
KINDS = 3

# Columns of `Index.links`. Links of one type are that type's sides; SIBLINGS onward lists them, padded with NO_LINK.
# PARTY is the party link of the link's source, MONEY whether that moves money, and LENT whether its events lend it.
# KEY is the near link whose key has all the rows of an identifier's value, and those of its other spellings.
SIDE, PARTNER, TIES, PARTY, MONEY, LENT, KEY, SIBLINGS = range(8)
NO_LINK = NO_ROW = -1

# Columns of `Index.by_source`. WAIT is `legitimate_after` in microseconds, or NEVER.
PARTY_LINK, WAIT = range(2)
NEVER = -1

HUB_WINDOW = 30 * DAY
HUB_TRANSACTIONS = 200


class Past(NamedTuple):
    """Where an entity's earlier transactions and known labels on one link lie, and what the labels add up to."""

    first: int
    end: int
    labels_first: int
    labels_end: int
    labels: Sums


class Index(NamedTuple):
    """A history's arrays, in the form that kernels take. They may have spare rows at the end."""

    rows: Ints  # [rows, 5], in log order
    entities: NDArray[np.int32]  # [rows, links]
    by_entity: Lists  # by entity, side and kind: see `list_key`
    facts: Lists  # by target and channel. An entry's row is the fact's place in the log, and its bad count the value
    links: Ints  # [links, SIBLINGS + sides]
    by_source: Ints  # [sources, 2]
    outcomes: int  # how many the schema has


def marks_of(rows: Ints) -> NDArray[np.void]:
    """A view of the MARKS of `Index.rows`, with the fields `attempt`, `source` and `kind`."""
    return rows[:, MARKS].view(_MARKS)


def party_link(schema: Schema, source: str | None = None) -> int:
    """The link that says who acts on a source's rows: the payer, where there is one. None is the schema's first source.

    For a source with no links it is 0, on which that source's rows are blank.
    """
    own = [link for link in schema.link_numbers(schema.source(source).name) if not schema.links[link].near]
    return min(own, key=lambda link: ("payer", "identifier", "payee").index(schema.links[link].role), default=0)


def sides_of(schema: Schema, link: int) -> list[int]:
    return [other for other, sibling in enumerate(schema.links) if sibling.type == schema.links[link].type]


@cache
def link_table(schema: Schema) -> Ints:
    count = len(schema.links)
    sides = max((len(sides_of(schema, link)) for link in range(count)), default=1)
    table = np.full((count, SIBLINGS + sides), NO_LINK, np.int64)
    for link, definition in enumerate(schema.links):
        party, own = party_link(schema, definition.source), schema.link_numbers(definition.source)
        others = sorted(
            set(own) - {party, *schema.near_links}, key=lambda other: (schema.links[other].role != "payee", other)
        )
        siblings = sides_of(schema, link)
        table[link, SIDE] = siblings.index(link)
        table[link, PARTNER] = party if link != party else next(iter(others), NO_LINK)
        # Paying the same shop ties nobody together; a payment between two parties does.
        table[link, TIES] = definition.role != "payee" or party in siblings
        table[link, PARTY], table[link, MONEY] = party, schema.source(definition.source).moves_money
        is_parties_own = link != party and (definition.role, definition.of) == ("identifier", "payer")
        table[link, LENT] = is_parties_own and not table[link, MONEY] and len(schema.sources) > 1
        table[link, SIBLINGS : SIBLINGS + len(siblings)] = siblings
    for near, written in schema.near_links.items():
        if schema.links[near].is_hint:
            table[near, TIES] = False
        elif written != table[written, PARTY]:
            table[written, KEY] = near
    return table


def source_table(schema: Schema) -> Ints:
    waits = [NEVER if each.legitimate_after is None else max(each.legitimate_after, 1) for each in schema.sources]
    return np.column_stack(([party_link(schema, each.name) for each in schema.sources], waits))


def borrowed_links(schema: Schema, source: str | None = None) -> list[int]:
    """The links that a source's rows borrow: the identifiers on other sources' events by the same type of party."""
    own, table = schema.link_numbers(schema.source(source).name), link_table(schema)
    parties = sides_of(schema, party_link(schema, source)) if own else []
    return [
        link for link in range(len(table)) if link not in own and table[link, LENT] and table[link, PARTY] in parties
    ]


@inlined
def source_on(index: Index, row: int) -> int:
    """A row of NO_SOURCE has no links, and passes for one of the last source."""
    return min(int(index.rows[row, MARKS] >> 16 & 0xFFFF), len(index.by_source) - 1)


@inlined
def is_attempt(index: Index, row: int) -> int:
    return int(index.rows[row, MARKS] & 1)


@inlined
def kind_on(index: Index, row: int) -> int:
    return int(index.rows[row, MARKS] >> 32)


@inlined
def party_on(index: Index, row: int) -> int:
    """The link that says who acts on a row."""
    return int(index.by_source[source_on(index, row), PARTY_LINK])


@inlined
def side_count(index: Index) -> int:
    return int(index.links.shape[1] - SIBLINGS)


@inlined
def list_key(index: Index, entity: int, link: int, kind: int) -> int:
    return int((entity * side_count(index) + index.links[link, SIDE]) * KINDS + kind)


@inlined
def fact_key(index: Index, target: int, channel: int) -> int:
    return target * (FIRST_OUTCOME + index.outcomes - ENTITY_LABEL) + channel - ENTITY_LABEL


@inlined
def entity_on(index: Index, row: int, link: int) -> int:
    return np.int64(index.entities[row, link])  # type: ignore[return-value]


@inlined
def partner_on(index: Index, row: int, link: int) -> int:
    """The other party to a row: its payer, or for the payer its payee."""
    partner = index.links[link, PARTNER]
    return NO_ENTITY if partner == NO_LINK else entity_on(index, row, partner)


@inlined
def activity_span(index: Index, entity: int, link: int, time: int, row: int) -> tuple[int, int]:
    """Where the entity's earlier transactions on this link lie."""
    key = list_key(index, entity, link, ACTIVITY)
    return first_of(index.by_entity, key), end_before(index.by_entity, key, time, row)


@inlined
def known_span(index: Index, entity: int, link: int, kind: int, time: int) -> tuple[int, int]:
    """Where the labels or outcomes lie that are known of the entity's transactions on this link."""
    key = list_key(index, entity, link, kind)
    return first_of(index.by_entity, key), end_before(index.by_entity, key, time + 1, 0)


@inlined
def past_of(index: Index, entity: int, link: int, row: int) -> Past:
    first, end = activity_span(index, entity, link, index.rows[row, TIME], row)
    labels_first, labels_end = known_span(index, entity, link, LABELS, index.rows[row, TIME])
    return Past(first, end, labels_first, labels_end, sums(index.by_entity, labels_first, labels_end))


@inlined
def _amount_before(index: Index, first: int, end: int) -> int:
    start = summed_to(first, end)
    amount = index.by_entity.totals[start // BLOCK - 1, AMOUNTS] if start > first else 0
    for position in range(start, end):
        amount += index.rows[row_at(index.by_entity, position), AMOUNT]
    return int(amount)


@helper
def amount_from(index: Index, first: int, start: int, end: int) -> int:
    """The total AMOUNT of the transactions from `start` to `end`, in the list that starts at `first`."""
    if end - start <= BLOCK:
        return _amount_before(index, start, end)
    return _amount_before(index, first, end) - _amount_before(index, first, start)


@inlined
def latest_fact(index: Index, target: int, channel: int, time: int) -> int:
    """The value of the latest fact known by `time`."""
    key = fact_key(index, target, channel)
    first, end = first_of(index.facts, key), end_before(index.facts, key, time + 1, 0)
    return UNKNOWN if end == first else value_at(index.facts, end - 1, BAD_COUNT)


@inlined
def matures_at(index: Index, row: int, channel: int) -> int:
    """When a row that has no label comes to count as legitimate."""
    wait = index.by_source[source_on(index, row), WAIT] if channel == LABEL else NEVER
    return np.iinfo(np.int64).max if wait == NEVER else int(index.rows[row, TIME] + wait)


@inlined
def state(index: Index, row: int, channel: int, time: int) -> int:
    """GOOD, BAD or UNKNOWN: the latest fact, or else GOOD once the row has matured."""
    value = latest_fact(index, row, channel, time)
    return GOOD if value == UNKNOWN and time >= matures_at(index, row, channel) else value


@inlined
def outcome_state(index: Index, row: int, time: int) -> int:
    """Bad if any of the row's outcomes is known to be bad."""
    worst = UNKNOWN
    for channel in range(FIRST_OUTCOME, FIRST_OUTCOME + index.outcomes):
        worst = max(worst, latest_fact(index, row, channel, time))
    return worst


@inlined
def is_hub(index: Index, entity: int, link: int, time: int, row: int) -> bool:
    """Whether it was on more than HUB_TRANSACTIONS in the HUB_WINDOW before a moment, on all sides together."""
    ever = recent = 0
    for side in range(side_count(index)):
        ever += index.by_entity.spans[(entity * side_count(index) + side) * KINDS + ACTIVITY, LENGTH]
    if ever <= HUB_TRANSACTIONS:
        return False
    for sibling in index.links[link, SIBLINGS:]:
        if sibling != NO_LINK:
            first, end = activity_span(index, entity, sibling, time, row)
            recent += end - first_after(index.by_entity, first, end, time - HUB_WINDOW)
    return recent > HUB_TRANSACTIONS
