import uuid

import django.core.serializers.json
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import scoring.fields
import scoring.search_keys


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Transaction",
            fields=[
                ("seq", models.BigAutoField(primary_key=True, serialize=False)),
                ("external_id", models.TextField(unique=True)),
                ("time", models.DateTimeField(db_index=True)),
                ("amount", scoring.fields.MoneyField()),
                ("currency", models.TextField(null=True)),
                ("base_amount", models.FloatField()),
                ("completed", models.BooleanField(default=True)),
                ("entities", models.JSONField(default=dict)),
                ("features", models.JSONField(default=dict)),
                ("content_hash", models.CharField(max_length=32)),
            ],
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("result", models.JSONField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Entity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("type", models.TextField()),
                ("value", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="TrainedModel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=40)),
                ("metrics", models.JSONField(default=dict)),
                ("parameters", models.JSONField(default=dict)),
                ("losses", models.JSONField(default=dict)),
                ("cutoff", models.BigIntegerField(default=0)),
                ("fit_until", models.DateTimeField()),
                ("folder", models.TextField()),
                ("checksum", models.CharField(max_length=64)),
                ("origin", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("promoted_at", models.DateTimeField(null=True)),
                ("is_live", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="EventLog",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("last_seq", models.BigIntegerField(default=0)),
                ("uid", models.UUIDField(default=uuid.uuid4)),
                ("card_key_fingerprint", models.CharField(blank=True, max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Fact",
            fields=[
                ("seq", models.BigAutoField(primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("value", models.TextField()),
                ("bad", models.BooleanField(null=True)),
                ("known_at", models.DateTimeField()),
                ("source", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="FeedEvent",
            fields=[
                ("number", models.BigIntegerField(primary_key=True, serialize=False)),
                ("kind", models.CharField(max_length=40)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("data", models.JSONField(encoder=django.core.serializers.json.DjangoJSONEncoder)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(choices=[("transactions", "Transactions"), ("labels", "Labels")], max_length=20),
                ),
                ("name", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("started", "Started"),
                            ("done", "Done"),
                            ("discarded", "Discarded"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("files", models.JSONField(default=list)),
                ("secret", models.CharField(blank=True, max_length=64)),
                ("mapping", models.TextField(blank=True)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("findings", models.JSONField(default=dict)),
                ("counts", models.JSONField(default=dict)),
                ("examples", models.JSONField(default=list)),
                ("problems_file", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="ListEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("block", "Block"), ("allow", "Allow")], max_length=10)),
                ("reason", models.TextField()),
                ("expires_at", models.DateTimeField(null=True)),
                ("added_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="LossCurves",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="jobs.job",
                    ),
                ),
                ("losses", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="MappingVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content", models.JSONField()),
                ("feature_columns", models.JSONField(default=list)),
                ("loose_columns", models.JSONField(default=list)),
                ("filled", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Promotion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_rollback", models.BooleanField(default=False)),
                ("comparison", models.JSONField(null=True)),
                ("reason", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("probability", models.FloatField()),
                ("cutoff", models.BigIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ScoringCursor",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("scored_to", models.BigIntegerField(default=0)),
                ("rescore_from", models.DateTimeField(null=True)),
                ("rescored_to", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Shadow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_on", models.BooleanField(default=True)),
                ("scored_to", models.BigIntegerField()),
                ("result", models.JSONField(null=True)),
                ("judged_on", models.JSONField(null=True)),
                ("problem", models.TextField(blank=True)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="ShadowScore",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("probability", models.FloatField()),
                ("cutoff", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Thresholds",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("review_rate", models.FloatField()),
                ("block_rate", models.FloatField()),
                ("review_from", models.FloatField(null=True)),
                ("block_from", models.FloatField(null=True)),
                ("calibrated_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="TrainingSchedule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("every_days", models.PositiveSmallIntegerField()),
                ("hour", models.PositiveSmallIntegerField()),
                ("name", models.CharField(blank=True, max_length=40)),
                ("next_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.TextField()),
                ("secret", models.CharField(max_length=100)),
                ("delivered_to", models.BigIntegerField()),
                ("delivered_at", models.DateTimeField(null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("not_before", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "transaction",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="answer",
                        serialize=False,
                        to="scoring.transaction",
                    ),
                ),
                ("probability", models.FloatField(null=True)),
                (
                    "decision",
                    models.CharField(
                        choices=[("allow", "Allow"), ("review", "Review"), ("block", "Block")], max_length=10
                    ),
                ),
                ("held", models.BooleanField()),
                ("reasons", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="EntityDetails",
            fields=[
                (
                    "entity",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="details",
                        serialize=False,
                        to="scoring.entity",
                    ),
                ),
                ("values", models.JSONField()),
            ],
        ),
        migrations.AddIndex(
            model_name="entity",
            index=models.Index(scoring.search_keys.SearchKey("value"), name="entity_search_key"),
        ),
        migrations.AddConstraint(
            model_name="entity",
            constraint=models.UniqueConstraint(fields=("type", "value"), name="one_entity_per_value"),
        ),
        migrations.AddField(
            model_name="trainedmodel",
            name="job",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="trained_model", to="jobs.job"
            ),
        ),
        migrations.AddField(
            model_name="comparison",
            name="challenger",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scoring.trainedmodel"
            ),
        ),
        migrations.AddField(
            model_name="comparison",
            name="live",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scoring.trainedmodel"
            ),
        ),
        migrations.AddField(
            model_name="fact",
            name="entity",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="facts",
                to="scoring.entity",
            ),
        ),
        migrations.AddField(
            model_name="fact",
            name="transaction",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="facts", to="scoring.transaction"
            ),
        ),
        migrations.AddField(
            model_name="import",
            name="actor",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="import",
            name="job",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
            ),
        ),
        migrations.AddField(
            model_name="import",
            name="training",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
            ),
        ),
        migrations.AddField(
            model_name="listentry",
            name="added_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="listentry",
            name="entity",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="list_entries", to="scoring.entity"
            ),
        ),
        migrations.AddField(
            model_name="transaction",
            name="mapping",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scoring.mappingversion",
            ),
        ),
        migrations.AddField(
            model_name="trainedmodel",
            name="mapping",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="scoring.mappingversion"
            ),
        ),
        migrations.AddField(
            model_name="promotion",
            name="actor",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="promotion",
            name="model",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="promotions", to="scoring.trainedmodel"
            ),
        ),
        migrations.AddField(
            model_name="promotion",
            name="previous",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="scoring.trainedmodel"
            ),
        ),
        migrations.AddField(
            model_name="score",
            name="model",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="scores",
                to="scoring.trainedmodel",
            ),
        ),
        migrations.AddField(
            model_name="score",
            name="transaction",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="scores", to="scoring.transaction"
            ),
        ),
        migrations.AddField(
            model_name="shadow",
            name="model",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="shadows", to="scoring.trainedmodel"
            ),
        ),
        migrations.AddField(
            model_name="shadowscore",
            name="model",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="shadow_scores",
                to="scoring.trainedmodel",
            ),
        ),
        migrations.AddField(
            model_name="shadowscore",
            name="transaction",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="scoring.transaction"
            ),
        ),
        migrations.AddField(
            model_name="thresholds",
            name="model",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="scoring.trainedmodel"
            ),
        ),
        migrations.AddField(
            model_name="answer",
            name="model",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scoring.trainedmodel",
            ),
        ),
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                (
                    "model",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="scoring.trainedmodel",
                    ),
                ),
                ("report", models.JSONField(null=True)),
                ("problem", models.TextField(blank=True)),
                ("frauds", models.PositiveIntegerField(default=0)),
                ("budget", models.PositiveIntegerField()),
                ("cutoff", models.BigIntegerField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "live",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scoring.trainedmodel",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="comparison",
            constraint=models.UniqueConstraint(fields=("challenger", "live"), name="one_comparison_per_pair"),
        ),
        migrations.AddIndex(
            model_name="fact",
            index=models.Index(condition=models.Q(("entity__isnull", False)), fields=["entity"], name="fact_by_entity"),
        ),
        migrations.AddIndex(
            model_name="fact",
            index=models.Index(condition=models.Q(("bad", True)), fields=["known_at"], name="fact_bad_by_time"),
        ),
        migrations.AddConstraint(
            model_name="fact",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("entity__isnull", True), ("transaction__isnull", False)),
                    models.Q(("entity__isnull", False), ("transaction__isnull", True)),
                    _connector="OR",
                ),
                name="fact_has_one_target",
            ),
        ),
        migrations.AddConstraint(
            model_name="listentry",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("entity",), name="one_list_per_entity"
            ),
        ),
        migrations.AddIndex(
            model_name="transaction",
            index=models.Index(scoring.search_keys.SearchKey("external_id"), name="transaction_search_key"),
        ),
        migrations.AddConstraint(
            model_name="trainedmodel",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_live", True)), fields=("is_live",), name="one_live_model"
            ),
        ),
        migrations.AddConstraint(
            model_name="shadow",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_on", True)), fields=("is_on",), name="one_shadow"
            ),
        ),
        migrations.AddConstraint(
            model_name="shadowscore",
            constraint=models.UniqueConstraint(fields=("model", "transaction"), name="one_shadow_score"),
        ),
    ]
