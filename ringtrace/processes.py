"""The processes that `serve` starts: `python -m ringtrace.processes web HOST PORT`, `worker` or `beat`."""

import os
import resource
import signal
import sys
import tempfile
import time
from pkgutil import resolve_name

import django
from django.conf import settings

from celery_app.child_processes import when_parent_ends
from monitoring.logs import log_as_server

GRACE_SECONDS = 10
OPEN_REQUESTS = 4096  # of a web process. Each has a thread, which is started when it is needed
OPEN_FILES = 10_000
WORKER_NICENESS = 5


def run_web(host: str, port: str, application: str = "ringtrace.wsgi:application") -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    log_as_server()
    allow_open_files()
    server = Granian(
        application,
        address=host,
        port=int(port),
        interface=Interfaces.WSGI,
        websockets=False,
        workers=settings.WEB_PROCESSES,
        blocking_threads=OPEN_REQUESTS,
        backpressure=OPEN_REQUESTS,
        respawn_failed_workers=True,
        workers_kill_timeout=3,
        log_level=LogLevels.error,
        log_dictconfig=settings.LOGGING | {"loggers": {"_granian": {}}},
    )
    # The web processes count requests in files here, so that any one of them can report the sum.
    with tempfile.TemporaryDirectory(prefix="ringtrace-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        server.serve(target_loader=resolve_name)  # Granian's own would import from the user's current folder


def allow_open_files() -> None:
    """Each client takes a file descriptor, and systems start a process with as few as 256."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < allowed < OPEN_FILES:
        wanted = OPEN_FILES if most == resource.RLIM_INFINITY else min(OPEN_FILES, most)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


def stop_alone() -> None:
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os.killpg(0, signal.SIGKILL)  # `serve` gave this process a group of its own


def main(part: str, *arguments: str) -> None:
    when_parent_ends(stop_alone)
    if part == "web":
        run_web(*arguments)
        return
    django.setup()
    from celery_app.app import run_beat, run_worker

    if part == "worker":
        os.nice(WORKER_NICENESS)  # a payment is waiting for the web server, and nobody for a job
        run_worker()
    else:
        run_beat()


if __name__ == "__main__":
    main(*sys.argv[1:])
