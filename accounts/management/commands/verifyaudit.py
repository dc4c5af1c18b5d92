from typing import Any

from accounts import audit
from accounts.management.base import InstallationCommand


class Command(InstallationCommand):
    help = "Check the audit log's hash chain. Keep the printed hash elsewhere to detect a rewrite of the whole log."

    def handle(self, **options: Any) -> None:
        head = audit.verify()
        if head.number:
            self.say(f"The audit log is intact. Its newest entry is number {head.number}, with hash {head.hash}")
        else:
            self.say("The audit log is empty.")
