"""The CSV export of a list of alerts."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.http import HttpResponse

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from investigations.alerts.titles import title_of
from investigations.csv_export import csv_response
from investigations.models import Alert
from investigations.queues.alert_list import AlertList, top_reason, with_explanations
from investigations.queues.alert_rows import PATTERNS
from investigations.queues.below_the_line import draw_samples
from investigations.queues.next_alert import todays_work
from scoring.db.bulk_sql import in_chunks
from scoring.priorities import PRIORITY_WORDS

MOST_ROWS = 200_000
HEADER = (
    *("alert", "title", "queue", "state", "risk", "at_stake", "expected_loss", "pattern", "size", "top_reason"),
    *("created_at", "due_at", "holder", "within_budget", "sampled", "verdict", "decided_at"),
    *("priority", "source", "type"),
)
_READ = (
    *("id", "entity__type", "entity__value", "day", "ring", "queue__name", "state", "risk", "at_stake"),
    *("expected_loss", "pattern", "size", "opened_for", "explained", "summary", "created_at", "due_at"),
    *("holder__username", "sampled", "verdict", "decided_at"),
    *("priority", "trigger__source", "trigger__type", "trigger__reason", "event_count"),
)


def export_alerts(actor: User, filters: Mapping[str, Any]) -> HttpResponse:
    require(actor, Permission.READ_CASEWORK)
    listing = AlertList(actor, filters, draw_samples())
    if len(listing) > MOST_ROWS:
        raise InputError(f"The list has {len(listing):,} alerts, and an export holds {MOST_ROWS:,}. Add a filter.")
    audit.record(actor, "alerts.exported", None, alerts=len(listing), filters=dict(filters))
    return csv_response("alerts.csv", HEADER, _rows(listing))


def _rows(listing: AlertList) -> Iterator[list[object]]:
    """From plain values, since making the models would take most of the time."""
    ids, work = listing.ids(0, len(listing)), set(todays_work(listing.budgets))
    for some in in_chunks(ids):
        found = {row.id: row for row in with_explanations(some).values_list(*_READ, named=True)}
        yield from (_cells(found[pk], pk in work) for pk in some)


def _cells(alert: Any, in_budget: bool) -> list[object]:
    burst = alert.trigger__type if alert.pattern == Alert.Kind.BURST else ""
    title = title_of(alert.entity__type, alert.entity__value, alert.day, alert.ring, burst)
    has_money = not 0 < alert.size == alert.event_count
    return [
        *(alert.id, title, alert.queue__name),
        *(alert.state, round(alert.risk, 4)),
        *(round(amount, 2) if has_money else None for amount in (alert.at_stake, alert.expected_loss)),
        *(PATTERNS.get(alert.pattern, alert.pattern), alert.size),
        *(top_reason(alert.opened_for, alert.trigger__reason or alert.explained, alert.summary), alert.created_at),
        alert.due_at if alert.state == Alert.State.OPEN else None,
        *(alert.holder__username, in_budget, alert.sampled, alert.verdict, alert.decided_at),
        *(PRIORITY_WORDS[alert.priority], alert.trigger__source, alert.trigger__type),
    ]
