"""Enqueueing a job."""

from functools import partial
from typing import Any

from django.db import transaction

from accounts.models import User
from jobs.broker import wake
from jobs.models import Job


def enqueue(kind: str, actor: User | None = None, **params: Any) -> Job:
    """Queue a job, unless an equal one is waiting, and wake a worker when the transaction commits."""
    with transaction.atomic():
        # The lock keeps a worker from starting a reused job before the caller's writes can be seen.
        waiting = Job.objects.select_for_update().filter(kind=kind, state=Job.State.QUEUED).order_by("pk")
        job = next((job for job in waiting if job.params == params), None)
        job = job or Job.objects.create(kind=kind, actor=actor, params=params)
        transaction.on_commit(partial(wake, kind))
    return job
