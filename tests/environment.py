"""The installation that tests run in: a temporary home, and with `--shared` a PostgreSQL and a Redis of its own.

Loaded with `-p`, because Django's settings load before conftest.py.
"""

import atexit
import os
import shutil
import tempfile
from contextlib import ExitStack

import pytest

for name in list(os.environ):
    if name in {"DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE"} or name.startswith(("RINGTRACE_", "OPENAI_")):
        del os.environ[name]

if "PYTEST_XDIST_WORKER" in os.environ:
    # Every core has a worker already, and these libraries' threads spin while they wait for each other.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("POLARS_MAX_THREADS", "1")

os.environ["RINGTRACE_HOME"] = tempfile.mkdtemp(prefix="ringtrace-tests-")
atexit.register(shutil.rmtree, os.environ["RINGTRACE_HOME"], ignore_errors=True)


def pytest_addoption(parser):
    parser.addoption("--shared", action="store_true", help="run on PostgreSQL and Redis, in place of SQLite")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    if not early_config.known_args_namespace.shared:
        return
    from tests import needs
    from tests.installation import free_port
    from tests.services.servers import postgresql_server, redis_server

    try:
        needs.postgresql()
        needs.redis()
    except pytest.skip.Exception as missing:
        raise pytest.UsageError(f"--shared {missing}") from None
    servers = ExitStack()
    early_config.add_cleanup(servers.close)
    # Tests commit few of their rows, so statistics would say that every table is empty, however full a test makes it.
    servers.enter_context(postgresql_server(port := free_port(), "-c", "autovacuum=off"))
    os.environ["DATABASE_URL"] = f"postgres://postgres@127.0.0.1:{port}/postgres"
    os.environ["REDIS_URL"] = url = f"redis://127.0.0.1:{(port := free_port())}/0"
    folder = servers.enter_context(tempfile.TemporaryDirectory())
    servers.enter_context(redis_server(url, folder, "--port", str(port), "--save", ""))
