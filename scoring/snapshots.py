"""The history index on disk. It only saves time: one that is missing, damaged or of another log is passed over."""

import fcntl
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


def load_snapshot(schema: Schema) -> History | None:
    try:
        with _locked_folder() as folder:
            saved_from = (folder / FINGERPRINT).read_bytes()
            history = History.load(folder, schema)
        return history if saved_from == fingerprint(history.cutoff).encode() else None
    except FileNotFoundError:
        return None
    except Exception as error:  # whatever is wrong with it, the database has the truth
        logger.warning("The history is rebuilt from the database. %s", error)
        return None


def save_snapshot(history: History) -> None:
    try:
        with _locked_folder() as folder:
            # Deleted, never overwritten: other processes keep the old files mapped.
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700)
            history.save(folder)
            (folder / FINGERPRINT).write_text(fingerprint(history.cutoff))
    except OSError as error:
        logger.warning("The history snapshot could not be saved: %s", error)


@contextmanager
def _locked_folder() -> Iterator[Path]:
    with (settings.HOME / "snapshot.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield settings.HOME / "snapshot"
