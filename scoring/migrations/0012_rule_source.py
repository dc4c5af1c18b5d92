"""Gives each rule a source. Stored rules become the first source's."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0011_sources"),
    ]

    operations = [
        migrations.AddField(
            model_name="rule",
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
