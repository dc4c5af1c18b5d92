"""The evidence sheet: what a report rests on, copied out of the case so that later changes don't reach it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from investigations.activity import Entry, Standing, alert_rows, to_entries
from investigations.models import Alert, Case, Verdict
from investigations.naming import alert_title
from investigations.rows import current_schema

REPORTED = (Standing.FRESH, Standing.KNOWN_FRAUD, Standing.FRAUD, Standing.INCONCLUSIVE)


class Review(BaseModel):
    alert: int
    title: str
    verdict: str
    reason: str
    decided_at: datetime | None


class Remark(BaseModel):
    author: str
    at: datetime
    text: str


class Evidence(BaseModel):
    format: Literal[1] = 1
    case: int
    timezone: str
    transactions: list[Entry]  # in time order
    reviews: list[Review]
    notes: list[Remark]

    def rests_on_the_same(self, other: "Evidence") -> bool:
        """New notes and new scores don't outdate a report. New transactions and verdicts do."""
        ours, theirs = ([(entry.seq, entry.standing) for entry in each.transactions] for each in (self, other))
        return ours == theirs and self.reviews == other.reviews


def case_alerts(case: Case) -> list[Alert]:
    """A merged alert is left out: the case holds the one that took its transactions."""
    alerts = case.alerts.exclude(state=Alert.State.MERGED).order_by("pk")
    return list(alerts.select_related("ring", "entity", "holder", "top_score"))


def gather_evidence(case: Case) -> Evidence:
    """Transactions found legitimate, or left out of a verdict, are not reported."""
    schema, alerts = current_schema(), case_alerts(case)
    rows = {row.seq: row for alert in alerts if alert.verdict != Verdict.LEGITIMATE for row in alert_rows(alert)}
    entries = to_entries(sorted(rows.values(), key=lambda row: (row.time, row.seq)), schema, alerts)
    return Evidence(
        case=case.pk,
        timezone=schema.timezone,
        transactions=[entry for entry in entries if entry.standing in REPORTED],
        reviews=[
            Review(alert=a.pk, title=alert_title(a), verdict=a.verdict, reason=a.reason, decided_at=a.decided_at)
            for a in alerts
        ],
        notes=[
            Remark(author=note.author.username, at=note.created_at, text=note.text)
            for note in case.notes.select_related("author").order_by("pk")
        ],
    )
