"""Marks stored ranges and domains, finds whom stored allow entries hold for, and limits the live model's amounts."""

from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef
from django.db.models.functions import Abs

from scoring.decisions.list_patterns import PatternIndex, parse_pattern


def mark_patterns(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("scoring", "ListEntry").objects
    for pk, entity_type, value in entries.filter(ended_at=None).values_list("pk", "entity__type", "entity__value"):
        if parse_pattern(entity_type, value):
            entries.filter(pk=pk).update(is_pattern=True)


def store_allowed_payers(apps: Any, schema_editor: Any) -> None:
    """A use counts if it was dated before the entry, and did not reach the API after it."""
    if not (entries_on := _allow_entries_by_entity(apps)):
        return
    mapping = apps.get_model("scoring", "MappingVersion").objects.latest("pk").content
    payer_links = [name for name, entity in mapping["entities"].items() if entity.get("role") == "payer"]
    pairs: set[tuple[int, int]] = set()
    for time, answered_at, links in (
        _without_fraud(apps).values_list("time", "answer__created_at", "entities").iterator()
    ):
        payers = {links[name] for name in payer_links if name in links}
        for entity in (entries_on.keys() & links.values()) - payers:
            later = [entry for entry in entries_on[entity] if max(time, answered_at or time) <= entry.added_at]
            pairs.update((entry.pk, payer) for entry in later for payer in payers)
    allowed = apps.get_model("scoring", "AllowedPayer")
    allowed.objects.bulk_create((allowed(entry_id=entry, payer_id=payer) for entry, payer in sorted(pairs)), 1000)


def limit_amounts(apps: Any, schema_editor: Any) -> None:
    """Ten times the fifth largest, as a promotion works it out."""
    for trained in apps.get_model("scoring", "TrainedModel").objects.filter(is_live=True):
        seen = _without_fraud(apps).filter(seq__lte=trained.cutoff).exclude(result="declined")
        sizes = seen.annotate(size=Abs("base_amount")).order_by("-size").values_list("size", flat=True)
        fifth = sum(sizes.filter(time__lte=trained.fit_until)[4:5]) or sum(sizes[4:5])
        trained.amount_limit = 10 * fifth or None
        trained.save(update_fields=["amount_limit"])


def _allow_entries_by_entity(apps: Any) -> dict[int, list[Any]]:
    entries = apps.get_model("scoring", "ListEntry").objects.filter(ended_at=None, kind="allow")
    by_id = {entry.entity_id: entry for entry in entries}
    found = defaultdict(list, {entity: [entry] for entity, entry in by_id.items()})
    patterns = PatternIndex(entries.filter(is_pattern=True).values_list("entity", "entity__type", "entity__value"))
    entities = apps.get_model("scoring", "Entity").objects.filter(type__in=patterns.types)
    for pk, entity_type, value in entities.values_list("pk", "type", "value").iterator():
        for pattern in patterns.covering(entity_type, value):
            found[pk].append(by_id[pattern])
    return found


def _without_fraud(apps: Any) -> Any:
    fraud = apps.get_model("scoring", "Fact").objects.filter(transaction=OuterRef("pk"), name="label", bad=True)
    return apps.get_model("scoring", "Transaction").objects.filter(~Exists(fraud), voided=False)


class Migration(migrations.Migration):
    dependencies = [("scoring", "0007_list_scope_and_amount_limit")]

    operations = [
        migrations.RunPython(mark_patterns),
        migrations.RunPython(store_allowed_payers),
        migrations.RunPython(limit_amounts),
    ]
