"""Job leases: who may run a job, and what happens when that process dies.

A holder renews its lease in the database, and also keeps a file in the home locked. On the holder's machine the
lock tells at once whether it lives. Other machines wait for the lease to run out.
"""

import fcntl
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import Error, IntegrityError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from jobs.models import Job

LEASE = timedelta(seconds=60)
RETRY_DELAY = timedelta(seconds=5)
PART_OF = "part_of"  # among a job's params: the job in whose process it runs

_held: set[str] = set()


@contextmanager
def new_lease() -> Iterator[str]:
    lease = uuid.uuid4().hex
    path = _lock_file(lease)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _held.add(lease)
        try:
            yield lease
        finally:
            _held.discard(lease)
            # If the database was down when the job ended, the unlocked file tells at once that nobody runs it.
            with suppress(Error):
                if not Job.objects.filter(state=Job.State.RUNNING, lease=lease).exists():
                    path.unlink(missing_ok=True)


def running(kind: str) -> Job | None:
    return Job.objects.filter(kind=kind, state=Job.State.RUNNING).first()


def due() -> QuerySet[Job]:
    """Queued jobs that could start now, oldest first."""
    busy = Job.objects.filter(state=Job.State.RUNNING).values("kind")
    queued = Job.objects.filter(state=Job.State.QUEUED, not_before__lte=timezone.now())
    return queued.exclude(kind__in=busy).order_by("pk")


def claim(job: Job, lease: str) -> bool:
    """Start a queued or unsaved job, unless another process has, or one of its kind is running."""
    now = timezone.now()
    try:
        with transaction.atomic():
            if job.pk is None:
                job.save()
            claimed = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED).update(
                state=Job.State.RUNNING,
                lease=lease,
                lease_until=now + LEASE,
                started_at=now,
                attempts=F("attempts") + 1,
                step="",
                progress=0,
            )
    except IntegrityError:
        return False
    if claimed:
        job.refresh_from_db()
    return bool(claimed)


def renew(job: Job, step: str, progress: float) -> bool:
    return _update(job, step=step, progress=progress, lease_until=timezone.now() + LEASE)


def finish(job: Job, result: Any) -> None:
    _update(job, state=Job.State.DONE, result=result, progress=1, step="", error="", finished_at=timezone.now())


def fail(job: Job, cause: str, *, retry_in: timedelta | None) -> None:
    """End this attempt. The job is queued again if a delay is given and it has attempts left."""
    if retry_in is not None and job.attempts < job.max_attempts:
        _update(job, state=Job.State.QUEUED, error=cause, not_before=timezone.now() + retry_in)
    else:
        _update(job, state=Job.State.FAILED, error=cause, finished_at=timezone.now())


def recover_lost() -> None:
    for job in Job.objects.filter(state=Job.State.RUNNING):
        if _is_lost(job):
            cause = "The process that ran this job stopped. It may have been killed, or have run out of memory."
            if PART_OF in job.params:  # the whole is tried again, or tells of its own failure
                Job.objects.filter(pk=job.pk, state=Job.State.RUNNING).delete()
            else:
                fail(job, cause, retry_in=timedelta())
            remove_lock_file(job)


def remove_lock_file(job: Job) -> None:
    _lock_file(job.lease).unlink(missing_ok=True)


def hand_back() -> None:
    """Call just before this process exits on request: its jobs start again later, at no cost in attempts."""
    if held := list(_held):
        jobs = Job.objects.filter(state=Job.State.RUNNING, lease__in=held, attempts__gt=0)
        jobs.update(attempts=F("attempts") - 1, lease_until=timezone.now())


def _is_lost(job: Job) -> bool:
    try:
        with _lock_file(job.lease).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except FileNotFoundError:
        return job.lease_until is None or job.lease_until <= timezone.now()
    return True


def _update(job: Job, **fields: Any) -> bool:
    """Write to the job only while this attempt still holds it."""
    return bool(Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, lease=job.lease).update(**fields))


def _lock_file(lease: str) -> Path:
    return Path(settings.HOME, "leases", f"{lease}.lock")
