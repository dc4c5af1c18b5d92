import sys
from argparse import ArgumentParser
from dataclasses import fields
from datetime import timedelta
from getpass import getpass
from pathlib import Path
from time import sleep
from typing import Any

from django.utils import timezone

from accounts.management.base import InstallationCommand
from graphml.data.mapping import load_mapping
from graphml.errors import InputError
from graphml.humanize import count
from jobs.runner import run_here
from scoring.imports.transactions import TransactionsImported
from scoring.management.output import import_summary
from scoring.models import Pull
from scoring.sources.names import source_named, with_source
from scoring.sources.pulls import actions
from scoring.sources.pulls.job import in_turn, run_pull

ON_ONE_PULL = {
    "pause": "run it no more, until it is resumed",
    "resume": "run it on its schedule again",
    "secret": "ask for a new password or key, or read it from a pipe",
    "accept": "accept its changed columns",
    "remove": "forget it, and keep the rows that it stored",
}
LONGEST_WAIT = timedelta(seconds=actions.SETTLE_SECONDS)


class Command(InstallationCommand):
    help = "Pull a source on a schedule from a folder, a bucket or a database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        steps = parser.add_subparsers(dest="step", required=True)
        _add_settings(steps.add_parser("add", help="try a place, and pull from it from now on", allow_abbrev=False))
        steps.add_parser("list", help="show each pull, and how its last run went")
        steps.add_parser("run", help="run one now, or all that aren't paused").add_argument(
            "number", type=int, nargs="?", metavar="NUMBER"
        )
        for step, does in ON_ONE_PULL.items():
            steps.add_parser(step, help=does).add_argument("number", type=int, metavar="NUMBER")

    def handle(self, *, step: str, **options: Any) -> None:
        if step == "add":
            self.add(options)
        elif step == "list":
            self.say("\n".join(map(_described, Pull.objects.all())) or "There is no pull. See: ringtrace pull add -h")
        elif step == "run":
            number = options["number"]
            self.run(list(in_turn(Pull.objects.filter(is_paused=False))) if number is None else [_numbered(number)])
        elif step == "remove":
            actions.remove_pull(None, pull := _numbered(options["number"]))
            self.say(f"Removed {pull}. The rows that it stored stay.")
        elif step == "accept":
            actions.accept_columns(None, pull := _numbered(options["number"]))
            self.say(f"Accepted the columns of {pull}. To run it now: ringtrace pull run {pull.pk}")
        else:
            self.change(step, _numbered(options["number"]))

    def add(self, options: dict[str, Any]) -> None:
        mapping = with_source(load_mapping(options["mapping"]), options["source"]) if options["mapping"] else None
        options["secret"] = _read_secret() if options["secret_stdin"] else ""
        typed = actions.PullSettings(**{each.name: options[each.name] for each in fields(actions.PullSettings)})
        pull = actions.add_pull(None, mapping or source_named(options["source"]), typed)
        self.say(f"Added {pull}. A worker runs it, and so does: ringtrace pull run {pull.pk}")

    def change(self, step: str, pull: Pull) -> None:
        if step == "secret":
            actions.set_secret(None, pull, _read_secret())
        else:
            actions.set_paused(None, pull, step == "pause")
        self.say(_described(pull))

    def run(self, pulls: list[Pull]) -> None:
        if not pulls:
            raise InputError("There is no pull to run.")
        failures = []
        for pull in pulls:
            self.run_to_its_end(pull)
            if pull.error:
                failures.append(f"Pull {pull.pk} failed: {pull.error}")
            else:
                self.say(_described(pull))
        if failures:
            raise InputError("\n".join(failures))

    def run_to_its_end(self, pull: Pull) -> None:
        """With one wait for files that have only just come."""
        self.run_once(pull)
        wait = max(pull.next_at - timezone.now(), timedelta())
        if pull.waiting and wait <= LONGEST_WAIT:
            self.say(f"Waiting {wait.total_seconds():.0f} s for {count(pull.waiting, 'file')} to settle.")
            sleep(wait.total_seconds())
            self.run_once(pull)

    def run_once(self, pull: Pull) -> None:
        def report(imported: TransactionsImported) -> None:
            self.say(import_summary(imported))

        run_here("pull", lambda progress: run_pull(progress, pull.pk, report, takes_turns=False), self.progress)
        pull.refresh_from_db()


def _add_settings(parser: ArgumentParser) -> None:
    places = "a folder, s3://BUCKET/PREFIX, postgresql://USER@HOST/NAME or sqlite:////PATH"
    parser.add_argument("location", type=_location, metavar="LOCATION", help=places)
    parser.add_argument("--source", metavar="NAME", help="the source that the rows belong to (default: the first)")
    parser.add_argument("--mapping", type=Path, help="for a source that has none yet, which is then created")
    every = "between runs (default: %(default)s)"
    parser.add_argument(
        "--every", dest="every_minutes", type=int, default=actions.EVERY_MINUTES, metavar="MINUTES", help=every
    )
    secret = "ask for the database's password or the bucket's KEY_ID:SECRET, or read it from a pipe"
    parser.add_argument("--secret-stdin", action="store_true", help=secret)

    files = parser.add_argument_group("files")
    files.add_argument("--pattern", default="", help="such as 'orders-*.csv' (default: every data file)")
    settle = "for which a folder's file must be unchanged (default: %(default)s)"
    files.add_argument(
        "--settle", dest="settle_seconds", type=int, default=actions.SETTLE_SECONDS, metavar="SECONDS", help=settle
    )
    files.add_argument("--endpoint", default="", metavar="URL", help="of a bucket that is not Amazon's")
    files.add_argument("--region", default="", help="of the bucket")

    database = parser.add_argument_group("a database")
    database.add_argument("--query", default="", metavar="SQL", help="one SELECT, with no condition on the cursor")
    cursor = "the query's column that grows with each new or changed row"
    database.add_argument("--cursor", dest="cursor_column", default="", metavar="COLUMN", help=cursor)
    late = "by which a row may commit late (default: %(default)s)"
    database.add_argument(
        "--overlap", dest="overlap_minutes", type=int, default=actions.OVERLAP_MINUTES, metavar="MINUTES", help=late
    )


def _location(typed: str) -> str:
    return str(Path(typed).absolute()) if typed and ":/" not in typed else typed


def _read_secret() -> str:
    return getpass("Password, or KEY_ID:SECRET: ") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")


def _numbered(number: int) -> Pull:
    if pull := Pull.objects.filter(pk=number).first():
        return pull
    raise InputError(f"There is no pull {number}. `ringtrace pull list` shows them.")


def _described(pull: Pull) -> str:
    schedule = "paused" if pull.is_paused else f"every {count(pull.every_minutes, 'minute')}"
    ran = f"last run {pull.ran_at:%F %H:%M} UTC" if pull.ran_at else "not run yet"
    lines = [f"Pull {pull.pk}: {pull.source} from {pull.location}, {schedule}, {ran}."]
    if pull.error:
        lines.append(f"It failed: {pull.error}")
    elif pull.column_change:
        lines.append(f"Its columns have changed. {pull.column_change} Next: ringtrace pull accept {pull.pk}")
    if pull.waiting:
        lines.append(f"{count(pull.waiting, 'file')} may still be being written, and will be taken later.")
    return "\n  ".join(lines)
