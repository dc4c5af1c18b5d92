"""Gives each stored IBAN its one spelling, and joins the entities that were spellings of one IBAN."""

import uuid
from collections import defaultdict
from contextlib import suppress
from typing import Any

from django.db import IntegrityError, migrations, transaction
from django.db.models import TextField, Value
from django.db.models.functions import Concat
from django.utils import timezone

from graphml.data.ibans import compact_iban


def compact_ibans(apps: Any, schema_editor: Any) -> None:
    entities = apps.get_model("scoring", "Entity").objects
    spellings: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for pk, entity_type, value in entities.order_by("pk").values_list("pk", "type", "value").iterator():
        compact = "|".join(compact_iban(part) or part for part in value.split("|"))
        if compact != value:
            spellings[entity_type, compact].append(pk)

    heirs = {}
    for (entity_type, compact), pks in spellings.items():
        heir = entities.filter(type=entity_type, value=compact).values_list("pk", flat=True).first()
        if heir is None:
            heir = pks.pop(0)
            entities.filter(pk=heir).update(value=compact)
        heirs.update(dict.fromkeys(pks, heir))
        # The others stay, since ids have no gaps, under names that no search for the IBAN finds.
        entities.filter(pk__in=pks).update(value=Concat(Value("former spelling "), "value", output_field=TextField()))
    if heirs:
        _keep_one_list_entry(apps, heirs)
        _move_references(apps, heirs)
        _move_links(apps, heirs)
        apps.get_model("scoring", "EventLog").objects.update(uid=uuid.uuid4())  # has snapshots and caches rebuilt


def _keep_one_list_entry(apps: Any, heirs: dict[int, int]) -> None:
    """An entity is on one list at most. Of entries that are in force, a block wins, and then the one that lasts."""
    now, joined, listed = timezone.now(), {*heirs, *heirs.values()}, set()
    entries = apps.get_model("scoring", "ListEntry").objects.filter(ended_at=None)

    def rank(entry: Any) -> tuple[Any, ...]:
        expiry = entry.expires_at or now
        return expiry >= now, entry.kind == "block", entry.expires_at is None, expiry

    for entry in sorted((entry for entry in entries if entry.entity_id in joined), key=rank, reverse=True):
        heir = heirs.get(entry.entity_id, entry.entity_id)
        if heir in listed:
            entries.filter(pk=entry.pk).update(ended_at=now)
        listed.add(heir)


def _move_references(apps: Any, heirs: dict[int, int]) -> None:
    """Labels, list entries, details and casework. What the heir may have only one of, and has, stays where it is."""
    relations = apps.get_model("scoring", "Entity")._meta.get_fields(include_hidden=True)
    for relation in (each for each in relations if each.is_relation):
        rows, column = relation.related_model.objects, relation.field.attname
        naming = rows.filter(**{f"{column}__gte": min(heirs)}).values_list("pk", column)
        for pk, entity in [(pk, entity) for pk, entity in naming.iterator() if entity in heirs]:
            with suppress(IntegrityError), transaction.atomic():
                rows.filter(pk=pk).update(**{column: heirs[entity]})


def _move_links(apps: Any, heirs: dict[int, int]) -> None:
    for name in ("Transaction", "Amendment"):
        rows = apps.get_model("scoring", name).objects
        stored = rows.values_list("pk", "entities").iterator()
        for pk, links in [(pk, links) for pk, links in stored if not heirs.keys().isdisjoint(links.values())]:
            rows.filter(pk=pk).update(entities={link: heirs.get(entity, entity) for link, entity in links.items()})


class Migration(migrations.Migration):
    dependencies = [("scoring", "0005_amendments")]

    operations = [migrations.RunPython(compact_ibans)]
