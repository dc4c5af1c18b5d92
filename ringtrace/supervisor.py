"""The supervisor: it runs the web server, a worker and the schedule as child processes, and restarts any that dies."""

import logging
import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

import psutil
from django.conf import settings
from django.db import connection

from celery_app.child_processes import start_child
from graphml.errors import InputError
from jobs import broker
from ringtrace.address import Address
from ringtrace.processes import GRACE_SECONDS
from scoring.events.log import card_key

logger = logging.getLogger(__name__)

TITLES = {"web": "web server", "worker": "worker", "beat": "schedule"}
PARTS = tuple(TITLES)
# More than a job has attempts, so one that takes its worker down each time fails before the server gives up.
MOST_RESTARTS = 4
RESTARTS_COUNT_FOR_SECONDS = 60


class Supervisor:
    def __init__(self, address: Address, parts: tuple[str, ...] = PARTS) -> None:
        self._address, self._parts = address, parts
        self._restarts: dict[str, list[float]] = {part: [] for part in parts}
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._stopping = False
        self._broker_file: int | None = None

    def run(self, on_ready: Callable[[], object]) -> None:
        """Serve until a signal asks to stop. Raises InputError if a child doesn't start, or keeps dying."""
        card_key()
        str(settings.SECRET_KEY)  # made, or found wanting, before any page needs it
        connection.close()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup means it
                signal.signal(number, self._ask_to_stop)
        try:
            self._start(*self._parts)
            self._watch(on_ready)
        finally:
            self._stop(*self._children)

    def _ask_to_stop(self, *signal_arguments: object) -> None:
        self._stopping = True

    def _watch(self, on_ready: Callable[[], object]) -> None:
        ready = False
        while not self._stopping:
            # A worker and beat don't recover from the loss of the embedded broker's file.
            if "worker" in self._parts and self._broker_file != _broker_file():
                self._stop("worker", "beat")
                self._start("worker", "beat")
            for part, child in list(self._children.items()):
                if (status := child.poll()) is not None:
                    self._restart(part, status, ready)
            if not ready and self._address.answers():
                ready = True
                on_ready()
            time.sleep(0.1)

    def _restart(self, part: str, status: int, ready: bool) -> None:
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        now = time.monotonic()
        recent = [at for at in self._restarts[part] if now - at < RESTARTS_COUNT_FOR_SECONDS]
        if not ready or len(recent) >= MOST_RESTARTS:
            again = " yet again" if recent else ""
            raise InputError(f"The {TITLES[part]} {how}{again}, so Ringtrace has stopped. Nothing stored is lost.")
        logger.error("The %s %s, and is started again.", TITLES[part], how)
        self._restarts[part] = [*recent, now]
        self._stop(part)
        self._start_part(part)

    def _start(self, *parts: str) -> None:
        if "worker" in parts:
            broker.prepare_broker()
            self._broker_file = _broker_file()
        for part in parts:
            self._start_part(part)

    def _start_part(self, part: str) -> None:
        hosts = ",".join([*settings.ALLOWED_HOSTS, *self._address.names()])
        self._children[part] = start_child(
            "ringtrace.processes",
            part,
            *([self._address.ip, str(self._address.port)] if part == "web" else []),
            env=os.environ | {"RINGTRACE_ALLOWED_HOSTS": hosts},
            stdout=subprocess.DEVNULL if part == "worker" else None,  # Celery's small talk; its log is standard error
            process_group=0,  # not a session of its own: Linux may weigh a process's priority only within its session
        )

    def _stop(self, *parts: str) -> None:
        children = [self._children.pop(part) for part in parts]
        descendants = []
        for child in children:
            if child.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    descendants += psutil.Process(child.pid).children(recursive=True)
                child.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and (
            any(c.poll() is None for c in children) or any(map(_lives, descendants))
        ):
            time.sleep(0.05)
        for child in children:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.communicate()


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _broker_file() -> int | None:
    with suppress(FileNotFoundError):
        return settings.BROKER_FILE.stat().st_ino if broker.is_embedded() else None
    return None
