"""Ending a job that is no longer wanted."""

import os
import threading
import time

from django.db import DatabaseError, connection
from django.utils import timezone

from graphml.errors import InputError
from jobs import leases
from jobs.models import Job

POLL_SECONDS = 0.5


class CancelledError(InputError):
    def __init__(self) -> None:
        super().__init__("This job was cancelled.")


def cancel(job: Job, cause: str) -> bool:
    """Returns whether it was still queued or running. A running job stops when it next reports progress."""
    unfinished = Job.objects.filter(pk=job.pk, state__in=[Job.State.QUEUED, Job.State.RUNNING])
    return bool(unfinished.update(state=Job.State.CANCELLED, error=cause, finished_at=timezone.now()))


def stop_if_cancelled(job: Job) -> None:
    """Call it in the transaction that stores the job's result: no cancellation can then come between."""
    if Job.objects.select_for_update().get(pk=job.pk).state == Job.State.CANCELLED:
        raise CancelledError


def is_cancelled(job: Job) -> bool:
    return Job.objects.filter(pk=job.pk, state=Job.State.CANCELLED).exists()


def exit_when_cancelled(job: Job) -> None:
    """End a job's own process once the job is cancelled. It may be in native code, and report nothing for minutes."""

    def watch() -> None:
        while True:
            time.sleep(POLL_SECONDS)
            try:
                if is_cancelled(job):
                    leases.remove_lock_file(job)
                    os._exit(0)
            except DatabaseError:
                connection.close()  # the heartbeat reports it

    threading.Thread(target=watch, name="cancellation", daemon=True).start()
