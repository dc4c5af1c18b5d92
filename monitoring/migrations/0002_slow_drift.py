from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("monitoring", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="shift",
            name="drifted_from",
            field=models.DateField(null=True),
        ),
    ]
