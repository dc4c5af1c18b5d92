"""Adds updates to profiles, and the full-text index, which it fills with the profiles that are stored."""

from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from graphml.search_words import indexed_profile

PROFILES_AT_ONCE = 5000

_WORDS = "{0}.value || ' ' || {0}.profile || ' ' || {0}.casework"
_ADD = f"INSERT INTO scoring_wordindex (rowid, words) VALUES (new.entity_id, {_WORDS.format('new')});"
_DROP = (
    "INSERT INTO scoring_wordindex (scoring_wordindex, rowid, words) "
    f"VALUES ('delete', old.entity_id, {_WORDS.format('old')});"
)
_INDEX = {
    "sqlite": [
        "CREATE VIRTUAL TABLE scoring_wordindex USING "
        """fts5(words, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_'")""",
        f"CREATE TRIGGER words_added AFTER INSERT ON scoring_entitywords BEGIN {_ADD} END",
        f"CREATE TRIGGER words_changed AFTER UPDATE ON scoring_entitywords BEGIN {_DROP} {_ADD} END",
        f"CREATE TRIGGER words_deleted AFTER DELETE ON scoring_entitywords BEGIN {_DROP} END",
    ],
    # Every search reads the whole list of pending entries, so it is kept short.
    "postgresql": [
        "CREATE INDEX scoring_wordindex ON scoring_entitywords USING gin "
        "(array_to_tsvector(array_remove(string_to_array(value || ' ' || profile || ' ' || casework, ' '), ''))) "
        "WITH (gin_pending_list_limit = 512)"
    ],
}


def create_index(apps: Any, schema_editor: Any) -> None:
    for statement in _INDEX[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def index_stored_profiles(apps: Any, schema_editor: Any) -> None:
    details, words, last = apps.get_model("scoring", "EntityDetails"), apps.get_model("scoring", "EntityWords"), 0
    stored = details.objects.order_by("pk").values_list("pk", "values")
    while rows := list(stored.filter(pk__gt=last)[:PROFILES_AT_ONCE]):
        texts = {pk: {field: text for field, (_, text) in values.items()} for pk, values in rows}
        words.objects.bulk_create(
            words(entity_id=pk, value="", profile=indexed_profile(each), casework="") for pk, each in texts.items()
        )
        last = rows[-1][0]


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0013_pulls"),
    ]

    operations = [
        migrations.CreateModel(
            name="EntityWords",
            fields=[
                (
                    "entity",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="scoring.entity",
                    ),
                ),
                ("value", models.TextField(db_default="")),
                ("profile", models.TextField(db_default="")),
                ("casework", models.TextField(db_default="")),
            ],
        ),
        migrations.CreateModel(
            name="ProfileFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=32, unique=True)),
                ("first_imported_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="WordCursor",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("last_entity", models.BigIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="entitydetails",
            name="updates",
            field=models.JSONField(db_default={}),
        ),
        migrations.AlterField(
            model_name="import",
            name="kind",
            field=models.CharField(
                choices=[("transactions", "Transactions"), ("labels", "Labels"), ("profiles", "Profiles")],
                max_length=20,
            ),
        ),
        migrations.RunPython(create_index),
        migrations.RunPython(index_stored_profiles),
    ]
