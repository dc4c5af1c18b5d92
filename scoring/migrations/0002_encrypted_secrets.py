"""Encrypts the secrets of the webhook and of authenticator apps. Only this app can tell the right card key."""

from typing import Any

from django.conf import settings
from django.db import migrations, models

from accounts.encryption import encrypt
from graphml.errors import InputError


def encrypt_secrets(apps: Any, schema_editor: Any) -> None:
    from scoring.log import card_key_fingerprint

    webhooks = list(apps.get_model("scoring", "Webhook").objects.all())
    authenticators = list(apps.get_model("mfa", "Authenticator").objects.all())
    if not webhooks and not authenticators:
        return
    fitting = ["", card_key_fingerprint(str(settings.CARD_KEY).encode())]
    if apps.get_model("scoring", "EventLog").objects.exclude(card_key_fingerprint__in=fitting).exists():
        raise InputError(
            "This upgrade encrypts the stored secrets, and needs the database's own card key for that. Put it back in "
            f"{settings.HOME / 'card.key'}, or in RINGTRACE_CARD_KEY, and start Ringtrace. Nothing is lost."
        )
    for webhook in webhooks:
        webhook.secret = encrypt(webhook.secret)
        webhook.save()
    for each in authenticators:
        each.data |= {name: encrypt(each.data[name]) for name in ("secret", "seed") if name in each.data}
        each.save()


class Migration(migrations.Migration):
    dependencies = [
        ("mfa", "0003_authenticator_type_uniq"),
        ("scoring", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(model_name="webhook", name="secret", field=models.TextField()),
        migrations.RunPython(encrypt_secrets),
    ]
