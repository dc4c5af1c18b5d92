"""A folder on the worker's machine, as a store of files to pull."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from graphml.errors import InputError
from scoring.sources.pulls.own_data import is_own, outside_path
from scoring.sources.pulls.remote_files import FileChangedError, RemoteFile, is_data_file, is_temporary


class Folder:
    """Links within it are not followed, so nothing outside it is read."""

    def __init__(self, location: str) -> None:
        self._root = outside_path(location)
        if not self._root.is_dir():
            raise InputError(f"There is no folder {location}.")

    def files(self, within: str = "") -> Iterator[RemoteFile]:
        with os.scandir(self._root / within) as listing:
            entries = list(listing)
        for entry in entries:
            name = within + entry.name
            with suppress(FileNotFoundError):  # it was renamed meanwhile
                if entry.is_file(follow_symlinks=False) and is_data_file(name):
                    yield _described(name, entry.stat(follow_symlinks=False))
                elif entry.is_dir(follow_symlinks=False) and self._is_searched(name):
                    yield from self.files(f"{name}/")

    def copy(self, file: RemoteFile, target: Path) -> None:
        try:
            # Without blocking, in case a pipe has taken the file's place.
            handle = os.open(self._root / file.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except FileNotFoundError:
            raise FileChangedError from None
        with open(handle, "rb") as content, target.open("wb") as copy:  # noqa: PTH123
            _require_unchanged(file, handle)
            shutil.copyfileobj(content, copy)
            _require_unchanged(file, handle)

    def _is_searched(self, name: str) -> bool:
        return name != "lost+found" and not is_temporary(f"{name}/") and not is_own(self._root / name)


def _described(name: str, stat: os.stat_result) -> RemoteFile:
    version = f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
    modified_at, changed_at = (datetime.fromtimestamp(each, UTC) for each in (stat.st_mtime, stat.st_ctime))
    return RemoteFile(name, stat.st_size, version, modified_at, changed_at)


def _require_unchanged(file: RemoteFile, handle: int) -> None:
    if _described(file.name, os.fstat(handle)).version != file.version:
        raise FileChangedError
