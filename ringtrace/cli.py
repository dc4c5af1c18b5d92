"""The `ringtrace` command: Django's command line, with a help page of the product's own commands."""

import io
import os
import sys
from difflib import get_close_matches
from importlib.metadata import version

# These variables may be set for a real installation or for another program, and must not reach these commands.
NEED_NO_SERVICES = {"demo", "inspect", "backtest"}

HELP = """\
Ringtrace finds fraud rings in transactions, and takes an analyst from the day's queue to an approved report.

usage: ringtrace COMMAND [OPTIONS]

Try it
  demo            simulate data, train and serve, in a home of its own

Bring your data
  inspect         show how a file reads, and propose a mapping
  ingest          store transactions, and score them once a model is live
  pull            fetch them on a schedule from a folder, a bucket or a database
  labels          store labels and outcomes that arrive later
  profiles        update customers' names, risk ratings and other fields
  train           train a model on what is stored
  promote         make a trained model live, or roll back
  backtest        measure detection on a file, with no database

Run it
  serve           run the web server, a worker and the schedule
  web             run the web server alone, for a shared installation
  worker          run a worker alone
  beat            run the schedule alone
  backup          save the database, files and keys, also while the server runs
  restore         restore a backup, or move an installation to PostgreSQL
  createuser      add a user with roles, and print a password
  apikey          print a new key for the API
  webhook         send verdicts and list changes to your own systems
  changepassword  give a user a new password
  verifyaudit     check that the audit log is unaltered

`ringtrace COMMAND --help` explains a command. `ringtrace help --commands` adds Django's own.
Data is kept in RINGTRACE_HOME (default ~/.ringtrace), or in PostgreSQL if DATABASE_URL is set.
"""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(HELP, end="")
    elif arguments in (["version"], ["--version"]):
        print(version("ringtrace"))
    else:
        _run(arguments)


def _run(arguments: list[str]) -> None:
    import django
    from django.core.management import execute_from_command_line, get_commands

    from graphml.errors import InputError
    from ringtrace.home import find_home

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' text, in a terminal that lacks its characters
    os.environ["DJANGO_SETTINGS_MODULE"] = "ringtrace.settings"
    reads_sources = arguments[0] == "inspect" and any(each.partition("=")[0] == "--source" for each in arguments)
    if arguments[0] in NEED_NO_SERVICES and not reads_sources:
        for variable in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(variable, None)
    try:
        django.setup()
    except InputError as error:
        sys.exit(f"CommandError: {error}")
    name, apps = arguments[0], get_commands()
    if name != "help" and name not in apps:
        guess = "".join(f" Did you mean {match}?" for match in get_close_matches(name, apps, n=1))
        sys.exit(f"CommandError: There is no command {name!r}.{guess} `ringtrace --help` lists them.")
    if apps.get(name, "").startswith("django."):
        # Django's own commands, such as `migrate`, expect the database's folder to exist.
        find_home().mkdir(mode=0o700, parents=True, exist_ok=True)
    execute_from_command_line(["ringtrace", *arguments])
