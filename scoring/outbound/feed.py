"""The feed of verdicts and list changes, which the user's systems poll or get by webhook."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Max

from accounts import audit
from scoring.models import FeedEvent


def publish(kind: str, /, **data: Any) -> None:
    """Add an event, as part of the caller's transaction. Name transactions by the user's own ids, and no report."""
    publish_all(kind, [data])


def publish_all(kind: str, events: Iterable[dict[str, Any]]) -> None:
    with audit.locked():  # so that events become visible in the order of their numbers, and a poller misses none
        numbered = enumerate(events, start=last_number() + 1)
        FeedEvent.objects.bulk_create(FeedEvent(number=number, kind=kind, data=data) for number, data in numbered)


def last_number() -> int:
    return int(FeedEvent.objects.aggregate(last=Max("number", default=0))["last"])


def as_json(event: FeedEvent) -> dict[str, Any]:
    return {"number": event.number, "kind": event.kind, "at": event.at, "data": event.data}
