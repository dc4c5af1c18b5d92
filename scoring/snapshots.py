"""The history index on disk. It only saves time: one that is missing, damaged or of another log is passed over."""

import fcntl
import hashlib
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from graphml.history.index import History
from graphml.history.schema import Schema
from scoring.log import fingerprint

logger = logging.getLogger(__name__)

FINGERPRINT = "log-fingerprint"
MOST_KEPT = 3  # a live model may need another schema than the newest


def load_snapshot(schema: Schema, filled: list[int]) -> History | None:
    try:
        with _locked_folder(schema) as folder:
            saved_from = (folder / FINGERPRINT).read_bytes()
            history = History.load(folder, schema)
        return history if saved_from == _origin(history, filled).encode() else None
    except FileNotFoundError:
        return None
    except Exception as error:  # whatever is wrong with it, the database has the truth
        logger.warning("The history is rebuilt from the database. %s", error)
        return None


def save_snapshot(history: History, filled: list[int]) -> None:
    try:
        with _locked_folder(history.schema) as folder:
            folder.parent.mkdir(mode=0o700, exist_ok=True)
            others = sorted(set(folder.parent.iterdir()) - {folder}, key=lambda path: -path.stat().st_mtime)
            # Deleted, never overwritten: other processes keep the old files mapped.
            for old in (folder, *others[MOST_KEPT - 1 :]):
                shutil.rmtree(old, ignore_errors=True)
            folder.mkdir(mode=0o700)
            history.save(folder)
            (folder / FINGERPRINT).write_text(_origin(history, filled))
    except OSError as error:
        logger.warning("The history snapshot could not be saved: %s", error)


def _origin(history: History, filled: list[int]) -> str:
    return f"{fingerprint(history.cutoff)} {filled}"


@contextmanager
def _locked_folder(schema: Schema) -> Iterator[Path]:
    with (settings.HOME / "snapshot.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield settings.HOME / "snapshot" / hashlib.sha256(repr(schema).encode()).hexdigest()[:12]
