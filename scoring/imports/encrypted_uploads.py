"""Encrypted storage of uploads. They may hold card numbers, so they are kept only until they are imported."""

import fcntl
import hmac
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from graphml.errors import InputError
from scoring.events.log import card_key

FOLDER = "uploads"
_PIECE = 2**20
_TAG = 16


def save_encrypted(content: "IO[bytes] | File[Any]", secret: str) -> str:
    """Save a file. Returns its name in storage."""
    name = f"{FOLDER}/{uuid.uuid4().hex}"
    cipher = _cipher(secret, name)
    with tempfile.TemporaryFile(dir=settings.HOME) as sealed:
        # The last piece is short, if only empty, so a file that was cut off fails to decrypt.
        for number, piece in enumerate(_pieces(content, _PIECE)):
            sealed.write(cipher.encrypt(number.to_bytes(12), piece, None))
        return default_storage.save(name, File(sealed))


@contextmanager
def decrypted(files: Iterable[list[str]], secret: str) -> Iterator[list[Path]]:
    """Files under their own names in a folder that goes with the block. Errors don't name that folder."""
    with unnamed_scratch() as folder:
        yield [_decrypt(stored, secret, folder / name) for name, stored in files]


@contextmanager
def on_disk(content: "File[Any]", name: str) -> Iterator[Path]:
    """The same, for an upload that is read at once and never saved."""
    with unnamed_scratch() as folder:
        with (folder / name).open("wb") as copy:
            copy.writelines(content.chunks())
        yield folder / name


@contextmanager
def unnamed_scratch() -> Iterator[Path]:
    """A private folder that goes with the block, and that errors don't name."""
    with _scratch() as folder:
        try:
            yield folder
        except InputError as error:
            error.args = (str(error).replace(f"{folder}/", ""),)  # it keeps its class
            raise


def delete_files(names: Iterable[str]) -> None:
    for name in names:
        default_storage.delete(name)


def saved_before(moment: datetime) -> set[str]:
    found = set()
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(FOLDER)[1]:
            if default_storage.get_modified_time(f"{FOLDER}/{name}") < moment:
                found.add(f"{FOLDER}/{name}")
    return found


def sweep_scratch() -> None:
    """Delete what a killed process left. A living one holds its folder's lock."""
    for lock_path in (settings.HOME / "scratch").glob("*.lock"):
        with suppress(BlockingIOError, FileNotFoundError), lock_path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if lock_path.with_suffix("").exists():  # or else its owner may be about to lock it
                _remove(lock_path)


@contextmanager
def _scratch() -> Iterator[Path]:
    sweep_scratch()
    lock_path = settings.HOME / "scratch" / f"{uuid.uuid4().hex}.lock"
    lock_path.parent.mkdir(mode=0o700, exist_ok=True)
    with lock_path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            lock_path.with_suffix("").mkdir(mode=0o700)
            yield lock_path.with_suffix("")
        finally:
            _remove(lock_path)


def _remove(lock_path: Path) -> None:
    shutil.rmtree(lock_path.with_suffix(""), ignore_errors=True)
    lock_path.unlink(missing_ok=True)


def _decrypt(stored: str, secret: str, path: Path) -> Path:
    cipher = _cipher(secret, stored)
    try:
        with default_storage.open(stored) as sealed, path.open("wb") as plain:
            for number, piece in enumerate(_pieces(sealed, _PIECE + _TAG)):
                plain.write(cipher.decrypt(number.to_bytes(12), piece, None))
    except (FileNotFoundError, InvalidTag):
        raise InputError(f"The uploaded copy of {path.name} is missing or damaged. Upload it again.") from None
    return path


def _pieces(file: "IO[bytes] | File[Any]", size: int) -> Iterator[bytes]:
    for piece in iter(partial(file.read, size), None):
        yield piece
        if len(piece) < size:
            return


def _cipher(secret: str, name: str) -> AESGCM:
    """Each file has a key of its own, so its pieces' numbers serve as nonces."""
    return AESGCM(hmac.digest(card_key(), f"upload {secret} {name}".encode(), "sha256"))
