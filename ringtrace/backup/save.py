"""Writing a backup. It holds the installation as it stood at one moment, and holds up no writer."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from accounts import audit
from accounts.management.base import refuse_a_newer_database
from graphml.errors import InputError
from graphml.progress import Progress, part_of
from ringtrace.backup import archive, rows
from ringtrace.backup.archive import ArchiveFile, ArchiveTable, Manifest
from ringtrace.backup.keys import keys_here
from scoring.db import bulk_sql
from scoring.events.log import card_key_fingerprint
from scoring.models import EventLog, TrainedModel

# A session's key is as good as a password, and a restore must not bring back one that has ended.
LEFT_EMPTY = {"django_session"}


def applied_migrations() -> MigrationExecutor:
    """The installation's migrations. A backup creates and migrates nothing, so it can come before an upgrade."""
    if connection.vendor != "sqlite" or connection.settings_dict["NAME"].exists():
        executor = MigrationExecutor(connection)
        if executor.loader.applied_migrations:
            refuse_a_newer_database(executor.loader)
            return executor
    place = f"in {settings.HOME}" if connection.vendor == "sqlite" else "at DATABASE_URL"
    raise InputError(f"There is no installation {place} to back up.")


def write_backup(file: IO[bytes], progress: Progress, with_keys: bool = True) -> Manifest:
    keys = keys_here() if with_keys else {}
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as zipped, _one_moment():
        executor, made_at = applied_migrations(), timezone.now()
        migrations = sorted(executor.loader.applied_migrations.keys() & executor.loader.graph.nodes.keys())
        # A file is stored before the row that names it, so every file that these rows name is there by now.
        files = _add_files(zipped, part_of(progress, 0, 0.1))
        models = rows.models_of(executor.loader.project_state(migrations))
        manifest = Manifest(
            format=archive.FORMAT,
            release=version("ringtrace"),
            made_at=made_at,
            migrations=migrations,
            files=files,
            tables=_add_tables(zipped, models, part_of(progress, 0.1, 1)),
            keys={name: archive.add(zipped, archive.key_path(name), [key.encode()]) for name, key in keys.items()},
        )
        archive.add(zipped, archive.MANIFEST, [manifest.model_dump_json(indent=1).encode()])
    return manifest


def record_backup(manifest: Manifest, name: str, with_keys: bool) -> None:
    """Audit it, and raise InputError if it lacks what its database needs, as when it ran with the wrong home."""
    executor = MigrationExecutor(connection)
    # Before an upgrade's migration the tables may not be as this code expects, so it writes none and reads little.
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        audit.record(None, "backup.made", file=name, made_at=manifest.made_at, keys=sorted(manifest.keys))
    lacking, card_key = [], keys_here().get("card.key", "").encode()
    if with_keys and EventLog.objects.exclude(card_key_fingerprint__in=["", card_key_fingerprint(card_key)]).exists():
        lacking.append("the database's card key")
    for live in TrainedModel.objects.filter(is_live=True, created_at__lt=manifest.made_at).only("name", "folder"):
        if not any(file.startswith(f"{live.folder}/") for file in manifest.files):
            lacking.append(f"the files of {live}, which is live")
    if lacking:
        raise InputError(
            f"The backup is saved, but lacks {' and '.join(lacking)}. "
            f"Give this command the server's home and variables. Its home was {settings.HOME}."
        )


@contextmanager
def _one_moment() -> Iterator[None]:
    """Not Django's `atomic`, which in SQLite takes the writers' lock. The moment is that of the first read."""
    bulk_sql.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    try:
        yield
    finally:
        connection.close()  # which also ends a query that was left half read


def _add_files(zipped: ZipFile, progress: Progress) -> dict[str, ArchiveFile]:
    names, added = list(_stored_files("")), {}
    for place, name in enumerate(names):
        progress("Saving files", place / len(names))
        with ExitStack() as stack:
            try:
                file = stack.enter_context(default_storage.open(name))
            except FileNotFoundError:  # deleted since it was listed
                continue
            added[name] = archive.add(zipped, archive.file_path(name), archive.pieces_of(file))
    return added


def _stored_files(folder: str) -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in sorted(files))
    for name in sorted(folders):
        yield from _stored_files(f"{folder}{name}/")


def _add_tables(zipped: ZipFile, models: dict[str, rows.Model], progress: Progress) -> dict[str, ArchiveTable]:
    models = {name: model for name, model in sorted(models.items()) if name not in LEFT_EMPTY}
    counts = {name: model._base_manager.count() for name, model in models.items()}
    done, total, added = 0, sum(counts.values()), {}

    def pieces(model: rows.Model) -> Iterator[bytes]:
        nonlocal done
        for lines in rows.dump(model):
            done += len(lines)
            progress("Saving the database", done / max(total, 1))
            yield b"\n".join([*lines, b""])

    for name, model in models.items():
        member, columns = archive.add(zipped, archive.table_path(name), pieces(model)), list(rows.fields_of(model))
        added[name] = ArchiveTable(**dict(member), columns=columns, rows=counts[name], last_id=rows.last_id(model))
    return added
