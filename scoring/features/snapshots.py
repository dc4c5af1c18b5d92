"""The history index on disk. It only saves time: one that is missing, damaged or of another log is passed over."""

import fcntl
import hashlib
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

from graphml.history.schema import Schema
from scoring.events.log import fingerprint

if TYPE_CHECKING:
    from graphml.history.index import History

logger = logging.getLogger(__name__)

FINGERPRINT = "log-fingerprint"
MOST_KEPT = 3  # a live model may need another schema than the newest


def saved_time(schema: Schema) -> float:
    """When the snapshot was saved, which tells it from the next. 0 if there is none."""
    try:
        return (_folder(schema) / FINGERPRINT).stat().st_mtime
    except OSError:
        return 0


def load_snapshot(schema: Schema) -> "History | None":
    from graphml.history.index import History

    try:
        with _locked("snapshot.lock"):
            saved_from = (_folder(schema) / FINGERPRINT).read_bytes()
            history = History.load(_folder(schema), schema)
        return history if saved_from == fingerprint(history.cutoff).encode() else None
    except FileNotFoundError:
        return None
    except Exception as error:  # whatever is wrong with it, the database has the truth
        logger.warning("The history is rebuilt from the database. %s", error)
        return None


def save_snapshot(history: "History") -> None:
    """Unless another process is saving one. Those that start meanwhile load the one before."""
    try:
        with _locked("saving.lock", fcntl.LOCK_NB):
            _replace(_folder(history.schema), history)
    except BlockingIOError:
        pass
    except OSError as error:
        logger.warning("The history snapshot could not be saved: %s", error)


def _replace(folder: Path, history: "History") -> None:
    """Files are deleted and never overwritten, since other processes keep them mapped."""
    new, old = folder.with_name("new"), folder.with_name("old")
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    others = sorted(set(folder.parent.iterdir()) - {folder, new, old}, key=lambda path: -path.stat().st_mtime)
    _delete(new, old, *others[MOST_KEPT - 1 :])
    try:
        new.mkdir(mode=0o700)
        history.save(new)
        (new / FINGERPRINT).write_text(fingerprint(history.cutoff))
        with _locked("snapshot.lock"):
            if folder.exists():
                folder.rename(old)
            new.rename(folder)
    finally:
        _delete(new, old)


def _delete(*folders: Path) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def _folder(schema: Schema) -> Path:
    return Path(settings.HOME, "snapshot", hashlib.sha256(repr(schema).encode()).hexdigest()[:12])


@contextmanager
def _locked(name: str, how: int = 0) -> Iterator[None]:
    with (settings.HOME / name).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | how)
        yield
