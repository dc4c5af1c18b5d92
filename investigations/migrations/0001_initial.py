import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("jobs", "0001_initial"),
        ("scoring", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AwaitedLabel",
            fields=[
                (
                    "fact",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="scoring.fact",
                    ),
                ),
                ("known_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Draw",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("population", models.PositiveIntegerField()),
                ("at_stake", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="FilingInstitution",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("details", models.TextField()),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("threshold", models.FloatField(default=0.25)),
            ],
        ),
        migrations.CreateModel(
            name="RingCursor",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("last_score", models.BigIntegerField(default=0)),
                ("last_event", models.BigIntegerField(default=0)),
                ("threshold", models.FloatField(null=True)),
                ("now", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("ring", "Ring"),
                            ("payer", "Payer"),
                            ("payee", "Payee"),
                            ("identifier", "Identifier"),
                            ("day", "Day"),
                        ],
                        max_length=16,
                    ),
                ),
                ("day", models.DateField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("decided", "Decided"),
                            ("merged", "Merged"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="open",
                        max_length=16,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("revision", models.PositiveIntegerField(default=0)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[("fraud", "Fraud"), ("legitimate", "Legitimate"), ("inconclusive", "Inconclusive")],
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("decided_at", models.DateTimeField(null=True)),
                ("opened_for", models.TextField(blank=True)),
                ("taken_at", models.DateTimeField(null=True)),
                ("snoozed_until", models.DateTimeField(null=True)),
                ("escalated_at", models.DateTimeField(null=True)),
                ("handover_note", models.TextField(blank=True)),
                ("sampled", models.BooleanField(default=False)),
                ("handling_seconds", models.FloatField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                ("pattern", models.CharField(blank=True, max_length=32)),
                ("risk", models.FloatField(default=0)),
                ("expected_loss", models.FloatField(default=0)),
                ("at_stake", models.FloatField(default=0)),
                ("size", models.PositiveIntegerField(default=0)),
                ("summary", models.TextField(blank=True)),
                ("known_nearby", models.JSONField(default=list)),
                (
                    "entity",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="scoring.entity"
                    ),
                ),
                (
                    "escalated_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "holder",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="absorbed",
                        to="investigations.alert",
                    ),
                ),
                (
                    "opened_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "top_score",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="scoring.score"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AlertItem",
            fields=[
                (
                    "transaction",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="alert_item",
                        serialize=False,
                        to="scoring.transaction",
                    ),
                ),
                ("raises", models.BooleanField()),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[("fraud", "Fraud"), ("legitimate", "Legitimate"), ("inconclusive", "Inconclusive")],
                        max_length=16,
                    ),
                ),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="items", to="investigations.alert"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attention",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="investigations.alert"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("title", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[("open", "Open"), ("waiting", "Waiting"), ("closed", "Closed"), ("merged", "Merged")],
                        default="open",
                        max_length=16,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("alerts", models.ManyToManyField(related_name="cases", to="investigations.alert")),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="absorbed",
                        to="investigations.case",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=255)),
                ("size", models.PositiveIntegerField()),
                ("sha256", models.CharField(max_length=64)),
                ("content", models.BinaryField()),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attachments",
                        to="investigations.case",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "verdict",
                    models.CharField(
                        choices=[("fraud", "Fraud"), ("legitimate", "Legitimate"), ("inconclusive", "Inconclusive")],
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("made_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("blocked", models.JSONField(default=list)),
                ("undone_at", models.DateTimeField(null=True)),
                ("undo_reason", models.TextField(blank=True)),
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="investigations.alert"
                    ),
                ),
                (
                    "undone_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DecidedTransaction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("covered", models.BooleanField()),
                (
                    "transaction",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="decided", to="scoring.transaction"
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="transactions",
                        to="investigations.decision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DecidedRole",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("role", models.CharField(max_length=32)),
                (
                    "entity",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="decided_roles", to="scoring.entity"
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="roles", to="investigations.decision"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.TextField()),
                ("revision", models.PositiveIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("done", "Done"), ("failed", "Failed")],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("time_out", "Time Out"),
                            ("refusal", "Refusal"),
                            ("cut_off", "Cut Off"),
                            ("ignored_schema", "Ignored Schema"),
                            ("rate_limit", "Rate Limit"),
                            ("unreachable", "Unreachable"),
                            ("rejected", "Rejected"),
                            ("server_error", "Server Error"),
                            ("not_set_up", "Not Set Up"),
                            ("overtaken", "Overtaken"),
                        ],
                        max_length=16,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("placeholders", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Exchange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sent_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sent", models.JSONField()),
                ("received", models.TextField(blank=True)),
                ("status", models.PositiveSmallIntegerField(null=True)),
                (
                    "draft",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="exchanges", to="investigations.draft"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Explanation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("ready", "Ready"), ("failed", "Failed")],
                        db_index=True,
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("requested", models.BooleanField(default=False)),
                ("method", models.CharField(blank=True, default="integrated_gradients", max_length=32)),
                ("top_reason", models.TextField(blank=True)),
                ("reasons", models.JSONField(default=list)),
                ("links", models.JSONField(default=list)),
                ("attributions", models.JSONField(default=list)),
                ("contributions", models.JSONField(default=list)),
                ("error", models.TextField(blank=True)),
                (
                    "score",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="explanation", to="scoring.score"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GraphSnapshot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("title", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("drawing", models.JSONField()),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="snapshots", to="investigations.case"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Look",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                ("seen", models.JSONField()),
                ("earlier_at", models.DateTimeField(null=True)),
                ("earlier_seen", models.JSONField(null=True)),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="investigations.alert"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("text", models.TextField()),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="notes", to="investigations.case"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pick",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("probability", models.FloatField()),
                ("at_stake", models.FloatField()),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="picks", to="investigations.alert"
                    ),
                ),
                (
                    "draw",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="picks", to="investigations.draw"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60)),
                ("position", models.PositiveIntegerField(default=0)),
                ("is_default", models.BooleanField(default=False)),
                ("removed_at", models.DateTimeField(null=True)),
                ("patterns", models.JSONField(default=list)),
                ("min_amount", models.FloatField(null=True)),
                ("max_amount", models.FloatField(null=True)),
                ("min_score", models.FloatField(null=True)),
                ("max_score", models.FloatField(null=True)),
                ("column", models.TextField(blank=True)),
                ("values", models.JSONField(default=list)),
                ("budget", models.FloatField(default=20)),
                (
                    "budget_unit",
                    models.CharField(
                        choices=[("alerts", "Alerts"), ("hours", "Analyst hours")], default="alerts", max_length=16
                    ),
                ),
                ("minutes_per_alert", models.FloatField(default=5)),
                ("sample_share", models.FloatField(default=0.1)),
                ("deadline_hours", models.FloatField(default=72)),
            ],
            options={
                "ordering": ["is_default", "position", "pk"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("is_default", True)), fields=("is_default",), name="one_default"
                    )
                ],
            },
        ),
        migrations.AddField(
            model_name="draw",
            name="queue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="draws", to="investigations.queue"
            ),
        ),
        migrations.AddField(
            model_name="alert",
            name="queue",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="alerts",
                to="investigations.queue",
            ),
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("initial", "Initial report"),
                            ("amendment", "Amendment"),
                            ("continuing", "Continuing report"),
                        ],
                        default="initial",
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("in_review", "In review"),
                            ("returned", "Returned"),
                            ("approved", "Approved"),
                            ("filed", "Filed"),
                            ("not_filed", "Decided not to file"),
                        ],
                        default="draft",
                        max_length=16,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=0)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("narrative_revision", models.PositiveIntegerField(default=0)),
                ("details_revision", models.PositiveIntegerField(default=0)),
                (
                    "origin",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("composed", "Composed by Ringtrace, without a language model"),
                            ("model", "Drafted by a language model"),
                        ],
                        max_length=16,
                    ),
                ),
                ("narrative", models.TextField(blank=True)),
                ("citations", models.JSONField(default=dict)),
                ("evidence", models.TextField()),
                ("details", models.TextField()),
                ("institution", models.TextField(blank=True)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("basis", models.CharField(blank=True, max_length=64)),
                ("due_on", models.DateField(null=True)),
                ("approved_at", models.DateTimeField(null=True)),
                ("filed_on", models.DateField(null=True)),
                ("bsa_id", models.CharField(blank=True, max_length=14)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="reports", to="investigations.case"
                    ),
                ),
                (
                    "prior",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sequels",
                        to="investigations.report",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FilingBatch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("activities", models.JSONField()),
                ("sha256", models.CharField(max_length=64)),
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                ("reports", models.ManyToManyField(related_name="batches", to="investigations.report")),
            ],
        ),
        migrations.AddField(
            model_name="draft",
            name="report",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="drafts", to="investigations.report"
            ),
        ),
        migrations.CreateModel(
            name="ReportStep",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("started", "Started"),
                            ("submitted", "Submitted"),
                            ("withdrawn", "Taken back from review"),
                            ("returned", "Returned"),
                            ("approved", "Approved"),
                            ("filed", "BSA id recorded"),
                            ("rejected", "Not accepted by FinCEN"),
                            ("not_filed", "Decided not to file"),
                            ("reopened", "Reopened"),
                        ],
                        max_length=16,
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("text", models.TextField(blank=True)),
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="steps", to="investigations.report"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReportSubject",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "entity",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="scoring.entity"
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="subjects", to="investigations.report"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReportVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                (
                    "change",
                    models.CharField(
                        choices=[
                            ("composed", "Draft composed"),
                            ("model", "Drafted by the model"),
                            ("unused", "Drafted by the model, but not put in place"),
                            ("copied", "Copied from the prior report"),
                            ("autosaved", "Narrative autosaved"),
                            ("edited", "Narrative edited"),
                            ("restored", "Narrative restored"),
                            ("details", "Filing details edited"),
                            ("facts", "Outside facts changed"),
                            ("evidence", "Evidence gathered"),
                        ],
                        max_length=16,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "origin",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("composed", "Composed by Ringtrace, without a language model"),
                            ("model", "Drafted by a language model"),
                        ],
                        max_length=16,
                    ),
                ),
                ("narrative", models.TextField(blank=True)),
                ("citations", models.JSONField(default=dict)),
                ("details", models.TextField()),
                ("evidence_outline", models.JSONField(default=list)),
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="versions", to="investigations.report"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Ring",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("merged_at", models.DateTimeField(null=True)),
                (
                    "pattern",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("account farm", "account farm"),
                            ("account takeover", "account takeover"),
                            ("sleeper accounts", "sleeper accounts"),
                            ("buyer-seller collusion", "buyer-seller collusion"),
                            ("identity chain", "identity chain"),
                            ("fan-in", "fan-in"),
                            ("fan-out", "fan-out"),
                            ("cycle", "cycle"),
                            ("scatter-gather", "scatter-gather"),
                            ("gather-scatter", "gather-scatter"),
                            ("bipartite", "bipartite"),
                            ("layered", "layered"),
                        ],
                        max_length=32,
                    ),
                ),
                ("pattern_reason", models.TextField(blank=True)),
                ("size", models.PositiveIntegerField(default=0)),
                ("first_time", models.DateTimeField(null=True)),
                ("last_time", models.DateTimeField(db_index=True, null=True)),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="absorbed",
                        to="investigations.ring",
                    ),
                ),
                (
                    "split_from",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="offshoots",
                        to="investigations.ring",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="alert",
            name="ring",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="alerts", to="investigations.ring"
            ),
        ),
        migrations.CreateModel(
            name="RingEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("opened", "Opened"),
                            ("grew", "Grew"),
                            ("merged", "Merged"),
                            ("split", "Split"),
                            ("shrank", "Shrank"),
                            ("raised again", "Raised Again"),
                        ],
                        max_length=16,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("transactions", models.JSONField(default=list)),
                (
                    "alert",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ring_events",
                        to="investigations.alert",
                    ),
                ),
                (
                    "other",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="mentions",
                        to="investigations.ring",
                    ),
                ),
                (
                    "ring",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="events", to="investigations.ring"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RingMember",
            fields=[
                (
                    "transaction",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="ring_member",
                        serialize=False,
                        to="scoring.transaction",
                    ),
                ),
                ("joined_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("implicated", models.BooleanField(default=False)),
                (
                    "ring",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="members", to="investigations.ring"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RingParty",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("organiser", "organiser"),
                            ("mule", "mule"),
                            ("victim", "victim"),
                            ("bystander", "bystander"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "entity",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="ring_roles", to="scoring.entity"
                    ),
                ),
                (
                    "ring",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="parties", to="investigations.ring"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("undone_at", None)), fields=("alert",), name="one_standing_decision"
            ),
        ),
        migrations.AddConstraint(
            model_name="decidedrole",
            constraint=models.UniqueConstraint(fields=("decision", "entity"), name="one_role_per_member"),
        ),
        migrations.AddConstraint(
            model_name="look",
            constraint=models.UniqueConstraint(fields=("alert", "user"), name="one_look_per_person"),
        ),
        migrations.AddConstraint(
            model_name="draw",
            constraint=models.UniqueConstraint(fields=("day", "queue"), name="one_draw_a_day"),
        ),
        migrations.AddConstraint(
            model_name="reportversion",
            constraint=models.UniqueConstraint(fields=("report", "number"), name="one_version_per_number"),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(
                fields=[
                    "state",
                    "-expected_loss",
                    "id",
                    "queue",
                    "holder",
                    "snoozed_until",
                    "escalated_at",
                    "sampled",
                    "due_at",
                    "created_at",
                    "pattern",
                    "risk",
                    "at_stake",
                    "size",
                ],
                name="alert_queue_order",
            ),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(
                fields=["state", "queue", "-expected_loss", "id", "snoozed_until", "sampled", "at_stake", "created_at"],
                name="alert_order_in_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(fields=["state", "queue", "due_at"], name="alert_deadlines"),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(fields=["state", "created_at", "queue"], name="alert_ages"),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(
                fields=["state", "decided_at", "queue", "sampled", "verdict", "holder", "pattern", "handling_seconds"],
                name="alert_decisions",
            ),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(fields=["state", "holder", "queue", "taken_at"], name="alert_holders"),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(fields=["state", "sampled", "queue", "snoozed_until"], name="alert_samples"),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(fields=["state", "snoozed_until", "queue"], name="alert_snoozes"),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(fields=["state", "escalated_at", "queue", "holder"], name="alert_escalations"),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "open")), fields=("ring",), name="one_open_alert_per_ring"
            ),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "open")), fields=("kind", "entity"), name="one_open_alert_per_entity"
            ),
        ),
        migrations.AddConstraint(
            model_name="ringparty",
            constraint=models.UniqueConstraint(fields=("ring", "entity"), name="one_role_per_ring_party"),
        ),
    ]
