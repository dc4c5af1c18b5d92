from argparse import ArgumentParser
from typing import Any

from accounts import audit
from accounts.management.base import InstallationCommand


class Command(InstallationCommand):
    help = "Check the audit log's hash chain. Keep the printed hash elsewhere to detect a rewrite of the whole log."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kept", nargs="*", metavar="HASH", help="from an earlier check; the log must still have it")

    def handle(self, *, kept: list[str], **options: Any) -> None:
        head = audit.verify(kept, self.progress)
        if head.number:
            self.say(f"The audit log is intact. Its newest entry is number {head.number}, with hash {head.hash}")
        else:
            self.say("The audit log is empty.")
