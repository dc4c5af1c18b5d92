"""The transactions that a rule has hit, and the alerts that hold them."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import QuerySet

from investigations.activity import ActivityRow, to_activity_rows
from investigations.models import Alert, AlertItem
from investigations.transactions import TransactionRow, load_rows
from scoring.models import ALERTING, FRAUD, LEGITIMATE, Rule, RuleHit, RuleState
from scoring.sources.mappings import installation_schema


class HitRow(NamedTuple):
    version: int
    entry: ActivityRow
    finding: str  # known fraud, or else its verdict or label, or blank
    alert_id: int | None


def rule_hits(rule: Rule, state: str) -> QuerySet[RuleHit]:
    """Those while it was live, or in shadow. Newest first, and none that was taken back."""
    hits = RuleHit.objects.filter(period__rule=rule, period__state=state, transaction__voided=False)
    return hits.select_related("period__version").order_by("-transaction", "-pk")


def rule_alerts(rule: Rule) -> QuerySet[Alert]:
    """Those that hold a hit which called for an alert. Newest first."""
    hits = rule_hits(rule, RuleState.LIVE).filter(period__version__action__in=ALERTING)
    items = AlertItem.objects.filter(pk__in=hits.values("transaction"))
    return (
        Alert.objects.filter(pk__in=items.values("alert")).select_related("entity", "trigger", "holder").order_by("-pk")
    )


def hit_rows(hits: Iterable[RuleHit]) -> list[HitRow]:
    versions = [(hit.transaction_id, hit.period.version.number) for hit in hits]
    rows = {row.seq: row for row in load_rows(seq for seq, _ in versions)}
    entries = {entry.seq: entry for entry in to_activity_rows(list(rows.values()), installation_schema())}
    return [HitRow(number, entries[seq], _finding(rows[seq]), rows[seq].alert_id) for seq, number in versions]


def _finding(row: TransactionRow) -> str:
    return FRAUD if row.known_fraud else row.verdict or (LEGITIMATE if row.known_legitimate else "")
