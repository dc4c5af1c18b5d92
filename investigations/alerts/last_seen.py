"""What is new in an alert since one person last looked at it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import AuditEntry, User
from accounts.roles import Permission, require
from investigations.activity import alert_seqs
from investigations.models import Alert, Look
from investigations.timeline import alert_entries
from scoring.events.labels import casework_fraud

SAME_VISIT = timedelta(minutes=15)  # within it, a reload shows the same changes again
Seen = dict[str, Any]


@dataclass(frozen=True)
class UnseenChanges:
    since: datetime
    transactions: list[int]
    known_fraud: list[int]  # among those seen before
    by_others: QuerySet[AuditEntry]

    def __bool__(self) -> bool:
        return bool(self.transactions or self.known_fraud or self.by_others)


def unseen_changes(user: User, alert: Alert) -> UnseenChanges | None:
    """None on a first look."""
    if not (look := _last_look(user, alert)):
        return None
    now = _visible(alert)
    since, seen = _baseline(look, now)
    if since is None or seen is None:
        return None
    before = set(seen["transactions"])
    return UnseenChanges(
        since=since,
        transactions=[seq for seq in now["transactions"] if seq not in before],
        known_fraud=sorted(before.intersection(now["known_fraud"]) - set(seen["known_fraud"])),
        by_others=alert_entries([alert.pk]).filter(at__gt=since, actor__isnull=False).exclude(actor=user)[:5],
    )


def record_seen(user: User, alert: Alert, revision: int) -> None:
    """Record that the user saw the alert, unless it has changed since the page was made."""
    require(user, Permission.READ_CASEWORK)
    if revision == alert.revision:
        now, look = _visible(alert), _last_look(user, alert)
        earlier_at, earlier_seen = _baseline(look, now) if look else (None, None)
        values = {"at": timezone.now(), "seen": now, "earlier_at": earlier_at, "earlier_seen": earlier_seen}
        Look.objects.update_or_create(alert=alert, user=user, defaults=values)


def _last_look(user: User, alert: Alert) -> Look | None:
    """A look at an alert that has become part of this one counts too."""
    looks = Look.objects.filter(user=user).order_by("-at")
    return looks.filter(alert=alert).first() or looks.filter(alert__merged_into=alert).first()


def _visible(alert: Alert) -> Seen:
    seqs = sorted(alert_seqs(alert))
    return {"transactions": seqs, "known_fraud": sorted(casework_fraud("transaction_id", seqs))}


def _baseline(look: Look, now: Seen) -> tuple[datetime | None, Seen | None]:
    if look.seen == now and timezone.now() - look.at < SAME_VISIT:
        return look.earlier_at, look.earlier_seen
    return look.at, look.seen
