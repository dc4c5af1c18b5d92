import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("investigations", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Arrival",
            fields=[
                ("at", models.DateTimeField(primary_key=True, serialize=False)),
                ("rows", models.BigIntegerField()),
                ("last_seq", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="FirstUse",
            fields=[
                ("entity", models.BigAutoField(primary_key=True, serialize=False)),
                ("day", models.IntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Monitor",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("last_event", models.BigIntegerField(default=0)),
                ("last_score", models.BigIntegerField(default=0)),
                ("newest", models.DateField(null=True)),
                ("retrained_at", models.DateTimeField(null=True)),
                ("mail_error", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Options",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("retrain_on_shift", models.BooleanField(default=False)),
                ("watch_feed", models.BooleanField(default=True)),
                ("silence_hours", models.PositiveIntegerField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Shift",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("rising", models.BooleanField()),
                ("first_day", models.DateField()),
                ("last_day", models.DateField(db_index=True)),
                ("days", models.JSONField(default=dict)),
                ("told", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Day",
            fields=[
                ("day", models.DateField(primary_key=True, serialize=False)),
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
            options={
                "indexes": [
                    models.Index(condition=models.Q(("changes__gt", 0)), fields=["day"], name="day_to_measure"),
                    models.Index(condition=models.Q(("judged", False)), fields=["day"], name="day_to_judge"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("key", models.TextField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("shift", "Shift"),
                            ("feed", "Feed"),
                            ("job", "Job"),
                            ("report", "Report"),
                            ("deadline", "Deadline"),
                        ],
                        max_length=16,
                    ),
                ),
                ("title", models.TextField()),
                ("text", models.TextField(blank=True)),
                ("link", models.TextField(blank=True)),
                ("needs", models.CharField(max_length=40)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("read_at", models.DateTimeField(null=True)),
                ("mail_at", models.DateTimeField(null=True)),
                (
                    "report",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="investigations.report",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at", "key"],
                "indexes": [
                    models.Index(fields=["user", "read_at"], name="notice_by_user"),
                    models.Index(
                        condition=models.Q(("mail_at__isnull", False)), fields=["mail_at"], name="notice_to_mail"
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("key", "user"), name="one_notice_per_event")],
            },
        ),
    ]
