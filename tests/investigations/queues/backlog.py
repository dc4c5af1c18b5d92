"""What the tests of queues share."""

from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from investigations.models import Alert, Queue
from investigations.queues.actions import save_queue


def fill(desk, number, **settings):
    """Ids of that many alerts in the default queue, best first."""
    for place in range(number):
        desk.pay(f"u{place}", 0.5, amount=str(1000 - place))
    desk.run()
    save_queue(None, Queue.in_use()[-1], **settings)
    return list(Alert.objects.order_by("-expected_loss").values_list("pk", flat=True))


def set_budget(actor, daily):
    save_queue(actor, Queue.in_use()[-1], budget=daily)


def alert(pk):
    return Alert.objects.get(pk=pk)


def decide(desk, pk, verdict="legitimate", **options):
    return desk.decide(alert(pk).items.first().transaction.external_id, verdict, **options)


@pytest.fixture
def wait(monkeypatch):
    """Moves the wall clock on. It starts at the next noon in UTC and otherwise stands still."""
    now = [timezone.now().replace(hour=12, minute=0, second=0, microsecond=0) + timedelta(days=1)]

    class Clock(datetime):  # not `timezone.now` itself, which fields hold as their default
        @staticmethod
        def now(tz):
            return now[0]

    monkeypatch.setattr(timezone, "datetime", Clock)
    return lambda **span: now.__setitem__(0, now[0] + timedelta(**span))
