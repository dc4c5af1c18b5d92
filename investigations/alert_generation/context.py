"""The history behind alerts' figures. It is read before the database is locked: history has a lock of its own."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.utils import timezone

from graphml.clock import to_micros
from graphml.history.borrowing import with_borrowed
from graphml.history.events import BAD, NO_ENTITY, Ints
from graphml.history.layout import HUB_TRANSACTIONS, LENT
from graphml.history.queries import HistoryQueries
from investigations.alerts.evidence_sentences import Lent
from investigations.graph.edges import parties
from investigations.graph.history_queries import history_queries
from investigations.models import Alert, AlertItem, RingMember
from scoring.db.bulk_sql import among
from scoring.events.benign import benign_ids
from scoring.events.clock import newest_time
from scoring.events.labels import casework_fraud

NEARBY = timedelta(days=30)


@dataclass(frozen=True)
class AlertContext:
    """Use counts and recent fraud by entity id. One is missing only if an alert has changed since this was read."""

    uses: dict[int, int]  # how many transactions an entity is on in all, if the alerts' share it and it isn't benign
    frauds: dict[int, list[int]]  # seqs of the recent known fraud on an alert's entity, oldest first
    borrowed: dict[int, set[Lent]]  # by seq: the identifiers that it borrows from events, if other payers do too


def read_alert_context(
    seqs: Collection[int], subjects: Collection[int] = (), rings: Collection[int] = ()
) -> AlertContext:
    """The context of alerts that these transactions are in or may join, and of those on these entities and rings."""
    with history_queries() as queries:
        cells = queries.entities(queries.rows_of(seqs))
        rings = {*rings, *RingMember.objects.filter(pk__in=among(seqs)).values_list("ring", flat=True)}
        containing = AlertItem.objects.filter(pk__in=among(seqs)).values("alert")
        alerts = open_alerts_by(pk=containing, entity=among([*np.unique(cells).tolist(), *subjects]), ring=among(rings))
        items = AlertItem.objects.filter(alert__in=among(alerts)).values_list("pk", flat=True)
        members = RingMember.objects.filter(ring__in=among(rings)).values_list("pk", flat=True)
        rows, benign = queries.rows_of([*seqs, *items, *members]), benign_ids()
        with_keys = np.maximum(queries.entities(rows), queries.history.entities[rows])
        entities, counts = np.unique(with_keys, return_counts=True)
        shared = set(entities[counts > 1].tolist()) - {NO_ENTITY} - benign
        return AlertContext(
            {entity: queries.count(entity) for entity in shared},
            _recent_frauds(queries, {*subjects, *_plain_subjects(queries, cells), *filter(None, alerts.values())}),
            _borrowed(queries, np.unique(rows), benign),
        )


def _borrowed(queries: HistoryQueries, rows: Ints, benign: Collection[int]) -> dict[int, set[Lent]]:
    index, found = queries.history.index, defaultdict(set)
    lent = [at for at, link in enumerate(queries.links) if index.links[at, LENT] and not link.near]
    if not lent:
        return {}
    cells, seqs = with_borrowed(index, rows), queries.history.seqs[rows]
    for at in lent:
        entities, counts = np.unique(cells[:, at], return_counts=True)
        for entity in set(entities[counts > 1].tolist()).difference([NO_ENTITY], benign):
            if not queries.is_hub(entity):
                holders = parties(queries, queries.rows(entity).newest(HUB_TRANSACTIONS), "payer")
                identifier = Lent(entity, queries.links[at].type, len(np.unique(holders)))
                for seq in seqs[cells[:, at] == entity].tolist():
                    found[seq].add(identifier)
    return dict(found)


def open_alerts_by(**among_these: object) -> dict[int, int | None]:
    """The matching open alerts, with entities. Asked for the state, SQLite would go through all open alerts."""
    return {
        pk: entity
        for name, ids in among_these.items()
        for pk, entity, state in Alert.objects.filter(**{f"{name}__in": ids}).values_list("pk", "entity", "state")
        if state == Alert.State.OPEN
    }


def _plain_subjects(queries: HistoryQueries, cells: Ints) -> set[int]:
    """The payers, and all entities of a transaction that has none."""
    payers = cells[:, [link.role == "payer" for link in queries.links]]
    return {*payers.ravel().tolist(), *cells[(payers == NO_ENTITY).all(axis=1)].ravel().tolist()} - {NO_ENTITY}


def _recent_frauds(queries: HistoryQueries, entities: Collection[int]) -> dict[int, list[int]]:
    if (newest := newest_time()) is None:
        return {}
    history, since = queries.history, to_micros(newest - NEARBY)
    data_now, wall_now = to_micros(newest), to_micros(timezone.now())
    suspects = {}
    for entity in entities:
        rows = np.array(queries.rows(entity).between(since, None).all(), np.int64)
        is_suspect = (history.labels(rows, data_now) == BAD) | (history.labels(rows, wall_now) == BAD)
        suspects[entity] = history.seqs[rows[is_suspect]].tolist()
    frauds = casework_fraud("transaction_id", {seq for seqs in suspects.values() for seq in seqs})
    return {entity: [seq for seq in seqs if seq in frauds] for entity, seqs in suspects.items()}
