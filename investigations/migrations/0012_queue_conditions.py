"""Writes each queue's patterns, bounds and values as one condition."""

from contextlib import suppress
from typing import Any

import polars as pl
from django.conf import settings
from django.db import migrations, models

from graphml.data.entities import read_entities
from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.expressions.columns import Column, Columns, Kind
from investigations.queues.simple_conditions import SimpleConditions

FIELDS = ("patterns", "min_amount", "max_amount", "min_score", "max_score", "column", "values")
OF_ALERTS = ("pattern", "at_stake", "risk", "expected_loss", "size")


def write_conditions(apps: Any, schema_editor: Any) -> None:
    version = apps.get_model("scoring", "MappingVersion").objects.order_by("pk").last()
    mapping = Mapping.model_validate(version.content) if version else None
    of_alerts = tuple(Column(name, Kind.NUMBER, "alert") for name in OF_ALERTS)
    columns = Columns(mapping, version.feature_columns if version else [], of_alerts)
    for queue in apps.get_model("investigations", "Queue").objects.all():
        simple = SimpleConditions(**{name: getattr(queue, name) for name in FIELDS})
        origin, _, link = queue.column.partition(":")
        if origin == "entity" and mapping and link in mapping.entities:
            simple.values = list(dict.fromkeys(_as_stored(value, link, mapping) for value in queue.values))
        queue.when = simple.text(columns)
        queue.save(update_fields=["when"])


def _as_stored(value: str, link: str, mapping: Mapping) -> str:
    """Some queues hold their values as they were typed."""
    with suppress(InputError):
        key = str(settings.CARD_KEY).encode()
        return read_entities([pl.Series([value])], mapping.entities[link].type, mapping.phone_country, key)[0] or value
    return value


class Migration(migrations.Migration):
    dependencies = [("investigations", "0011_worded_paragraphs"), ("scoring", "0008_scope_stored_entries")]

    operations = [
        migrations.AddField("queue", "when", models.TextField(blank=True)),
        migrations.RunPython(write_conditions),
        *(migrations.RemoveField("queue", name) for name in FIELDS),
    ]
