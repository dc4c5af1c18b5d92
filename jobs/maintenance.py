"""The schedule's maintenance of jobs: waking workers again, repeating routine jobs and deleting old runs."""

from collections.abc import Iterable

from jobs import broker, leases
from jobs.models import Job
from jobs.queue import enqueue

FINISHED_KEPT = 3


def resend() -> None:
    """Wake a worker for whatever is queued or has lost its lease."""
    leases.recover_lost()
    for kind in set(leases.due().values_list("kind", flat=True)):
        broker.wake(kind)


def repeat(kinds: Iterable[str]) -> None:
    """Queue jobs that follow cursors, and forget their older runs."""
    for kind in kinds:
        forget_old_runs(kind)
        enqueue(kind)


def forget_old_runs(kind: str) -> None:
    for state in (Job.State.DONE, Job.State.FAILED):
        runs = Job.objects.filter(kind=kind, state=state, actor=None).order_by("-pk")
        if older := list(runs.values_list("pk", flat=True)[FINISHED_KEPT:][:500]):
            Job.objects.filter(pk__in=older).delete()
