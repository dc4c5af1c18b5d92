"""Alerts on the transactions of listed entities: all on the watch list, and the blocked ones that ask for it."""

from collections import defaultdict

from django.db.models import Q, QuerySet

from investigations.alert_generation.triggers import raise_alerts
from investigations.models import Trigger
from scoring.db.bulk_sql import among
from scoring.decisions.list_matches import ListMatch, covers_of
from scoring.decisions.list_patterns import PatternIndex
from scoring.events.log import last_seq
from scoring.models import ListEntry, Transaction, WatchCursor
from scoring.sources.mappings import installation_schema

ROWS_PER_STEP = 20_000


def alerting_entries() -> QuerySet[ListEntry]:
    """Those that raise alerts, and may cover a transaction that is yet to be checked."""
    return ListEntry.objects.filter(Q(last_seq=None) | Q(last_seq__gt=_checked_to()), priority__isnull=False)


def _checked_to() -> int:
    return WatchCursor.objects.values_list("checked_to", flat=True).first() or 0


def alert_on_watched() -> None:
    """Catch up with the transactions that were stored, by the API or from files."""
    checked, last, entries = _checked_to(), last_seq(), alerting_entries()
    first = entries.order_by("after_seq").values_list("after_seq", flat=True).first()
    if first is None:
        return
    patterns = PatternIndex(entries.filter(is_pattern=True).values_list("entity", "entity__type", "entity__value"))
    for start in range(max(checked, first), last, ROWS_PER_STEP):
        stop = min(start + ROWS_PER_STEP, last)
        for entry, hits in _hits(entries, patterns, start, stop).items():
            raise_alerts(_trigger(entry, next(filter(None, hits.values()), "")), list(hits))
        WatchCursor.objects.update_or_create({"checked_to": stop}, pk=1)


def _hits(
    entries: QuerySet[ListEntry], patterns: PatternIndex, start: int, stop: int
) -> dict[ListEntry, dict[int, str]]:
    """Each entry's rows by seq, with why the row's value is another spelling of the entry's, if it is."""
    rows = list(Transaction.objects.filter(seq__gt=start, seq__lte=stop).values_list("seq", "time", "entities"))
    covers = covers_of([links for _, _, links in rows], installation_schema(), patterns)
    entities = {cover.listed for some in covers.values() for cover in some}
    on_entity, hits = defaultdict(list), defaultdict[ListEntry, dict[int, str]](dict)
    for entry in entries.filter(entity__in=among(entities)).select_related("entity").order_by("pk"):
        on_entity[entry.entity_id].append(entry)
    for seq, time, links in rows if on_entity else ():
        for entity, alike in (cover for each in links.values() for cover in covers[each]):
            for entry in on_entity.get(entity, ()):
                has_ended = entry.last_seq is not None and seq > entry.last_seq
                has_expired = entry.expires_at is not None and time >= entry.expires_at
                if seq > entry.after_seq and not (has_ended or has_expired) and (entry.spellings or not alike):
                    hits[entry].setdefault(seq, alike)
    return hits


def _trigger(entry: ListEntry, alike: str) -> Trigger:
    # The first reason is kept, so it has to hold for the spellings that come later.
    value = entry.entity.value + ", in any spelling," * entry.spellings
    match = ListMatch(entry.pk, entry.kind, entry.entity.type, value, entry.reason, entry.spellings, alike)
    return Trigger(
        key=f"list entry {entry.pk}",
        source=f"{entry.kind} list",
        type="watched party" if entry.kind == ListEntry.Kind.WATCH else "blocked party",
        reason=str(match),
        priority=entry.priority or 0,
        entity_id=None if entry.is_pattern else entry.entity_id,  # a range is no party, so its payers are
    )
