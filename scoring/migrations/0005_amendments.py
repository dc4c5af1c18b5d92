"""Gives transactions a result that can change. Each late result becomes an amendment at its place in the log."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

import scoring.fields

RESULTS = [("pending", "Pending"), ("completed", "Completed"), ("declined", "Declined")]
STATES = [
    ("draft", "Draft"),
    ("started", "Started"),
    ("done", "Done"),
    ("discarded", "Discarded"),
    ("taken back", "Taken Back"),
]


def keep_results(apps: Any, schema_editor: Any) -> None:
    """A row that still awaited its result stays declined, since a decline needed no second message."""
    late_results = (
        "FROM scoring_fact f JOIN scoring_transaction t ON t.seq = f.transaction_id WHERE name = 'late result'"
    )
    kept = "amount, currency, base_amount, entities, features"
    for sql in (
        "UPDATE scoring_transaction SET result = 'declined' WHERE NOT completed",
        f"INSERT INTO scoring_amendment (seq, transaction_id, made_at, source, result, content_hash, {kept}) "
        f"SELECT f.seq, t.seq, known_at, source, 'declined', '', {kept} {late_results}",
        "UPDATE scoring_transaction SET amended = true WHERE seq IN (SELECT transaction_id FROM scoring_amendment)",
        "DELETE FROM scoring_fact WHERE name = 'late result'",
    ):
        schema_editor.execute(sql)
    if schema_editor.connection.vendor == "postgresql":  # it alters no table while checks on it are deferred
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("scoring", "0004_list_expiry_index")]

    operations = [
        migrations.CreateModel(
            name="Amendment",
            fields=[
                ("amount", scoring.fields.MoneyField()),
                ("currency", models.TextField(null=True)),
                ("base_amount", models.FloatField()),
                ("result", models.TextField(choices=RESULTS, db_default="completed")),
                ("entities", models.JSONField(default=dict)),
                ("features", models.JSONField(default=dict)),
                ("content_hash", models.CharField(max_length=32)),
                ("voided", models.BooleanField(db_default=False)),
                ("seq", models.BigAutoField(primary_key=True, serialize=False)),
                ("made_at", models.DateTimeField()),
                ("source", models.TextField()),
                (
                    "transaction",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="amendments", to="scoring.transaction"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ImportSpan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=32)),
                ("first_seq", models.BigIntegerField()),
                ("last_seq", models.BigIntegerField()),
                (
                    "record",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="spans",
                        to="scoring.import",
                    ),
                ),
            ],
        ),
        migrations.AlterField("import", "state", models.CharField(choices=STATES, default="draft", max_length=10)),
        migrations.DeleteModel("LateResult"),
        migrations.RemoveField("mappingversion", "filled"),
        # In plain SQL, since Django would copy SQLite's largest table for each of these.
        migrations.SeparateDatabaseAndState(
            database_operations=[
                migrations.RunSQL(
                    [
                        "ALTER TABLE scoring_transaction ADD COLUMN result text DEFAULT 'completed' NOT NULL",
                        "ALTER TABLE scoring_transaction ADD COLUMN voided boolean DEFAULT false NOT NULL",
                        "ALTER TABLE scoring_transaction ADD COLUMN amended boolean DEFAULT false NOT NULL",
                    ]
                )
            ],
            state_operations=[
                migrations.AddField("transaction", "result", models.TextField(choices=RESULTS, db_default="completed")),
                migrations.AddField("transaction", "voided", models.BooleanField(db_default=False)),
                migrations.AddField("transaction", "amended", models.BooleanField(db_default=False)),
            ],
        ),
        migrations.RunPython(keep_results),
        migrations.RemoveField("transaction", "completed"),
        migrations.AlterField("transaction", "external_id", models.TextField()),
        migrations.AlterField("transaction", "time", models.DateTimeField()),
        migrations.AddIndex(
            "transaction", models.Index(condition=models.Q(voided=False), fields=["time"], name="transaction_by_time")
        ),
        migrations.AddIndex(
            "transaction",
            models.Index(condition=models.Q(voided=True), fields=["external_id"], name="voided_transaction_by_id"),
        ),
        migrations.AddConstraint(
            "transaction",
            models.UniqueConstraint(condition=models.Q(voided=False), fields=("external_id",), name="one_row_per_id"),
        ),
    ]
