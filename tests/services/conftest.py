"""Private PostgreSQL and Redis servers, on free ports and in temporary folders."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress

import psycopg
import pytest
import redis

from tests import needs
from tests.installation import free_port, wait_until


@contextmanager
def server(command, connect, refusal, stop_with, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:

        def answers():
            assert process.poll() is None, f"{command[0]} ended"
            with suppress(refusal):
                connect()
                return True

        try:
            wait_until(answers, command[0])
            yield
        finally:
            process.send_signal(stop_with)


@pytest.fixture(scope="module")
def postgresql():
    programs, port = needs.postgresql(), free_port()
    url = f"postgres://postgres@127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            options["user"] = "nobody"
            shutil.chown(folder, "nobody")
        initdb = [programs / "initdb", "-D", "data", "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        with server(command, lambda: psycopg.connect(url).close(), psycopg.OperationalError, signal.SIGINT, **options):
            yield url


@pytest.fixture
def database_url(postgresql):
    name = f"ringtrace_{uuid.uuid4().hex}"
    with psycopg.connect(postgresql, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgresql}/{name}"


@pytest.fixture
def redis_url(tmp_path):
    port = free_port()
    url = f"redis://127.0.0.1:{port}/0"
    command = [needs.redis(), "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", tmp_path]
    with server(command, redis.Redis.from_url(url).ping, redis.ConnectionError, signal.SIGTERM):
        yield url
