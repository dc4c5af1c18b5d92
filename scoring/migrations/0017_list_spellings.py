"""Lets a list entry cover other spellings of its value. Stored entries cover none."""

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0016_fill_in_near_links"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="listentry",
            name="key",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scoring.entity",
            ),
        ),
        migrations.AddField(
            model_name="listentry",
            name="spellings",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddIndex(
            model_name="listentry",
            index=models.Index(condition=models.Q(("key__isnull", False)), fields=["key"], name="list_entry_by_key"),
        ),
    ]
