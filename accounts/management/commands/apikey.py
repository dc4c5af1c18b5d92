from argparse import ArgumentParser
from typing import Any

from accounts.api_keys import create_key
from accounts.management.base import InstallationCommand
from accounts.management.options import add_role_option


class Command(InstallationCommand):
    help = "Print a new API key, alone on standard output. It acts as the user NAME, who is added if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="a user, or a program such as checkout")
        add_role_option(parser)

    def handle(self, *, name: str, role: list[str], **options: Any) -> None:
        key, secret = create_key(None, name, role)
        self.stderr.write(f"A key for {key.user} ({', '.join(key.roles)}). It is shown only this once:", str)
        self.say(secret)
