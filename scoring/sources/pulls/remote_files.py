"""What folders and buckets share: a listed file, and which names are those of finished data files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Protocol

_DATA_FILE = re.compile(r"\.((csv|tsv|txt|jsonl|ndjson|json)(\.(gz|bz2|xz|zst))?|parquet|xlsx|zip|gz)$", re.IGNORECASE)
# Hidden names, Spark's and Office's working files, and the marks that copying programs give an unfinished file.
_TEMPORARY = re.compile(
    r"(^|/)[._~]|(^|[/.])(te?mp|part|partial|filepart|incomplete|inprogress|uploading)[./]", re.IGNORECASE
)


@dataclass(frozen=True)
class RemoteFile:
    name: str  # from the folder or prefix, with slashes
    size: int
    version: str  # changes whenever the file does
    modified_at: datetime  # which orders files
    changed_at: datetime  # no program can set it back


class FileChangedError(Exception):
    """The file changed, or went, since it was listed."""


class FileStore(Protocol):
    def files(self) -> Iterator[RemoteFile]:
        """The finished data files, at any depth."""

    def copy(self, file: RemoteFile, target: Path) -> None:
        """Copy the version that was listed, or raise FileChangedError."""


def is_temporary(name: str) -> bool:
    """A folder's name ends with a slash."""
    return bool(_TEMPORARY.search(name))


def is_data_file(name: str) -> bool:
    return bool(_DATA_FILE.search(name)) and not is_temporary(name)


def fits(name: str, pattern: str) -> bool:
    """A pattern with no slash is matched against the file's own name."""
    return fnmatchcase(name if "/" in pattern else name.rpartition("/")[2], pattern or "*")
