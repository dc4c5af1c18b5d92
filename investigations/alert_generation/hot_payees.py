"""Payees at which suspicion is concentrated, so that it makes one alert and not one for each payer."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from graphml.history.events import NO_ENTITY, UNKNOWN, Ints
from graphml.history.queries import HistoryQueries
from investigations.graph.edges import parties
from investigations.models import Alert, AlertItem
from investigations.rings.changeset import Changeset
from scoring.db.bulk_sql import among
from scoring.models import Score

SEVERAL_PAYERS = 3
# Suspicion is concentrated at a payee if this share of its transactions is suspicious, or this many times the usual.
CONCENTRATED_SHARE = 0.25
CONCENTRATED_LIFT = 10
NEWEST_AT_PAYEE = 1000  # transactions
NEWEST_SCORES = 10_000  # tell what is usual


class HotPayees(NamedTuple):
    payees: set[int]
    payments: set[int]  # seqs of those to them that are in payers' alerts so far


def find_hot_payees(queries: HistoryQueries, changeset: Changeset, ringed: Collection[int]) -> HotPayees:
    """Among the payees of the newly suspicious transactions. `ringed` has those of them that will be in a ring."""
    history = queries.history
    decided = {seq for seq, _, state in _in_alerts(changeset.suspicious) if state == Alert.State.DECIDED}
    loose = queries.rows_of(changeset.suspicious.difference(ringed, decided))
    loose = loose[history.labels(loose, changeset.now, matured_by=np.iinfo(np.int64).min) == UNKNOWN]
    if not len(loose):
        return HotPayees(set(), set())
    since = min(changeset.recent_from, int(history.times[loose[0]]))
    # Transactions whose scores a later step brings would count as unsuspicious.
    before = int(history.times[queries.rows_of(changeset.scores)[-1]]) + 1 if changeset.is_partial else None
    names = [link.name for link in queries.links if link.role == "payee"]
    paid = set(parties(queries, loose, "payee").tolist()) - {NO_ENTITY}
    trade = {payee: queries.rows(payee, names).between(None, before) for payee in paid}
    newest = {payee: rows.newest(NEWEST_AT_PAYEE) for payee, rows in trade.items()}

    def in_payers_alerts(parts: Iterable[Ints]) -> set[int]:
        seqs = history.seqs[np.concatenate([loose[:0], *parts])].tolist()
        return {seq for seq, *alert in _in_alerts(seqs) if alert == [Alert.Kind.PAYER, Alert.State.OPEN]}

    earlier = in_payers_alerts(queries.between(rows, since, None) for rows in newest.values())
    suspects = queries.by_time(np.union1d(loose, queries.rows_of(earlier.difference(ringed, changeset.affected))))
    at_payee: dict[int, list[int]] = defaultdict(list)
    payers: dict[int, set[int]] = defaultdict(set)
    sides = (parties(queries, suspects, "payer").tolist(), parties(queries, suspects, "payee").tolist())
    for time, payer, payee in zip(history.times[suspects].tolist(), *sides, strict=True):
        if payer != NO_ENTITY and payee in trade:
            at_payee[payee].append(time)
            payers[payee].add(payer)

    alerts = Alert.objects.filter(entity__in=among(trade)).values_list("entity", "kind", "state")
    hot = {payee for payee, *alert in alerts if alert == [Alert.Kind.PAYEE, Alert.State.OPEN]}
    shares = {}
    for payee, times in at_payee.items():
        if payee not in hot and len(payers[payee]) >= SEVERAL_PAYERS:
            start = max(since, min(times[0], int(history.times[newest[payee][0]])))
            shares[payee] = len(times) / len(trade[payee].between(start, None))
    hot |= {payee for payee, share in shares.items() if share >= CONCENTRATED_SHARE}
    usual = _usual_shares(queries, changeset, since, shares.keys() - hot)
    hot |= {payee for payee in usual if shares[payee] >= CONCENTRATED_LIFT * usual[payee]}
    return HotPayees(hot, in_payers_alerts(newest[payee] for payee in hot))


def _in_alerts(seqs: Collection[int]) -> list[tuple[int, str, str]]:
    return list(AlertItem.objects.filter(pk__in=among(seqs)).values_list("pk", "alert__kind", "alert__state"))


def _usual_shares(
    queries: HistoryQueries, changeset: Changeset, since: int, payees: Collection[int]
) -> dict[int, float]:
    """The suspicious share at all other payees, or a hub would be measured against itself."""
    if not payees:
        return {}
    newest = Score.objects.filter(pk__gt=changeset.last_score - NEWEST_SCORES, pk__lte=changeset.last_score)
    score_of = dict(newest.order_by("pk").values_list("transaction", "probability"))
    rows = queries.between(queries.rows_of(score_of), since, None)
    high = np.array([score_of[seq] >= changeset.threshold for seq in queries.history.seqs[rows].tolist()], np.bool_)
    every, suspicious = (Counter(parties(queries, some, "payee").tolist()) for some in (rows, rows[high]))
    return {payee: (suspicious.total() - suspicious[payee] + 1) / (len(rows) - every[payee] + 1) for payee in payees}
