from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("investigations", "0002_alerts_by_day")]

    operations = [
        migrations.AddField(
            model_name="alert",
            name="last_event",
            field=models.BigIntegerField(null=True, default=0),
            preserve_default=False,
        ),
    ]
