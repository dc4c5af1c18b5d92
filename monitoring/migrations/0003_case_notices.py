from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("monitoring", "0002_slow_drift"),
    ]

    operations = [
        migrations.AlterField(
            model_name="notice",
            name="kind",
            field=models.CharField(
                choices=[
                    ("shift", "Shift"),
                    ("feed", "Feed"),
                    ("job", "Job"),
                    ("report", "Report"),
                    ("deadline", "Deadline"),
                    ("case", "Case"),
                ],
                max_length=16,
            ),
        ),
    ]
