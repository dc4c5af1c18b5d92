"""Indexes of the log on disk. They only save time: one that is missing, damaged or of another log is passed over."""

import fcntl
import hashlib
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from django.conf import settings

from graphml.history.schema import Schema
from scoring.events.log import fingerprint
from scoring.models import Source

if TYPE_CHECKING:
    from graphml.history.index import History

logger = logging.getLogger(__name__)

HISTORY = "snapshot"
FINGERPRINT = "log-fingerprint"


class Saveable(Protocol):
    schema: Schema
    cutoff: int

    def save(self, folder: Path) -> None: ...


Saved = TypeVar("Saved", bound=Saveable)


def most_kept() -> int:
    """Of indexes, and of their snapshots. Each source's live model may need another schema than the newest."""
    return 2 + max(Source.objects.count(), 1)


def saved_time(schema: Schema) -> float:
    """When the snapshot was saved, which tells it from the next. 0 if there is none."""
    try:
        return (_folder(schema, HISTORY) / FINGERPRINT).stat().st_mtime
    except OSError:
        return 0


def load_snapshot(schema: Schema) -> "History | None":
    from graphml.history.index import History

    return load_saved(schema, History.load, HISTORY)


def load_saved(schema: Schema, load: Callable[[Path, Schema], Saved], kind: str) -> Saved | None:
    """`kind` is the folder in the home that keeps such snapshots."""
    try:
        with _locked("snapshot.lock"):
            saved_from = (_folder(schema, kind) / FINGERPRINT).read_bytes()
            saved = load(_folder(schema, kind), schema)
        return saved if saved_from == fingerprint(saved.cutoff).encode() else None
    except FileNotFoundError:
        return None
    except Exception as error:  # whatever is wrong with it, the database has the truth
        logger.warning("The history is rebuilt from the database. %s", error)
        return None


def save_snapshot(history: Saveable, kind: str = HISTORY) -> None:
    """Unless another process is saving one. Those that start meanwhile load the one before."""
    try:
        with _locked("saving.lock" if kind == HISTORY else f"{kind}.lock", fcntl.LOCK_NB):
            _replace(_folder(history.schema, kind), history)
    except BlockingIOError:
        pass
    except OSError as error:
        logger.warning("The history snapshot could not be saved: %s", error)


def _replace(folder: Path, history: Saveable) -> None:
    """Files are deleted and never overwritten, since other processes keep them mapped."""
    new, old = folder.with_name("new"), folder.with_name("old")
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    others = sorted(set(folder.parent.iterdir()) - {folder, new, old}, key=lambda path: -path.stat().st_mtime)
    _delete(new, old, *others[most_kept() - 1 :])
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


def _folder(schema: Schema, kind: str) -> Path:
    return Path(settings.HOME, kind, hashlib.sha256(repr(schema).encode()).hexdigest()[:12])


@contextmanager
def _locked(name: str, how: int = 0) -> Iterator[None]:
    with (settings.HOME / name).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | how)
        yield
