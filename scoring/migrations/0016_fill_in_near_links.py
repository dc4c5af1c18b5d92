"""Gives keys to the e-mail addresses, street addresses and IPs of stored rows."""

from typing import Any

from django.db import migrations

from scoring.events.near_keys import fill_in_keys, keyed_links


def fill_in(apps: Any, schema_editor: Any) -> None:
    fill_in_keys(keyed_links())


class Migration(migrations.Migration):
    dependencies = [("scoring", "0015_near_links")]

    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
