"""Encrypts the attachments of cases."""

from typing import Any

from django.conf import settings
from django.db import migrations

from accounts.encryption import encrypt_file
from graphml.errors import InputError


def encrypt_attachments(apps: Any, schema_editor: Any) -> None:
    from scoring.log import card_key_fingerprint

    attachments = apps.get_model("investigations", "Attachment").objects
    if not attachments.exists():
        return
    fitting = ["", card_key_fingerprint(str(settings.CARD_KEY).encode())]
    if apps.get_model("scoring", "EventLog").objects.exclude(card_key_fingerprint__in=fitting).exists():
        raise InputError(
            "This upgrade encrypts the attachments, and needs the database's own card key for that. Put it back in "
            f"{settings.HOME / 'card.key'}, or in RINGTRACE_CARD_KEY, and start Ringtrace. Nothing is lost."
        )
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute("PRAGMA secure_delete = ON")  # or the clear text would stay in the file's free pages
    for pk in list(attachments.values_list("pk", flat=True)):  # one at a time, since each may have 10 MB
        row = attachments.filter(pk=pk)
        row.update(content=encrypt_file(bytes(row.get().content)))


class Migration(migrations.Migration):
    dependencies = [
        ("investigations", "0003_alert_last_event"),
        ("scoring", "0001_initial"),
    ]

    operations = [migrations.RunPython(encrypt_attachments)]
