"""Reports name their institution: the one that was stored, which files with FinCEN."""

from typing import Any

import django.db.models.deletion
from django.core.management.color import no_style
from django.db import migrations, models


def name_the_institution(apps: Any, schema_editor: Any) -> None:
    institutions, connection = apps.get_model("investigations", "FilingInstitution"), schema_editor.connection
    apps.get_model("investigations", "Report").objects.update(filer=institutions.objects.first())
    # The single row was stored under a fixed id, which PostgreSQL's sequence would hand out again.
    for sql in connection.ops.sequence_reset_sql(no_style(), [institutions]):
        schema_editor.execute(sql)


class Migration(migrations.Migration):
    dependencies = [
        ("investigations", "0007_split_shares"),
    ]

    operations = [
        migrations.AddField(
            model_name="filinginstitution",
            name="regime",
            field=models.CharField(
                choices=[("fincen", "FinCEN (United States)"), ("plain", "Plain report (any other country)")],
                default="fincen",
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="filinginstitution",
            name="retired",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="report",
            name="filer",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="reports",
                to="investigations.filinginstitution",
            ),
        ),
        migrations.AddField(
            model_name="report",
            name="filing_reference",
            field=models.CharField(blank=True, max_length=100),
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
                    ("rejected", "Not accepted by FinCEN"),
                    ("not_filed", "Decided not to file"),
                    ("reopened", "Reopened"),
                ],
                max_length=16,
            ),
        ),
        migrations.RunPython(name_the_institution, migrations.RunPython.noop),
    ]
