"""Running jobs under a lease, in a worker or in the command that asked for them."""

import logging
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import DatabaseError, close_old_connections, connection

from graphml.errors import InputError
from graphml.progress import Progress, silent
from jobs import leases
from jobs.cancellation import CancelledError, is_cancelled
from jobs.models import Job

logger = logging.getLogger(__name__)

# Called as work(progress, **params). It may run twice, must then have no second effect, and returns JSON or None.
Work = Callable[..., Any]

SECONDS_BETWEEN_BEATS = 10
SECONDS_BETWEEN_REPORTS = 1.0

current_job: ContextVar[Job] = ContextVar("current_job")


class LeaseLostError(InputError):
    def __init__(self) -> None:
        super().__init__("This job was silent for so long that it was given up.")


class Heartbeat(threading.Thread):
    """A thread that renews the lease and stores progress. It has its own connection, outside the job's transactions."""

    def __init__(self, job: Job, show: Progress) -> None:
        super().__init__(daemon=True)
        self.job, self.show = job, show
        self.latest = ("", 0.0)
        self.lost = False
        self.stopped = threading.Event()

    def report(self, step: str, done: float) -> None:
        if self.lost:
            raise CancelledError if is_cancelled(self.job) else LeaseLostError
        self.latest = (step, float(done))
        self.show(step, done)

    def run(self) -> None:
        stored, stored_at = self.latest, time.monotonic()
        while not self.lost and not self.stopped.wait(SECONDS_BETWEEN_REPORTS):
            if self.latest != stored or time.monotonic() - stored_at > SECONDS_BETWEEN_BEATS:
                try:
                    stored, stored_at = self.latest, time.monotonic()
                    self.lost = not leases.renew(self.job, *stored)
                except DatabaseError as error:
                    logger.warning("The lease of job %s could not be renewed: %s", self.job.pk, error)
                    connection.close()
        connection.close()


def run_next(kind: str, work: Work) -> bool:
    """Run the oldest job of a kind that is due. Returns whether there was one. Its failure is kept on its row."""
    leases.recover_lost()
    if (job := leases.due().filter(kind=kind).first()) is None:
        return False
    with leases.new_lease() as lease:
        if not leases.claim(job, lease):
            return False
        try:
            _attempt(job, work, silent)
        except (InputError, PermissionDenied) as error:
            logger.error("The %s job failed: %s", kind, error)
        except Exception:
            logger.exception("Attempt %d at the %s job failed", job.attempts, kind)
    return True


def run_here(kind: str, work: Work, progress: Progress, **params: Any) -> Any:
    """Do work in this process as a job, once no other of its kind is running. No worker repeats it if it fails."""
    outer = current_job.get(None)
    recorded = params | ({leases.PART_OF: outer.pk} if outer else {})
    with leases.new_lease() as lease:
        while True:
            leases.recover_lost()
            job = Job(kind=kind, params=recorded, max_attempts=1)
            if other := leases.running(kind):
                progress(f"Waiting for the {kind} job that is running", other.progress)
                time.sleep(0.2)
            elif leases.claim(job, lease):
                return _attempt(job, lambda report, **_: work(report, **params), progress)


def _attempt(job: Job, work: Work, show: Progress) -> Any:
    heartbeat = Heartbeat(job, show)
    if not connection.in_atomic_block:  # or no other connection can see the job, and its lease would seem lost
        heartbeat.start()
    token = current_job.set(job)
    try:
        result = work(heartbeat.report, **job.params)
        leases.finish(job, result)
    except (InputError, PermissionDenied) as error:
        leases.fail(job, str(error), retry_in=None)
        raise
    except KeyboardInterrupt:
        leases.fail(job, "Interrupted.", retry_in=None)
        raise
    except Exception as error:
        if not connection.in_atomic_block:
            close_old_connections()  # the database may have restarted
        leases.fail(job, f"{type(error).__name__}: {error}", retry_in=leases.RETRY_DELAY * job.attempts)
        raise
    finally:
        current_job.reset(token)
        heartbeat.stopped.set()
    return result
