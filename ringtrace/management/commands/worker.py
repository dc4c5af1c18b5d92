from argparse import ArgumentParser
from typing import Any

from accounts.management.base import InstallationCommand
from jobs.broker import QUEUES, prepare_broker


class Command(InstallationCommand):
    help = "Run one more worker beside `serve`. It needs the same database, broker and files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=QUEUES, help="take only training (gpu), or only the rest (default)")

    def handle(self, *, queue: str | None, **options: Any) -> None:
        from celery_app.app import run_worker

        prepare_broker()
        self.say("The worker is running.")
        run_worker([queue] if queue else QUEUES)
