"""The timeline of a case or an alert, from the audit log. Only their own entries are read, never a report's."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet

from accounts.models import AuditEntry
from graphml.humanize import count, listed
from investigations.models import Case, Note

# `on` is the entry's target, and the other names are its details.
WORDS = {
    "alert.brought_in": "brought an alert of {source} into {on}",
    "case.opened": "opened {on} from alert {alert}",
    "case.alert_added": "added alert {alert}",
    "case.alert_removed": "removed alert {alert}",
    "case.note_added": "wrote a note",
    "case.file_attached": "attached {name}",
    "case.snapshot_saved": "saved a snapshot of the graph",
    "case.merged": "merged {on} into case {into}",
    "alert.taken": "took {on}",
    "alert.assigned": "assigned {on} to {to}",
    "alert.amended": "found that the money in {on} had changed",
    "alert.decided": "decided {on} as {verdict}",
    "alert.decision_undone": "undid the verdict of {verdict} on {on}",
    "alert.blocks_kept": "undid the verdict on alert {undone_alert}, and its blocks that {on} needs stay",
    "alert.merged": "merged {on} into alert {into}",
    "alert.withdrawn": "withdrew {on}",
}


@dataclass(frozen=True)
class TimelineEvent:
    at: datetime
    actor: str  # blank for the system
    action: str
    summary: str
    text: str  # what the person typed


def alert_entries(ids: Iterable[int]) -> QuerySet[AuditEntry]:
    return AuditEntry.objects.filter(_about("alert", ids))


def case_entries(case: Case) -> QuerySet[AuditEntry]:
    """Newest first, with those of the cases merged into it and of its alerts."""
    cases = [case.pk, *case.absorbed.values_list("pk", flat=True)]
    return AuditEntry.objects.filter(_about("case", cases) | _about("alert", case.alerts.values_list("pk", flat=True)))


def timeline_events(entries: Iterable[AuditEntry]) -> list[TimelineEvent]:
    found = list(entries)
    notes = Note.objects.in_bulk([entry.details["note"] for entry in found if entry.action == "case.note_added"])

    def text(entry: AuditEntry) -> str:
        if entry.action == "case.note_added":
            return notes[entry.details["note"]].text
        return str(entry.details.get("reason") or entry.details.get("note") or "")

    return [TimelineEvent(entry.at, entry.actor_name, entry.action, _summary(entry), text(entry)) for entry in found]


def _about(kind: str, ids: Iterable[int]) -> Q:
    return Q(target_type=f"investigations.{kind}", target_id__in=list(map(str, ids)), action__startswith=f"{kind}.")


def _summary(entry: AuditEntry) -> str:
    details = entry.details
    kind, _, verb = entry.action.partition(".")
    on = f"{kind} {entry.target_id}"
    if entry.action == "case.edited":
        changes = (f"the {name} from “{old}” to “{new}”" for name, (old, new) in details["changes"].items())
        return f"changed {listed(changes)}"
    if entry.action == "alert.entities_blocked":
        return f"blocked {count(details['entities'], 'entity')} of {on}"
    if entry.action == "alert.split_up":
        return f"split up {on}, whose transactions went to {count(len(details['into']), 'other alert')}"
    if entry.action in WORDS:
        return WORDS[entry.action].format(**details | {"on": on})
    return f"{verb.replace('_', ' ')} {on}"
