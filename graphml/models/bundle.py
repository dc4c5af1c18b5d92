"""A model's folder: a JSON description, and files of weights with their checksums. Nothing in it is a pickle."""

import hashlib
import json
from pathlib import Path
from typing import Any

from graphml.errors import InputError

FORMAT = 2  # the first has no `schema` or `kinds`, and one source
MANIFEST = "model.json"


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write(folder: Path, description: dict[str, Any], files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    manifest = {"format": FORMAT, **description, "files": {name: _checksum(content) for name, content in files.items()}}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1, allow_nan=False))


def read(folder: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] not in (1, FORMAT):
            raise InputError(f"The model has format version {manifest['format']}, and this Ringtrace reads {FORMAT}.")
        files = {name: (folder / Path(name).name).read_bytes() for name in manifest["files"]}
    except OSError as error:
        raise InputError(f"The model's file {Path(error.filename).name} can't be read: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"The model's file {MANIFEST} is damaged.") from error
    for name, content in files.items():
        if _checksum(content) != manifest["files"][name]:
            raise InputError(f"The model's file {name} is damaged.")
    return manifest, files
