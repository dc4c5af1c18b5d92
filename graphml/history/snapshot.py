"""A snapshot: a history's arrays on disk. Processes share its pages, and keep to themselves those that they change."""

import json
import os
import zlib
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.errors import InputError
from graphml.history.schema import Schema

Arrays = dict[str, NDArray[Any]]

FORMAT = 6
MANIFEST = "manifest.json"
SPARE_ROWS = 4096
# A finished file is given this modification time, and any write takes it away. A file that still has it is spared the
# checksum, which would make every command read the whole history.
SEALED = 1_000_000_000
CHECKED_AT_ONCE = 1 << 22


def _identity(schema: Schema) -> str:
    return json.dumps([FORMAT, asdict(schema)])


def write(folder: Path, schema: Schema, kinds: Arrays, pieces: Iterable[Arrays]) -> None:
    """Each array is like the one of its name in `kinds`, and is made of its pieces, end to end."""
    folder.mkdir(parents=True, exist_ok=True)
    described = {name: {"rows": 0, "checksum": 0} for name in kinds}
    # Files are deleted, never overwritten: a process may have them mapped.
    for name in (MANIFEST, *kinds):
        (folder / name).unlink(missing_ok=True)
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / name).open("wb")) for name in kinds}
        for name, piece in (each for arrays in pieces for each in arrays.items()):
            content, so_far = piece.reshape(-1).view(np.uint8).data, described[name]
            files[name].write(content)
            described[name] = {"rows": so_far["rows"] + len(piece), "checksum": zlib.crc32(content, so_far["checksum"])}
        for name, file in files.items():
            file.truncate(_bytes_for(_with_spare(described[name]["rows"]), kinds[name]))
            os.fsync(file)
            os.utime(folder / name, (SEALED, SEALED))
    (folder / MANIFEST).write_text(json.dumps({"identity": _identity(schema), "arrays": described}))


def read(folder: Path, schema: Schema, kinds: Arrays) -> tuple[Arrays, dict[str, int]]:
    """The arrays with their spare rows, and how many rows of each are in use."""
    try:
        manifest = json.loads((folder / MANIFEST).read_text())
        if manifest["identity"] != _identity(schema):
            raise ValueError("it is of another format or mapping")
        described = manifest["arrays"]
        arrays = {name: _mapped(folder / name, kind, **described[name]) for name, kind in kinds.items()}
        return arrays, {name: described[name]["rows"] for name in kinds}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The history snapshot in {folder} can't be used: {error}") from error


def _with_spare(rows: int) -> int:
    """Spare rows let a process append without copying the whole array. They stay holes in the file."""
    return rows + rows // 2 + SPARE_ROWS


def _bytes_for(rows: int, kind: NDArray[Any]) -> int:
    return rows * kind.itemsize * int(np.prod(kind.shape[1:]))


def _mapped(path: Path, kind: NDArray[Any], rows: int, checksum: int) -> NDArray[Any]:
    shape, status = (_with_spare(rows), *kind.shape[1:]), path.stat()
    # Kernels don't check bounds, so a damaged array would crash them or give wrong scores.
    if status.st_size != _bytes_for(shape[0], kind) or not (
        status.st_mtime == SEALED or _is_intact(path, _bytes_for(rows, kind), checksum)
    ):
        raise ValueError("it is damaged")
    return np.asarray(np.memmap(path, kind.dtype, "c", shape=shape)) if status.st_size else np.zeros(shape, kind.dtype)


def _is_intact(path: Path, used: int, checksum: int) -> bool:
    found = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, CHECKED_AT_ONCE), b""):
            found = zlib.crc32(block[:used], found)
            if np.frombuffer(block[used:], np.uint8).any():
                return False
            used = max(used - len(block), 0)
    return found == checksum
