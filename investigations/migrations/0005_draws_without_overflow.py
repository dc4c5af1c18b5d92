from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("investigations", "0004_encrypted_attachments"),
    ]

    operations = [
        migrations.AddField(
            model_name="draw",
            name="alerts",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="draw",
            name="stage",
            field=models.PositiveSmallIntegerField(
                choices=[(0, "No Overflow"), (1, "Counted"), (2, "Sampled")], default=2
            ),
        ),
    ]
