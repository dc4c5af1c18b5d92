"""Adds sources. All that is stored belongs to the first."""

from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

KEY: dict[str, Any] = {
    "db_constraint": False,
    "db_default": 1,
    "default": 1,
    "on_delete": django.db.models.deletion.DO_NOTHING,
    "related_name": "+",
    "to": "scoring.source",
}


def name_first_source(apps: Any, schema_editor: Any) -> None:
    if first := apps.get_model("scoring", "MappingVersion").objects.order_by("pk").first():
        apps.get_model("scoring", "Source").objects.create(id=1, name="transactions", created_at=first.created_at)


class Migration(migrations.Migration):
    dependencies = [("scoring", "0010_watch_and_named_lists")]

    operations = [
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.SmallIntegerField(primary_key=True, serialize=False)),
                ("name", models.TextField(unique=True)),
                ("moves_money", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={"ordering": ["id"]},
        ),
        migrations.RemoveConstraint("shadow", "one_shadow"),
        migrations.RemoveConstraint("trainedmodel", "one_live_model"),
        migrations.RemoveConstraint("transaction", "one_row_per_id"),
        *(
            migrations.AddField(model, "source", models.ForeignKey(db_index=False, **KEY))
            for model in ("import", "mappingversion", "shadow", "trainedmodel")
        ),
        *(
            migrations.AddField(model, "source", models.OneToOneField(**KEY))
            for model in ("scoringcursor", "thresholds", "trainingschedule")
        ),
        # For SQLite, Django would copy the whole table.
        migrations.RunSQL(
            "ALTER TABLE scoring_transaction ADD COLUMN source_id smallint DEFAULT 1 NOT NULL",
            "ALTER TABLE scoring_transaction DROP COLUMN source_id",
            state_operations=[migrations.AddField("transaction", "source", models.ForeignKey(db_index=False, **KEY))],
        ),
        migrations.AddIndex(
            "transaction",
            models.Index(
                condition=models.Q(("source__gt", 1), ("voided", False)),
                fields=["source", "time"],
                name="further_source_by_time",
            ),
        ),
        migrations.AddConstraint(
            "shadow", models.UniqueConstraint(condition=models.Q(is_on=True), fields=("source",), name="one_shadow")
        ),
        migrations.AddConstraint(
            "trainedmodel",
            models.UniqueConstraint(condition=models.Q(is_live=True), fields=("source",), name="one_live_model"),
        ),
        migrations.AddConstraint(
            "transaction",
            models.UniqueConstraint(
                condition=models.Q(voided=False), fields=("external_id", "source"), name="one_row_per_id"
            ),
        ),
        migrations.RunPython(name_first_source, migrations.RunPython.noop),
    ]
