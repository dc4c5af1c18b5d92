from argparse import ArgumentParser
from typing import Any

from accounts.actions import set_password
from accounts.management.base import InstallationCommand
from accounts.management.options import add_password_option, choose_password, print_outcome
from accounts.models import User
from accounts.second_factor import remove_second_factor
from graphml.errors import InputError


class Command(InstallationCommand):
    help = "Give a user a new password, which ends their sessions, and print it alone on standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--remove-app", action="store_true", help="also remove their authenticator app")
        add_password_option(parser)

    def handle(self, *, name: str, remove_app: bool, password_stdin: bool, **options: Any) -> None:
        if (user := User.objects.filter(username__iexact=name).first()) is None:
            raise InputError(f"There is no user named {name!r}.")
        password = choose_password(password_stdin)
        set_password(None, user, password)
        if remove_app:
            remove_second_factor(None, user)
        print_outcome(f"Changed the password of {user.username}.", password, password_stdin)
