"""PostgreSQL and Redis as processes of the test's own, on free ports and in temporary folders."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import redis

from tests import needs
from tests.installation import PATIENCE, wait_until


class Server:
    def __init__(self, command, connect, refusal, stop_with, **options):
        self.command, self.connect, self.refusal, self.stop_with = command, connect, refusal, stop_with
        self.options = options

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL, **self.options)
        wait_until(self._answers, self.command[0])

    def stop(self, how=None):
        self.process.send_signal(how or self.stop_with)
        self.process.wait(PATIENCE)

    @contextmanager
    def running(self):
        try:
            self.start()
            yield self
        finally:
            self.stop()

    def _answers(self):
        assert self.process.poll() is None, f"{self.command[0]} ended"
        with suppress(self.refusal):
            self.connect().close()
            return True


@contextmanager
def postgresql_server(port, *arguments, user="postgres", password=None):
    """Without a password it trusts everyone on this machine."""
    programs = needs.postgresql()
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            options["user"] = "nobody"
            shutil.chown(folder, "nobody")
        initdb = [programs / "initdb", "-D", "data", "-U", user, "-E", "UTF8", "--no-locale", "--no-sync"]
        if password:
            Path(folder, "password").write_text(password)
            Path(folder, "password").chmod(0o644)
            initdb += ["--pwfile", "password", "--auth", "scram-sha-256"]
        subprocess.run(initdb, check=True, capture_output=True, **options)

        def connect():
            return psycopg.connect(f"postgres://{user}@127.0.0.1:{port}/postgres", password=password, autocommit=True)

        arguments = ("-F", "-c", "log_min_messages=panic", *arguments)
        command = [programs / "postgres", *arguments, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with Server(command, connect, psycopg.OperationalError, signal.SIGINT, **options).running() as server:
            yield server


def redis_server(url, folder, *arguments):
    def connect():
        (client := redis.Redis.from_url(url, retry=None)).ping()
        return client

    command = [needs.redis(), *arguments, "--bind", "127.0.0.1", "--dir", folder]
    return Server(command, connect, redis.ConnectionError, signal.SIGTERM).running()
