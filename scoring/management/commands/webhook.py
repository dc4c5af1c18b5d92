from argparse import ArgumentParser
from typing import Any

from accounts.management.base import InstallationCommand
from scoring.outbound.webhook import remove_webhook, set_webhook


class Command(InstallationCommand):
    help = "Send verdicts and list changes to an address, and print the signing secret alone on standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        either = parser.add_mutually_exclusive_group(required=True)
        either.add_argument("url", nargs="?", metavar="URL")
        either.add_argument("--off", action="store_true", help="send nothing more")

    def handle(self, *, url: str | None, **options: Any) -> None:
        if url is None:
            remove_webhook(None)
        else:
            self.say(set_webhook(None, url))
