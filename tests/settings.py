"""Settings for tests that run in pytest's own process, in the temporary home of tests/environment.py."""

import os

from ringtrace.settings import *  # noqa: F403
from ringtrace.settings import DATABASES, HOME

if "DATABASE_URL" not in os.environ:
    # A file, as in production: threads can't wait for an in-memory database's locks.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "ringtrace.sqlite3")}
    # Only tests of real processes kill anything, so these needn't wait for the disk.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
