"""The Celery app: its tasks and schedule, and how a worker and beat start."""

import threading
import warnings
from collections.abc import Sequence
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from django.db import close_old_connections

from celery_app.child_processes import leave_jobs_and_exit, start_child
from celery_app.job_kinds import FUNCTIONS, IN_FRESH_PROCESS, ROUTINE, work_for
from jobs import broker, leases, maintenance
from jobs.runner import run_next
from monitoring.logs import log_as_server

RESEND_SECONDS = 5
ROUTINE_SECONDS = 60

app = broker.celery()
app.conf.update(
    broker_connection_max_retries=None,
    worker_enable_remote_control=False,
    worker_redirect_stdouts=False,
    beat_schedule={
        task: {"task": task, "schedule": seconds, "options": {"expires": seconds}}
        for task, seconds in [("ringtrace.resend", RESEND_SECONDS), ("ringtrace.repeat", ROUTINE_SECONDS)]
    },
)

# A kind takes up one thread at most, so a long job never holds up another kind.
_busy = {kind: threading.Lock() for kind in FUNCTIONS}


def run(kind: str) -> None:
    if not _busy[kind].acquire(blocking=False):
        return
    try:
        if kind not in IN_FRESH_PROCESS:
            while run_next(kind, work_for(kind)):
                pass
        elif leases.due().filter(kind=kind).exists():
            with start_child("celery_app.job_process", kind) as child:
                child.wait()
    finally:
        _busy[kind].release()


def repeat() -> None:
    maintenance.repeat(ROUTINE)
    maintenance.forget_old_runs("webhook")
    broker.forget_delivered()


app.task(run, name=broker.RUN_TASK)
app.task(maintenance.resend, name="ringtrace.resend")
app.task(repeat, name="ringtrace.repeat")


def _drop_dead_connections(**kwargs: Any) -> None:
    close_old_connections()


def _catch_up(**kwargs: Any) -> None:
    maintenance.resend()
    repeat()


def _keep_djangos_logging(**kwargs: Any) -> None:
    """Celery sets logging up its own way unless this signal has a receiver."""


signals.setup_logging.connect(_keep_djangos_logging)


def run_worker(queues: Sequence[str] = broker.QUEUES) -> None:
    from celery_app.poller import poll_for_urgent_jobs, renew_snapshots
    from monitoring.notices.disk_alarm import watch_disk

    log_as_server()
    # As root, Celery advises an option that `ringtrace` lacks. Messages are JSON, so they can't carry code.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    broker.poll_often()
    signals.task_prerun.connect(_drop_dead_connections)
    signals.worker_ready.connect(_catch_up)
    if broker.DEFAULT_QUEUE in queues:
        threading.Thread(target=poll_for_urgent_jobs, args=[run], name="poller", daemon=True).start()
        threading.Thread(target=renew_snapshots, name="snapshots", daemon=True).start()
        threading.Thread(target=watch_disk, name="disk", daemon=True).start()
    signals.worker_shutting_down.connect(leave_jobs_and_exit)
    options = ["--pool=threads", f"--concurrency={len(FUNCTIONS) + 2}", f"--queues={','.join(queues)}"]
    app.start(["--quiet", "worker", *options, "--without-gossip", "--without-mingle", "--without-heartbeat"])


def run_beat() -> None:
    log_as_server()
    # This scheduler keeps no file, so there is none to damage.
    app.start(["--quiet", "beat", "--scheduler=celery.beat:Scheduler"])
