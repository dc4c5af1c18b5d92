from datetime import timedelta

from django.utils import timezone

from celery_app import poller
from jobs.models import Job
from tests.desk import desk  # noqa: F401


def last_run(ended_ago, took):
    Job.objects.all().delete()
    finished = timezone.now() - timedelta(seconds=ended_ago)
    Job.objects.create(kind="rings", state="done", started_at=finished - timedelta(seconds=took), finished_at=finished)


def test_a_suspicious_score_starts_the_rings_job_once_it_has_rested(desk, monkeypatch):  # noqa: F811
    monkeypatch.setattr(poller, "QUIET_SECONDS", 3600)
    monkeypatch.setattr(poller, "LONGEST_REST", timedelta(minutes=10))
    watching = poller.UrgentJobPoller()
    desk.pay("calm", 0.01)
    desk.store()
    assert list(watching.urgent_kinds()) == []

    desk.pay("odd", 0.9)
    desk.store()
    last_run(ended_ago=1, took=20)
    assert list(watching.urgent_kinds()) == []
    last_run(ended_ago=601, took=3600)
    assert list(watching.urgent_kinds()) == ["rings"]
    assert list(watching.urgent_kinds()) == []

    desk.pay("odder", 0.9)
    desk.store()
    last_run(ended_ago=1, took=0.01)
    Job.objects.update(state="running", finished_at=None)
    assert list(watching.urgent_kinds()) == []
    last_run(ended_ago=1, took=0.01)
    assert list(watching.urgent_kinds()) == ["rings"]


def test_low_scores_start_it_after_a_while(desk, monkeypatch):  # noqa: F811
    monkeypatch.setattr(poller, "QUIET_SECONDS", 0)
    watching = poller.UrgentJobPoller()
    assert list(watching.urgent_kinds()) == []
    desk.pay("calm", 0.01)
    desk.store()
    assert list(watching.urgent_kinds()) == ["rings"]
