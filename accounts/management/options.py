"""The commands' options for roles and passwords. A password is never an argument, which other users could read."""

import sys
from argparse import ArgumentParser
from getpass import getpass

from accounts.actions import generate_password
from accounts.roles import Role
from graphml.errors import InputError


def add_role_option(parser: ArgumentParser) -> None:
    roles = f"any of {', '.join(Role.values)}"
    parser.add_argument("--role", required=True, nargs="+", action="extend", metavar="ROLE", help=roles)


def add_password_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--password-stdin",
        action="store_true",
        help="ask for the password, or read it from a pipe, instead of generating one",
    )


def choose_password(from_stdin: bool) -> str:
    if not from_stdin:
        return generate_password()
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass("Password: ")
    if password != getpass("Once more: "):
        raise InputError("The two passwords differ.")
    return password


def print_outcome(done: str, password: str, given: bool) -> None:
    """A generated password goes alone to standard output, for scripts."""
    print(done if given else f"{done} The password, shown only now:", file=sys.stderr, flush=True)
    if not given:
        print(password)
