"""Amendments that a verdict must not cover unseen. Each raises its open alert's revision, and goes on its timeline."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import F
from django.utils.text import capfirst

from accounts import audit
from graphml.humanize import count, money
from investigations.models import Alert, AlertItem
from investigations.sources import current_sources
from investigations.timeline import alert_entries
from scoring.db.bulk_sql import among
from scoring.events.amendments import CORRECTION
from scoring.events.log import last_seq
from scoring.models import Amendment, Result

AMENDED = "alert.amended"
MOST_LISTED = 5


def unrecorded_changes(alerts: Collection[Alert]) -> dict[int, list[str]]:
    """By alert, what has happened to its transactions' money that its revision doesn't count yet."""
    counted_to = {alert.pk: alert.last_event for alert in alerts if alert.is_open and alert.last_event is not None}
    if not counted_to:
        return {}
    alert_of = dict(AlertItem.objects.filter(alert__in=among(counted_to)).values_list("pk", "alert"))
    amendments = Amendment.objects.filter(transaction__in=among(alert_of)).values_list("pk", "transaction")
    unrecorded = [pk for pk, seq in amendments if pk > counted_to[alert_of[seq]]]
    by_row = defaultdict(list)
    found = Amendment.objects.filter(pk__in=among(unrecorded)).select_related("transaction")
    for amendment in sorted(found, key=lambda each: each.pk):
        by_row[amendment.transaction_id].append(amendment)
    changes = defaultdict(list)
    for seq, of_row in by_row.items():
        if change := _change(of_row):
            changes[alert_of[seq]].append(change)
    return dict(changes)


def record_changes(alerts: Collection[Alert]) -> None:
    """The caller holds `Policy.lock()`."""
    last_event, by_id = last_seq(), {alert.pk: alert for alert in alerts if alert.is_open}
    changes = unrecorded_changes(alerts)
    for pk, sentences in changes.items():
        audit.record(None, AMENDED, by_id[pk], after_revision=by_id[pk].revision, note=in_brief(sentences))
    Alert.objects.filter(pk__in=among(changes)).update(revision=F("revision") + 1)
    Alert.objects.filter(pk__in=among(by_id)).update(last_event=last_event)


def recorded_changes(alert: Alert, revision: int) -> list[str]:
    """The latest since that revision, oldest first."""
    entries = alert_entries([alert.pk]).filter(action=AMENDED)[:MOST_LISTED]
    return [entry.details["note"] for entry in entries if entry.details["after_revision"] >= revision][::-1]


def in_brief(changes: Sequence[str]) -> str:
    more = [f"{count(len(changes) - MOST_LISTED, 'other')} changed too."] if len(changes) > MOST_LISTED else []
    return " ".join([*changes[:MOST_LISTED], *more])


def _change(amendments: Sequence[Amendment]) -> str:
    """Blank if the row's money is as it was before them, as when a pending payment completes."""
    old, new = amendments[0], amendments[0].transaction
    source = current_sources()[new.source_id]
    name = f"{capfirst(source.noun)} {new.external_id}"
    if new.voided:
        how = "corrected" if any(each.source == CORRECTION for each in amendments) else "taken back"
        return "" if old.voided else f"{name} was {how}."
    if old.voided:
        return f"{name} was restored."
    sentences = []
    if (old.amount, old.currency or new.currency) != (new.amount, new.currency):
        before, after = (money(each.amount, each.currency or source.currency) for each in (old, new))
        sentences.append(f"went from {before} to {after}")
    if (old.result == Result.DECLINED) != (new.result == Result.DECLINED):
        sentences.append("was declined" if new.result == Result.DECLINED else "is no longer declined")
    return f"{name} {' and '.join(sentences)}." if sentences else ""
