"""The arrays of a history on disk. Processes share its pages, and keep to themselves those that they change."""

import json
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.errors import InputError
from graphml.history.schema import Schema

FORMAT = 2
MANIFEST = "manifest.json"
SPARE_ROWS = 4096


def _identity(schema: Schema) -> str:
    return json.dumps([FORMAT, asdict(schema)])


def write(folder: Path, schema: Schema, arrays: dict[str, NDArray[Any]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    described = {}
    for name, array in arrays.items():
        # Spare rows let a process append without copying the whole array. They stay holes in the file.
        shape = (len(array) + len(array) // 4 + SPARE_ROWS, *array.shape[1:])
        stored = np.lib.format.open_memmap(folder / f"{name}.npy", "w+", array.dtype, shape)
        stored[: len(array)] = array
        stored.flush()
        described[name] = {"rows": len(array), "checksum": zlib.crc32(stored.data)}
    (folder / MANIFEST).write_text(json.dumps({"identity": _identity(schema), "arrays": described}))


def read(folder: Path, schema: Schema) -> tuple[dict[str, NDArray[Any]], dict[str, int]]:
    """The arrays with their spare rows, and how many rows of each are in use."""
    try:
        manifest = json.loads((folder / MANIFEST).read_text())
        if manifest["identity"] != _identity(schema):
            raise ValueError("it is of another format or mapping")
        arrays = {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c")) for name in manifest["arrays"]}
        # Kernels don't check bounds, so a damaged array would crash them or give wrong scores.
        if any(zlib.crc32(array.data) != manifest["arrays"][name]["checksum"] for name, array in arrays.items()):
            raise ValueError("it is damaged")
        return arrays, {name: described["rows"] for name, described in manifest["arrays"].items()}
    except (OSError, ValueError, KeyError, EOFError) as error:
        raise InputError(f"The history snapshot in {folder} can't be used: {error}") from error
