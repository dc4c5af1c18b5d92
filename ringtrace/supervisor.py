"""Runs the web server, a worker and the schedule as child processes, which start and stop together."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

import psutil
from django.conf import settings
from django.db import connection

from celery_app.processes import start_child
from graphml.errors import InputError
from jobs import broker
from ringtrace.address import Address
from ringtrace.parts import GRACE_SECONDS
from scoring.log import card_key

TITLES = {"web": "web server", "worker": "worker", "beat": "schedule"}


class Supervisor:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._stopping = False
        self._broker_file: int | None = None

    def run(self, on_ready: Callable[[], object]) -> None:
        """Serve until a signal asks to stop. Raises InputError if a child dies."""
        card_key()
        str(settings.SECRET_KEY)  # made, or found wanting, before any page needs it
        connection.close()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup means it
                signal.signal(number, self._ask_to_stop)
        try:
            self._start_jobs()
            self._start("web", self._address.ip, str(self._address.port))
            self._watch(on_ready)
        finally:
            self._stop(*self._children)

    def _ask_to_stop(self, *signal_arguments: object) -> None:
        self._stopping = True

    def _watch(self, on_ready: Callable[[], object]) -> None:
        ready = False
        while not self._stopping:
            if self._broker_file != _broker_file():  # it was deleted, which they can't recover from
                self._stop("worker", "beat")
                self._start_jobs()
            for part, child in self._children.items():
                if (status := child.poll()) is not None:
                    how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
                    raise InputError(f"The {TITLES[part]} {how}, so Ringtrace has stopped. Nothing stored is lost.")
            if not ready and (ready := self._address.answers()):
                on_ready()
            time.sleep(0.1)

    def _start_jobs(self) -> None:
        broker.prepare_broker()
        self._broker_file = _broker_file()
        self._start("worker", stdout=subprocess.DEVNULL)  # Celery's small talk; its log goes to standard error
        self._start("beat")

    def _start(self, part: str, *arguments: str, stdout: int | None = None) -> None:
        hosts = ",".join([*settings.ALLOWED_HOSTS, *self._address.names()])
        environment = os.environ | {"RINGTRACE_ALLOWED_HOSTS": hosts}
        self._children[part] = start_child(
            "ringtrace.parts", part, *arguments, env=environment, stdout=stdout, start_new_session=True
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
