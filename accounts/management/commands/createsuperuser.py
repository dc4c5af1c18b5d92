import os
from argparse import ArgumentParser
from typing import Any

from accounts.actions import FIRST_ADMIN_COMMAND, create_user
from accounts.management.base import InstallationCommand
from accounts.management.options import choose_password, print_outcome
from accounts.roles import Role
from graphml.errors import InputError


class Command(InstallationCommand):
    help = "Add an admin, for scripts that expect Django's command and its DJANGO_SUPERUSER_* variables."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--username", default=os.environ.get("DJANGO_SUPERUSER_USERNAME"))
        parser.add_argument("--email", default=os.environ.get("DJANGO_SUPERUSER_EMAIL", ""))
        parser.add_argument("--noinput", "--no-input", action="store_true", help="accepted; nothing is ever asked")

    def handle(self, *, username: str | None, email: str, **options: Any) -> None:
        if not username:
            raise InputError(f"Give --username, or run: {FIRST_ADMIN_COMMAND}")
        given = os.environ.get("DJANGO_SUPERUSER_PASSWORD")
        password = given or choose_password(from_stdin=False)
        user = create_user(None, username, [Role.ADMIN], password, email)
        print_outcome(f"Created {user.username} (admin).", password, given=bool(given))
