"""Settings for tests that run in pytest's own process, in the temporary home of tests/environment.py."""

import os

# tests/services runs the behaviour tests again, on servers of its own.
for name in ("DATABASE_URL", "REDIS_URL"):
    if f"PRIVATE_{name}" in os.environ:
        os.environ[name] = os.environ[f"PRIVATE_{name}"]

from ringtrace.settings import *  # noqa: E402, F403
from ringtrace.settings import DATABASES, HOME  # noqa: E402

if "DATABASE_URL" not in os.environ:
    # A file, as in production: threads can't wait for an in-memory database's locks.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "ringtrace.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
