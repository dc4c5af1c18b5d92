"""The folder that holds an installation, and the keys in it. Nothing is created until it is needed."""

import os
import secrets
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from graphml.errors import InputError

SHORTEST_KEY = 32


def find_home() -> Path:
    return Path(os.environ.get("RINGTRACE_HOME") or "~/.ringtrace").expanduser().resolve()


@cache
def read_key(path: Path, variable: str) -> str:
    """The key in the environment variable, or else in the file, which is generated on first use."""
    key = os.environ.get(variable, "").strip()
    source = variable if key else path
    if not key:
        if not path.exists():
            store_key(path, secrets.token_hex(32))
        key = path.read_text().strip()
    if len(key) < SHORTEST_KEY:
        raise InputError(f"The key in {source} is too short: it needs at least {SHORTEST_KEY} characters.")
    return key


def store_key(path: Path, key: str) -> None:
    """Unless the file exists."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(key + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        # A link appears whole and never replaces a file, so processes that race end up with one key.
        with suppress(FileExistsError):
            os.link(draft.name, path)
