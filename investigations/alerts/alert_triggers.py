"""What raised an alert apart from scores, and the typology that this suggests."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from django.db.models import Count

from investigations.alert_generation.priority import urgency
from investigations.models import Alert, Trigger, TriggeredTransaction
from investigations.sources import counted, current_sources
from investigations.typologies import suggested_typology


class AlertTrigger(NamedTuple):
    trigger: Trigger
    by_noun: Counter[str]  # how many of the alert's transactions and events it hit

    @property
    def hits(self) -> int:
        return self.by_noun.total()

    @property
    def hits_in_words(self) -> str:
        return counted(self.by_noun)

    @property
    def rule_id(self) -> int | None:
        found = re.match(r"rule (\d+) ", self.trigger.key)
        return int(found[1]) if found else None


def triggers_of(alert: Alert) -> list[AlertTrigger]:
    """The most urgent first."""
    items = alert.items.filter(transaction__voided=False).values("pk")
    on_items = TriggeredTransaction.objects.filter(transaction__in=items).values_list("trigger", "transaction__source")
    sources, hits = current_sources(), defaultdict[int, Counter[str]](Counter)
    for pk, source, number in on_items.annotate(Count("pk")):
        hits[pk][sources[source].noun] += number
    found = {*Trigger.objects.in_bulk(hits).values(), *alert.outside_triggers.all()}
    return [AlertTrigger(trigger, hits[trigger.pk]) for trigger in sorted(found, key=urgency, reverse=True)]


def likely_typology(alert: Alert) -> str:
    """That of its most urgent trigger that has one, or else what its ring suggests, or blank."""
    found = (each.trigger.typology for each in (triggers_of(alert) if alert.trigger_id else ()))
    return next(filter(None, found), suggested_typology(alert.pattern))
