"""Handling time: how long analysts spend on each alert."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from accounts.models import User
from accounts.roles import Permission, require
from investigations.models import Alert, Attention, Policy

LONGEST_PAUSE = timedelta(minutes=10)


@transaction.atomic
def record_handle_time(actor: User, alert: Alert) -> None:
    """A sign that the actor is working on the alert. One person has one clock, however many tabs are open."""
    require(actor, Permission.WORK_CASES)
    Policy.lock()
    now, last = timezone.now(), Attention.objects.filter(user=actor).first()
    if last and last.alert_id == alert.pk and timedelta(0) < now - last.at <= LONGEST_PAUSE:
        spent = F("handling_seconds") + (now - last.at).total_seconds()
        Alert.objects.filter(pk=alert.pk, state=Alert.State.OPEN).update(handling_seconds=spent)
    Attention(user=actor, alert=alert, at=now).save()
