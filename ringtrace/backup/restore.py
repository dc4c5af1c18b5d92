"""Restoring a backup into an empty database: all of it or, after any failure, none of its rows."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import ZipFile

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from accounts import audit
from accounts.management.base import migration_lock, prepare_installation, unknown_migrations
from graphml.errors import InputError
from graphml.progress import Progress
from ringtrace.backup import archive, bulk_load, rows
from ringtrace.backup.archive import Manifest
from ringtrace.backup.keys import refuse_other_keys, store_keys
from scoring.db import bulk_sql


def refuse_a_newer_schema(manifest: Manifest) -> None:
    loader = MigrationLoader(None)
    if unknown_migrations(manifest.migrations, loader) or dict(manifest.migrations).keys() - loader.migrated_apps:
        raise archive.newer_release(manifest)


def restore(zipped: ZipFile, manifest: Manifest, name: str, progress: Progress) -> None:
    """Build the tables as they were when the backup was made, fill them, and then migrate as any upgrade does."""
    keys = {key: zipped.read(archive.key_path(key)).decode() for key in manifest.keys}
    with migration_lock():
        _refuse_a_used_database()
        refuse_other_keys(keys)
        missing = _missing_files(manifest)
        # SQLite changes a schema inside a transaction only if these checks were turned off outside it.
        with bulk_load.one_large_transaction(), connection.constraint_checks_disabled(), transaction.atomic():
            progress("Creating the tables", 0)
            models = _create_tables(manifest)
            with _naming("references between tables, or its unique values"), bulk_load.indexes_built_last(models):
                _fill(zipped, manifest, models, progress)
                progress("Building the indexes", 1)
            # Caches and snapshots know a log by this id. Any that are left describe what came after the backup.
            models["scoring_eventlog"]._base_manager.update(uid=uuid.uuid4())
            store_keys(keys)
            for file in missing:
                progress("Restoring files", 1)
                _store_file(zipped, file)
    prepare_installation()
    if connection.vendor == "postgresql":
        bulk_sql.execute("ANALYZE")
    audit.record(None, "backup.restored", file=name, made_at=manifest.made_at, release=manifest.release)


def _refuse_a_used_database() -> None:
    if not connection.introspection.table_names():
        return
    if connection.vendor == "sqlite":
        found, remedy = f"{settings.HOME} already holds an installation", "Set RINGTRACE_HOME to a new folder"
    else:
        found, remedy = "The database at DATABASE_URL already has tables", "Create a new, empty one"
    raise InputError(f"{found}, and a restore overwrites nothing. {remedy}.")


def _missing_files(manifest: Manifest) -> list[str]:
    """A home that moves to PostgreSQL has the files already."""
    missing = []
    for name, member in manifest.files.items():
        if not default_storage.exists(name):
            missing.append(name)
            continue
        with default_storage.open(name) as file:
            if archive.measure(archive.pieces_of(file)) != member:
                raise InputError(f"files/{name} differs from the backup's, and is kept. Move it away to restore.")
    return missing


def _store_file(zipped: ZipFile, name: str) -> None:
    try:
        with zipped.open(archive.file_path(name)) as content:
            default_storage.save(name, File(content))
    except BaseException:
        default_storage.delete(name)  # half a file would stand in the way of the next try
        raise


def _create_tables(manifest: Manifest) -> dict[str, rows.Model]:
    executor = MigrationExecutor(connection)
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [step for step in everything if (step[0].app_label, step[0].name) in manifest.migrations]
    return rows.models_of(executor.migrate(None, plan))


def _fill(zipped: ZipFile, manifest: Manifest, models: dict[str, rows.Model], progress: Progress) -> None:
    done, total = 0, sum(table.rows for table in manifest.tables.values())
    for name, table in manifest.tables.items():
        if name not in models or set(table.columns) != rows.fields_of(models[name]).keys():
            raise InputError(f"The backup's table {name} is not as its migrations make it. Another build made it.")
        with _naming(f"table {name}"), zipped.open(archive.table_path(name)) as file:
            bulk_sql.execute(f"DELETE FROM {connection.ops.quote_name(name)}")  # rows that a migration put there
            for count in rows.load(models[name], table.columns, file):
                done += count
                progress("Restoring the database", done / total)
        rows.set_last_id(models[name], table.last_id)


@contextmanager
def _naming(part: str) -> Iterator[None]:
    try:
        yield
    except (DataError, IntegrityError) as error:
        raise InputError(f"The database refuses the backup's {part}, so nothing was restored: {error}") from error
