"""The events without an amount that belong beside some rows: what led up to them, and what ties their parties."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from graphml.clock import DAY, HOUR
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.queries import HistoryQueries
from investigations.alerts.evidence_sentences import is_common
from investigations.graph.edges import parties
from investigations.graph.history_queries import history_queries, moves_money
from investigations.sources import current_sources
from scoring.events.benign import benign_ids

LEAD_UP, AFTERMATH = DAY, HOUR  # around each of a party's rows
MOST_IN_LEAD_UP = 10  # of one party
TIES_WITHIN = 30 * DAY  # before a party's first row
MOST_READ = 100  # of one party's events
MOST_PARTIES = 1000


class RelatedEvents(NamedTuple):
    """Their seqs."""

    lead_up: set[int]
    ties: set[int]  # on an identifier that several of the parties used

    @property
    def seqs(self) -> set[int]:
        return self.lead_up | self.ties


def related_events(seqs: Collection[int]) -> RelatedEvents:
    """Of the rows' payers and payees, without the rows themselves. It reads the history."""
    if not (seqs and current_sources().has_events):
        return RelatedEvents(set(), set())
    benign = benign_ids()
    with history_queries() as queries:
        rows = queries.not_voided(queries.rows_of(seqs)).tolist()
        lead_up, events = _events_of_parties(queries, rows)
        ties = _on_shared_identifiers(queries, [*rows, *events], benign).intersection(events)
        return RelatedEvents(
            *(set(queries.history.seqs[sorted(each)].tolist()) - set(seqs) for each in (lead_up, ties))
        )


def following_payments(seqs: Collection[int]) -> list[int]:
    """For each event among these rows, the seq of its party's next payment within a day. It reads the history."""
    if not (seqs and current_sources().has_events):
        return []
    with history_queries() as queries:
        rows = queries.not_voided(queries.rows_of(seqs))
        events = rows[~moves_money(queries, rows)][-MOST_PARTIES:]
        return list(queries.history.seqs[as_payments(queries, events)].tolist())


def as_payments(queries: HistoryQueries, rows: Ints) -> Ints:
    """The rows, with each event's place taken by its party's next payment within a day, if there is one."""
    paying = [link.name for link in queries.history.schema.money_links if link.role == "payer"]
    has_amount = moves_money(queries, rows)
    events, found = rows[~has_amount], [rows[has_amount]]
    for time, party in zip(
        queries.history.times[events].tolist(), parties(queries, events, "payer").tolist(), strict=True
    ):
        found.append(queries.rows(party, paying).between(time, time + LEAD_UP).oldest(1))
    return np.concatenate(found)


def _events_of_parties(queries: HistoryQueries, rows: list[int]) -> tuple[set[int], set[int]]:
    """Those that are close to a row of the same party or the last before it, and all that were read."""
    schema, times = queries.history.schema, queries.history.times
    acting = [link.name for link in schema.links if link.role == "payer" and link not in schema.money_links]
    ends = [place for place, link in enumerate(schema.links) if link.role != "identifier" and not link.near]
    own_times = defaultdict(list)
    for row, named in zip(rows, queries.entities(np.array(rows, np.int64), ends).tolist(), strict=True):
        for party in set(named) - {NO_ENTITY}:
            own_times[party].append(int(times[row]))
    lead_up, read = set[int](), set[int]()
    for party, own in list(own_times.items())[-MOST_PARTIES:]:
        events = queries.rows(party, acting).between(own[0] - TIES_WITHIN, own[-1] + AFTERMATH + 1).newest(MOST_READ)
        next_row = np.array(own)[np.searchsorted(own, times[events] - AFTERMATH)]
        is_near = next_row - times[events] <= LEAD_UP
        # However old it is, a row's score and ring go by the identifiers of the last event before it.
        is_near |= np.isin(np.arange(len(events)), np.searchsorted(times[events], own, side="right") - 1)
        lead_up.update(events[is_near][-MOST_IN_LEAD_UP:].tolist())
        read.update(events.tolist())
    return lead_up, read


def _on_shared_identifiers(queries: HistoryQueries, rows: list[int], benign: Collection[int]) -> set[int]:
    written = queries.history.schema.written_links
    payers, identifiers = (
        queries.entities(np.array(rows, np.int64), [queries.links.index(each) for each in written if each.role == role])
        for role in ("payer", "identifier")
    )
    users, uses = defaultdict[int, set[int]](set), defaultdict(list)
    for row, paying, used in zip(rows, payers.tolist(), identifiers.tolist(), strict=True):
        for identifier in set(used) - {NO_ENTITY}:
            users[identifier].update(set(paying) - {NO_ENTITY})
            uses[identifier].append(row)
    shared = (each for each in users if len(users[each]) > 1 and each not in benign and not queries.is_hub(each))
    own = (each for each in shared if not is_common(len(uses[each]), queries.count(each) - len(uses[each])))
    return {row for identifier in own for row in uses[identifier]}
