"""The process that runs one job and holds its lease: `python -m celery_app.job_process KIND`."""

import os
import signal
import sys
from typing import Any

import django

from celery_app.child_processes import leave_jobs_and_exit, when_parent_ends
from monitoring.logs import log_as_server

NICENESS = 10  # below the web server and the other jobs


def main(kind: str) -> None:
    os.nice(max(NICENESS - os.nice(0), 0))  # before any thread starts: on Linux each has its own
    # Ctrl-C reaches the worker too, and this process follows it. Not SIG_IGN, which children would inherit:
    # SIGINT is what ends torch's training processes when this one is gone.
    signal.signal(signal.SIGINT, lambda *arguments: None)
    log_as_server()
    django.setup()
    when_parent_ends(leave_jobs_and_exit)

    from celery_app.job_kinds import work_for
    from jobs.cancellation import exit_when_cancelled
    from jobs.runner import current_job, run_next

    def work(*arguments: Any, **params: Any) -> Any:
        exit_when_cancelled(current_job.get())
        return work_for(kind)(*arguments, **params)

    run_next(kind, work)


if __name__ == "__main__":
    main(sys.argv[1])
