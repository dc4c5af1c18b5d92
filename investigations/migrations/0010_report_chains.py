import json
from typing import Any

import django.db.models.deletion
from django.db import migrations, models

REPORTED = ("fresh", "known_fraud", "fraud", "inconclusive")


def fill_in(apps: Any, editor: Any) -> None:
    """Approved reports keep what their exports say now. Nothing that a digest covers is touched."""
    Report, Reported = (apps.get_model("investigations", name) for name in ("Report", "ReportedTransaction"))
    frozen = Report.objects.filter(state__in=["approved", "filed"])
    amended = set(frozen.filter(kind="amendment").values_list("prior", flat=True))
    for pk in list(frozen.values_list("pk", flat=True)):
        report = Report.objects.get(pk=pk)
        prior = report.prior.bsa_id or report.prior.filing_reference if report.prior else ""
        rejection = report.steps.filter(kind="rejected").order_by("pk").first() if report.state == "approved" else None
        frozen.filter(pk=pk).update(
            as_approved={"case": report.case_id, "title": report.case.title, "prior": prior},
            rejected_at=rejection and rejection.created_at,
        )
        if pk not in amended:
            ids = {row["id"] for row in json.loads(report.evidence)["transactions"] if row["standing"] in REPORTED}
            Reported.objects.bulk_create(Reported(report_id=pk, external_id=id) for id in sorted(ids))


class Migration(migrations.Migration):
    dependencies = [
        ("investigations", "0009_confirmations"),
    ]

    operations = [
        migrations.AddField(
            model_name="report",
            name="as_approved",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="report",
            name="rejected_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="report",
            name="replaces",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="corrections",
                to="investigations.report",
            ),
        ),
        migrations.AlterField(
            model_name="reportstep",
            name="kind",
            field=models.CharField(
                choices=[
                    ("started", "Started"),
                    ("submitted", "Submitted"),
                    ("withdrawn", "Taken back from review"),
                    ("returned", "Returned"),
                    ("approved", "Approved"),
                    ("filed", "Filing recorded"),
                    ("rejected", "Rejection recorded"),
                    ("not_filed", "Decided not to file"),
                    ("reopened", "Reopened"),
                ],
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="ReportedTransaction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("external_id", models.TextField(db_index=True)),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="investigations.report"
                    ),
                ),
            ],
        ),
        migrations.RunPython(fill_in, migrations.RunPython.noop),
    ]
