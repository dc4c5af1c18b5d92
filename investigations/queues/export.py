"""A list of alerts as a spreadsheet."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.http import HttpResponse

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from investigations.queues.listing import Listed, Listing
from investigations.queues.sampling import draw_samples
from investigations.spreadsheets import csv_response

MOST_ROWS = 200_000
ROWS_PER_STEP = 20_000
HEADER = (
    *("alert", "title", "queue", "state", "risk", "at_stake", "expected_loss", "pattern", "size", "top_reason"),
    *("created_at", "due_at", "holder", "within_budget", "sampled", "verdict", "decided_at"),
)


def export_alerts(actor: User, filters: Mapping[str, Any]) -> HttpResponse:
    require(actor, Permission.READ_CASEWORK)
    listing = Listing(actor, filters, draw_samples())
    if len(listing) > MOST_ROWS:
        raise InputError(f"The list has {len(listing):,} alerts, and an export holds {MOST_ROWS:,}. Add a filter.")
    audit.record(actor, "alerts.exported", None, alerts=len(listing), filters=dict(filters))
    return csv_response("alerts.csv", HEADER, map(_cells, _rows(listing)))


def _rows(listing: Listing) -> Iterator[Listed]:
    for start in range(0, len(listing), ROWS_PER_STEP):
        yield from listing[start : start + ROWS_PER_STEP]


def _cells(row: Listed) -> list[object]:
    alert = row.alert
    return [
        *(alert.pk, row.title, alert.queue, alert.state, round(alert.risk, 4), round(alert.at_stake, 2)),
        *(round(alert.expected_loss, 2), row.pattern, alert.size, row.top_reason, alert.created_at, row.deadline),
        *(alert.holder, row.in_budget, alert.sampled, alert.verdict, alert.decided_at),
    ]
