"""What every Ringtrace command shares: plain errors, progress, and a home that is ready for use."""

import fcntl
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.core.management import BaseCommand, CommandError, call_command
from django.core.management.base import CommandParser
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from accounts.management.progress import TerminalProgress
from graphml.errors import InputError

INTERRUPTED = 130
MIGRATION_LOCK = 0x52494E47


class PlainCommand(BaseCommand):
    """A command that needs no database and creates no home. Pass `self.progress` to long work."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }
    progress: TerminalProgress

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        return super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)

    def prepare(self) -> None:
        """Run before `handle`, with the same handling of errors."""

    def say(self, text: str) -> None:
        """Write a line to standard output at once, clear of any progress bar."""
        self.progress.close()
        self.stdout.write(text)
        self.stdout.flush()

    def execute(self, *args: Any, **options: Any) -> Any:
        self.progress = TerminalProgress()
        try:
            self.prepare()
            return super().execute(*args, **options)
        except (InputError, PermissionDenied) as error:
            raise CommandError(str(error)) from error
        except OSError as error:
            raise CommandError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error
        except UnicodeError as error:
            raise CommandError(f"An argument or the input is not UTF-8 text: {error}") from error
        except DatabaseError as error:
            raise CommandError(f"The database can't be used: {error}") from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=INTERRUPTED) from None
        finally:
            self.progress.close()
            sys.stdout.flush()


class InstallationCommand(PlainCommand):
    """A command that works on the installation, which it creates or migrates first."""

    def prepare(self) -> None:
        prepare_installation()


def prepare_installation() -> None:
    with migration_lock():
        executor = MigrationExecutor(connection)
        refuse_a_newer_database(executor.loader)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
        call_command("createcachetable", verbosity=0)


def has_installation() -> bool:
    """Whether there is one to read. Nothing is created or migrated."""
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return False
    executor = MigrationExecutor(connection)
    refuse_a_newer_database(executor.loader)
    if not executor.loader.applied_migrations:
        return False
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise InputError("The database is that of an earlier release. Run `ringtrace migrate` first.")
    return True


def unknown_migrations(names: Iterable[tuple[str, str]], loader: MigrationLoader) -> set[tuple[str, str]]:
    """Those of a later release. An app that is no longer installed has none."""
    replaced = {name for migration in loader.disk_migrations.values() for name in migration.replaces}
    return {name for name in names if name[0] in loader.migrated_apps} - loader.disk_migrations.keys() - replaced


def refuse_a_newer_database(loader: MigrationLoader) -> None:
    if unknown := unknown_migrations(loader.applied_migrations, loader):
        raise InputError(
            f"A newer Ringtrace has migrated this database ({'.'.join(min(unknown))}). "
            "Use that release, or restore a backup from before the upgrade."
        )


@contextmanager
def migration_lock() -> Iterator[None]:
    """Makes the home. Commands that start together migrate one after the other."""
    settings.HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(settings.HOME.iterdir()):
        settings.HOME.chmod(0o700)
    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        connection.ensure_connection()
        if connection.vendor == "sqlite":
            # The home may be a folder that others can read. SQLite gives its side files the database's mode.
            for path in settings.HOME.glob("ringtrace.sqlite3*"):
                path.chmod(0o600)
        _across_machines("pg_advisory_lock")
        try:
            yield
        finally:
            _across_machines("pg_advisory_unlock")


def _across_machines(lock_function: str) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {lock_function}(%s)", [MIGRATION_LOCK])
