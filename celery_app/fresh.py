"""Runs one job in a process of its own, which holds the lease itself: `python -m celery_app.fresh KIND`."""

import signal
import sys

import django

from celery_app.processes import leave_jobs_and_exit, when_parent_ends


def main(kind: str) -> None:
    # Ctrl-C reaches the worker too, and this process follows it. Not SIG_IGN, which children would inherit:
    # SIGINT is what ends torch's training processes when this one is gone.
    signal.signal(signal.SIGINT, lambda *arguments: None)
    django.setup()
    when_parent_ends(leave_jobs_and_exit)

    from celery_app.kinds import work_for
    from jobs.running import run_next

    run_next(kind, work_for(kind))


if __name__ == "__main__":
    main(sys.argv[1])
