from datetime import timedelta

import pytest
from django.utils import timezone

from tests.desk import desk  # noqa: F401


@pytest.fixture
def later(monkeypatch):
    """`later(hours=3)` moves the wall clock on."""
    real, offset = timezone.now, [timedelta()]
    monkeypatch.setattr(timezone, "now", lambda: real() + offset[0])
    # A field's default was bound before the patch.
    monkeypatch.setattr("monitoring.models.Notice.created_at.field._get_default", timezone.now)

    def move(**how_far):
        offset[0] += timedelta(**how_far)

    return move


@pytest.fixture(autouse=True)
def no_heartbeat(monkeypatch):
    """Its connection can't see a job in the test's transaction, and would give up a slow import as lost."""
    monkeypatch.setattr("jobs.runner.SECONDS_BETWEEN_REPORTS", 3600)
