from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0003_late_results"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="listentry",
            index=models.Index(
                condition=models.Q(("ended_at", None)), fields=["expires_at"], name="list_entry_by_expiry"
            ),
        ),
    ]
