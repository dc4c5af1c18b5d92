"""The installation's own folders and database, which no pull may read."""

from pathlib import Path

from django.conf import settings
from django.core.files.storage import FileSystemStorage, storages

from accounts.models import AuditHead
from graphml.errors import InputError

# Whatever path or host name leads to it, a database with this table is Ringtrace's, or a copy.
OWN_TABLE = AuditHead._meta.db_table


def is_own(path: Path) -> bool:
    """Whether a resolved path is the home or the stored files, or lies in them, by any mount or spelling."""
    storage = storages["default"]
    folders = [settings.HOME, *([Path(storage.location)] if isinstance(storage, FileSystemStorage) else [])]
    present = [each for each in (path, *path.parents) if each.exists()]
    return any(each.samefile(folder) for folder in folders if folder.exists() for each in present)


def outside_path(typed: str) -> Path:
    """The path with its links followed. They may change, so ask at every run."""
    if not Path(typed).is_absolute():
        raise InputError("Give the whole path, from / on.")
    if is_own(path := Path(typed).resolve()):
        raise InputError("That is in Ringtrace's own home or stored files, which no pull may read.")
    return path
