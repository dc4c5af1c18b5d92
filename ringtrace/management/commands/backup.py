import os
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import FileSystemStorage, default_storage
from django.utils import timezone

from accounts.management.base import PlainCommand
from graphml.errors import InputError
from ringtrace.backup.save import applied_migrations, record_backup, write_backup


class Command(PlainCommand):
    help = "Save the database, the stored files and the keys in one ZIP file. The server may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file",
            nargs="?",
            default=".",
            metavar="FILE",
            help="a new file, a folder for a dated one (default: the current folder), or - for standard output",
        )
        parser.add_argument("--without-keys", action="store_true", help="leave out the keys, to keep them elsewhere")

    def handle(self, *, file: str, without_keys: bool, **options: Any) -> None:
        applied_migrations()
        path = None if file == "-" else _new_path(file)
        with _written_whole(path) if path else _standard_output() as output:
            manifest = write_backup(output, self.progress, with_keys=not without_keys)
        self.progress.close()
        self.stderr.write(f"Saved {manifest.summary()}. The backup is not encrypted: keep it private.", str)
        if path:
            self.say(str(path))
        record_backup(manifest, path.name if path else file, with_keys=not without_keys)


def _new_path(file: str) -> Path:
    path = Path(file).expanduser().resolve()
    if path.is_dir() or file.endswith(os.sep):
        path /= f"ringtrace-{timezone.now():%Y%m%d-%H%M%S}.zip"
    if path.exists():
        raise InputError(f"{path} exists, and a backup overwrites nothing. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}.")
    if isinstance(default_storage, FileSystemStorage) and path.is_relative_to(Path(default_storage.location).resolve()):
        raise InputError(f"{default_storage.location} is part of every backup. Choose a place outside it.")
    return path


@contextmanager
def _written_whole(path: Path) -> Iterator[IO[bytes]]:
    """The file has its name only once it is complete and on the disk. Only its owner may read it."""
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".partial")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(draft).rename(path)
        _sync_folder(path.parent)
    finally:
        Path(draft).unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # some file systems can't
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    if sys.stdout.isatty():
        raise InputError("Standard output is a terminal. Send it to a file or a pipe.")
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()
