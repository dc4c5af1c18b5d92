import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0002_encrypted_secrets"),
    ]

    operations = [
        migrations.CreateModel(
            name="LateResult",
            fields=[
                (
                    "transaction",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="scoring.transaction",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
