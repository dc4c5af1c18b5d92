"""A backup's ZIP file: a manifest, a file of JSON lines for each table, the stored files, and the keys."""

import hashlib
import lzma
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Annotated
from zipfile import BadZipFile, ZipFile

from pydantic import AfterValidator, BaseModel, StringConstraints

from graphml.errors import InputError
from graphml.humanize import count, listed
from graphml.progress import Progress

FORMAT = 1  # rises only if the layout changes. The migrations that a manifest names say what its tables hold
MANIFEST = "manifest.json"
PIECE = 2**20

_DAMAGE = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError, ValueError, RuntimeError, OSError)


def _inside_the_storage(name: str) -> str:
    if {"", ".", ".."} & set(name.split("/")):
        raise ValueError("a file's name leads outside the storage")
    return name


class ArchiveFile(BaseModel):
    size: int
    sha256: str


class ArchiveTable(ArchiveFile):
    columns: list[str]
    rows: int
    last_id: int  # the highest that was ever given out, so that a deleted row's id is not given again


class Versioned(BaseModel):
    """The part of a manifest that every release can read."""

    format: int
    release: str


class Manifest(Versioned):
    made_at: datetime
    migrations: list[tuple[str, str]]
    tables: dict[str, ArchiveTable]
    files: dict[Annotated[str, AfterValidator(_inside_the_storage)], ArchiveFile]
    keys: dict[Annotated[str, StringConstraints(pattern=r"^[\w-]+\.key$")], ArchiveFile]

    def members(self) -> dict[str, ArchiveFile]:
        tables: dict[str, ArchiveFile] = {table_path(name): table for name, table in self.tables.items()}
        files = {file_path(name): member for name, member in self.files.items()}
        return tables | files | {key_path(name): member for name, member in self.keys.items()}

    def summary(self) -> str:
        rows = sum(table.rows for table in self.tables.values())
        return listed([count(rows, "row"), count(len(self.files), "file"), count(len(self.keys), "key")])


def table_path(name: str) -> str:
    return f"tables/{name}.jsonl"


def file_path(name: str) -> str:
    return f"files/{name}"


def key_path(name: str) -> str:
    return f"keys/{name}"


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(PIECE), b"")


def measure(pieces: Iterable[bytes], copy_to: IO[bytes] | None = None) -> ArchiveFile:
    digest, size = hashlib.sha256(), 0
    for piece in pieces:
        digest.update(piece)
        size += len(piece)
        if copy_to is not None:
            copy_to.write(piece)
    return ArchiveFile(size=size, sha256=digest.hexdigest())


def add(archive: ZipFile, path: str, pieces: Iterable[bytes]) -> ArchiveFile:
    with archive.open(path, "w", force_zip64=True) as member:
        return measure(pieces, member)


def open_checked(file: IO[bytes], progress: Progress) -> tuple[ZipFile, Manifest]:
    """Read every byte and compare it with the manifest, so that damage is found before anything is restored."""
    with _or_refuse("This is no Ringtrace backup, or it was cut short."):
        archive = ZipFile(file)
        archive.getinfo(MANIFEST)
    with _or_refuse(f"The backup is damaged: {MANIFEST} can't be read."):
        text = archive.read(MANIFEST)
        if (found := Versioned.model_validate_json(text)).format > FORMAT:
            raise newer_release(found)
        manifest = Manifest.model_validate_json(text)
    members = manifest.members()
    done, total = 0, sum(member.size for member in members.values())
    for path, member in members.items():
        progress("Checking the backup", done / max(total, 1))
        with _or_refuse(f"The backup is damaged: {path} is missing or has changed."), archive.open(path) as content:
            if measure(pieces_of(content)).sha256 != member.sha256:
                raise BadZipFile
        done += member.size
    return archive, manifest


def newer_release(backup: Versioned) -> InputError:
    return InputError(f"The backup is from a newer Ringtrace, {backup.release}. Restore it with that one or a later.")


@contextmanager
def _or_refuse(cause: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(cause) from error
