"""Monitors each source by itself. What has been measured belongs to the first."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def source_key() -> tuple[str, Any]:
    options: dict[str, Any] = {"db_constraint": False, "db_index": False, "db_default": 1, "default": 1}
    return "source", models.ForeignKey("scoring.source", django.db.models.deletion.DO_NOTHING, "+", **options)


def with_new_key(name: str, fields: list[tuple[str, Any]]) -> list[Any]:
    """Copy a table to one with an id and a source, since not every database can change a primary key in place."""
    table, columns = f"monitoring_{name.lower()}", ", ".join(f'"{column}"' for column, _ in fields)
    key = "id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")
    return [
        migrations.CreateModel(f"{name}BySource", [key, source_key(), *fields]),
        migrations.RunSQL(f"INSERT INTO {table}bysource ({columns}) SELECT {columns} FROM {table}"),
        migrations.DeleteModel(name),
        migrations.RenameModel(f"{name}BySource", name),
    ]


class Migration(migrations.Migration):
    dependencies = [("monitoring", "0005_rule_notices"), ("scoring", "0011_sources")]

    operations = [
        migrations.AddField("shift", *source_key()),
        *with_new_key(
            "Day",
            [
                ("day", models.DateField()),
                ("rows", models.BigIntegerField(default=0)),
                ("grew_on", models.DateField(null=True)),
                ("late_by", models.PositiveIntegerField(default=0)),
                ("threshold", models.FloatField(null=True)),
                ("tally", models.JSONField(default=dict)),
                ("changes", models.BigIntegerField(default=0)),
                ("measured_at", models.DateTimeField(null=True)),
                ("judged", models.BooleanField(default=True)),
                ("measures", models.JSONField(default=dict)),
                ("sketches", models.JSONField(default=dict)),
            ],
        ),
        *with_new_key(
            "Arrival",
            [
                ("at", models.DateTimeField()),
                ("rows", models.BigIntegerField()),
                ("last_seq", models.BigIntegerField()),
                ("last_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddIndex(
            "day", models.Index(condition=models.Q(changes__gt=0), fields=["day"], name="day_to_measure")
        ),
        migrations.AddIndex("day", models.Index(condition=models.Q(judged=False), fields=["day"], name="day_to_judge")),
        migrations.AddConstraint("day", models.UniqueConstraint(fields=["source", "day"], name="one_day_per_source")),
        migrations.AddConstraint(
            "arrival", models.UniqueConstraint(fields=["source", "at"], name="one_arrival_per_slot")
        ),
    ]
