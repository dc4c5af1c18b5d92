"""Keeps tests away from a real installation. Loaded with `-p`, because Django's settings load before conftest.py."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name in {"DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE"} or name.startswith(("RINGTRACE_", "OPENAI_")):
        del os.environ[name]

if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # OpenMP's threads spin while they wait for a busy core

os.environ["RINGTRACE_HOME"] = tempfile.mkdtemp(prefix="ringtrace-tests-")
atexit.register(shutil.rmtree, os.environ["RINGTRACE_HOME"], ignore_errors=True)
