"""What some tests need from the machine. Each function returns a path, or skips the calling test with the reason."""

import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[1]


def _program(reason, *names):
    for name in names:
        if found := shutil.which(name):
            return Path(found)
    pytest.skip(reason)


def chromium():
    """The headless shell comes first: it opens a window with a fraction of the whole browser's work."""
    return _program(
        "needs Chromium on PATH", "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
    )


def redis():
    return _program("needs redis-server on PATH", "redis-server")


def postgresql():
    """The folder that holds initdb, postgres and pg_ctl. Debian keeps it off PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    return _program("needs PostgreSQL's server programs (initdb)", *debian, "initdb").resolve().parent


def shared(relative=""):
    """A path under the `shared` folder beside the checkout, which holds the larger data sets."""
    path = REPOSITORY.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}")
    return path
