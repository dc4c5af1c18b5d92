"""Gives each saved view a source. Stored views become the first source's."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("investigations", "0014_explorer"),
        ("scoring", "0012_rule_source"),
    ]

    operations = [
        migrations.AddField(
            model_name="savedview",
            name="source",
            field=models.ForeignKey(
                db_constraint=False,
                db_default=1,
                db_index=False,
                default=1,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="scoring.source",
            ),
        ),
    ]
