"""Finding entries in the audit log, and exporting them. Nothing here counts the log or runs Python on every entry."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from functools import cache

from django.apps import apps
from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import AuditEntry, User
from accounts.roles import Permission, require

EXPORTED_AT_ONCE = 5_000
_SHORTER = {"trained model": "model", "mapping version": "mapping", "api key": "API key"}
# From each action to the next in the index. DISTINCT would read every entry.
_ACTIONS = """
WITH RECURSIVE found (name) AS (
    SELECT min(e.action) FROM accounts_auditentry e
    UNION ALL
    SELECT (SELECT min(e.action) FROM accounts_auditentry e WHERE e.action > name) FROM found WHERE name IS NOT NULL
)
SELECT name FROM found WHERE name IS NOT NULL
"""


def kind_of(target_type: str) -> str:
    """What people call an entry's target, such as "filing institution"."""
    return _kinds().get(target_type, target_type.rpartition(".")[2])


def actions_seen_by(user: User) -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(_ACTIONS)
        actions = [action for (action,) in cursor.fetchall()]
    return [each for each in actions if user.may(Permission.SEE_ALL_REPORTS) or not each.startswith(audit.OF_REPORTS)]


def search(
    user: User,
    text: str = "",
    action: str = "",
    actor: str = "",
    since: date | None = None,
    until: date | None = None,
    spellings: Iterable[str] = (),
) -> QuerySet[AuditEntry]:
    """Days are those of the current time zone, and both ends count. `spellings` are whole details that `text` means."""
    wanted = {
        "action": action,
        "actor_name__iexact": actor,
        "at__gte": since and _moment(since, time.min),
        "at__lte": until and _moment(until, time.max),
    }
    entries = audit.visible_to(user).filter(**{lookup: value for lookup, value in wanted.items() if value})
    spelt = Q(*(Q(details_json__contains=json.dumps(each)) for each in spellings), _connector=Q.OR)
    return entries.filter(_about(text) | _mentioning(text, user) | spelt) if text else entries


def export_entries(user: User, entries: QuerySet[AuditEntry]) -> tuple[list[str], Iterator[list[object]]]:
    """A header, and rows that are read as they are needed, newest first.

    The entry for the export names no filter, and only those who see every entry get numbers: either could tell an
    admin of a report.
    """
    require(user, Permission.READ_AUDIT_LOG)
    own_number = audit.record(user, "audit_log.exported").number
    is_whole, zone = user.may(Permission.SEE_ALL_REPORTS), timezone.get_current_timezone()
    columns = entries.values_list(
        "number", "hash", "at", "actor_name", "action", "target_type", "target_id", "details_json"
    )

    def rows(before: int) -> Iterator[list[object]]:
        while chunk := list(columns.filter(number__lt=before)[:EXPORTED_AT_ONCE]):
            for number, digest, at, actor, action, target_type, target_id, details in chunk:
                row: list[object] = [at.astimezone(zone), actor, action, kind_of(target_type), target_id, details]
                yield [*row, number, digest] if is_whole else row
            before = chunk[-1][0]

    header = ["time", "user", "action", "on", "id", "details"]
    return [*header, "number", "hash"] if is_whole else header, rows(own_number)


@cache
def _kinds() -> dict[str, str]:
    names = {model._meta.label_lower: str(model._meta.verbose_name) for model in apps.get_models()}
    return {label: _SHORTER.get(name, name) for label, name in names.items()}


def _moment(day: date, at: time) -> datetime:
    """Kept off the calendar's ends, past which a change of time zone would overflow."""
    return datetime.combine(min(max(day, date(2, 1, 1)), date(9998, 1, 1)), at, timezone.get_current_timezone())


def _about(text: str) -> Q:
    """For "case 12": the entries on it, and those that name it in their details."""
    if not (named := re.fullmatch(r"(.+?) #?([0-9]+)", text.lower())):
        return Q()
    kind, number = named.groups()
    types = [label for label, name in _kinds().items() if name.lower() == kind]
    about = Q(target_type__in=types, target_id=number)
    for end in ",}":
        about |= Q(details_json__contains=f'"{kind}": {number}{end}')
    return about


def _mentioning(text: str, user: User) -> Q:
    def as_words(action: str) -> str:
        return " ".join(re.split(r"[._\s]+", action.lower()))

    return (
        Q(details_json__icontains=json.dumps(text)[1:-1])
        | Q(action__in=[action for action in actions_seen_by(user) if as_words(text) in as_words(action)])
        | Q(actor_name__icontains=text)
        | Q(target_id=text)
    )
