"""Finding entries in the audit log."""

import json
import re
from datetime import date

from django.db.models import Q, QuerySet

from accounts import audit
from accounts.models import AuditEntry, User

KINDS = {"trainedmodel": "model", "mappingversion": "mapping"}  # a target's name, where it isn't its table's


def kind_of(entry: AuditEntry) -> str:
    table = entry.target_type.rpartition(".")[2]
    return KINDS.get(table, table)


def search(
    user: User, text: str = "", action: str = "", actor: str = "", since: date | None = None, until: date | None = None
) -> QuerySet[AuditEntry]:
    """Days are those of the current time zone, and both ends count."""
    wanted = {"action": action, "actor_name__iexact": actor, "at__date__gte": since, "at__date__lte": until}
    entries = audit.visible_to(user).filter(**{lookup: value for lookup, value in wanted.items() if value})
    return entries.filter(_matching(text)) if text else entries


def _matching(text: str) -> Q:
    kind, _, number = text.lower().replace("#", "").partition(" ")
    if number.isdecimal():
        table = next((table for table, name in KINDS.items() if name == kind), kind)
        about = Q(target_type__endswith=f".{table}", target_id=number)
        for end in ",}":
            about |= Q(details_json__contains=f'"{kind}": {number}{end}')
        return about | _mentioning(text)
    return _mentioning(text)


def _mentioning(text: str) -> Q:
    as_stored = json.dumps(text)[1:-1]
    return (
        Q(details_json__icontains=as_stored)
        | Q(action__iregex="[._]".join(map(re.escape, text.split())))  # the page shows both as spaces
        | Q(actor_name__icontains=text)
        | Q(target_id=text)
    )
