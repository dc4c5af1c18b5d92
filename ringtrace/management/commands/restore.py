import shutil
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from accounts import audit
from accounts.management.base import PlainCommand
from graphml.errors import InputError
from graphml.progress import part_of
from ringtrace.backup.archive import open_checked
from ringtrace.backup.keys import keys_here
from ringtrace.backup.restore import refuse_a_newer_schema, restore


class Command(PlainCommand):
    help = "Restore a backup into a new RINGTRACE_HOME, or into the empty PostgreSQL database at DATABASE_URL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="what `ringtrace backup` wrote, or - for standard input")
        parser.add_argument("--check", action="store_true", help="only check that the backup is whole")

    def handle(self, *, file: str, check: bool, **options: Any) -> None:
        with _standard_input() if file == "-" else Path(file).expanduser().open("rb") as source:
            zipped, manifest = open_checked(source, part_of(self.progress, 0, 1 if check else 0.1))
            refuse_a_newer_schema(manifest)
            contents = f"{manifest.summary()}, as of {manifest.made_at:%Y-%m-%d %H:%M:%S} UTC"
            if check:
                self.say(f"The backup is whole. It holds {contents}.")
                return
            restore(zipped, manifest, Path(file).name, part_of(self.progress, 0.1, 1))
        self.say(f"Restored {contents}.")
        if not manifest.keys and not keys_here():
            self.say("Put the installation's keys back in the home, or in their variables, before you start it.")
        audit.verify()
        self.say("The audit log is intact.")


@contextmanager
def _standard_input() -> Iterator[IO[bytes]]:
    """A copy, since a ZIP file is read from its end."""
    if sys.stdin.isatty():
        raise InputError("Standard input is a terminal. Send it a backup, or name a file.")
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
        yield copy
