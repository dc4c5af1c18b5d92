from argparse import ArgumentParser
from typing import Any

from accounts.actions import create_user
from accounts.management.base import InstallationCommand
from accounts.management.options import add_password_option, add_role_option, choose_password, print_outcome


class Command(InstallationCommand):
    help = "Add a user, and print a generated password alone on standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        add_role_option(parser)
        parser.add_argument("--email", default="", metavar="ADDRESS", help="for notices and single sign-on")
        add_password_option(parser)

    def handle(self, *, name: str, role: list[str], email: str, password_stdin: bool, **options: Any) -> None:
        password = choose_password(password_stdin)
        user = create_user(None, name, role, password, email)
        print_outcome(f"Created {user.username} ({', '.join(user.roles)}).", password, password_stdin)
