"""The tables of near links."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0014_profiles"),
    ]

    operations = [
        migrations.CreateModel(
            name="AddressSpelling",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("block", models.TextField()),
                (
                    "entity",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="scoring.entity"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["block", "id"], name="spelling_by_block")],
            },
        ),
        migrations.CreateModel(
            name="NearLink",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "entity", "kind", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("kind", models.TextField()),
                (
                    "entity",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="near_links",
                        to="scoring.entity",
                    ),
                ),
                (
                    "key",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="spellings",
                        to="scoring.entity",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["key", "entity"], name="near_link_by_key")],
            },
        ),
    ]
