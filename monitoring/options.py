"""The admin's action that sets monitoring's options."""

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from monitoring.models import Options

LONGEST_SILENCE = 24 * 366


@transaction.atomic
def set_options(actor: User | None, retrain_on_shift: bool, watch_feed: bool, silence_hours: int | None) -> Options:
    require(actor, Permission.MANAGE_SYSTEM)
    if silence_hours is not None and not 1 <= silence_hours <= LONGEST_SILENCE:
        raise InputError(f"The longest silence is a whole number of hours from 1 to {LONGEST_SILENCE:,}, or blank.")
    chosen = {"retrain_on_shift": retrain_on_shift, "watch_feed": watch_feed, "silence_hours": silence_hours}
    audit.record(actor, "monitoring.options_set", None, **chosen)
    return Options.objects.update_or_create(pk=1, defaults=chosen)[0]
