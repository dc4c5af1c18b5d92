from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.management.base import InstallationCommand
from jobs.broker import QUEUES, prepare_broker
from ringtrace.management.options import add_alive_option


class Command(InstallationCommand):
    help = "Run a worker beside `serve` or `web`. It needs the same database, broker and files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=QUEUES, help="take only training (gpu), or only the rest (default)")
        add_alive_option(parser)

    def handle(self, *, queue: str | None, alive_file: Path | None, **options: Any) -> None:
        from celery_app.app import app, run_worker
        from celery_app.liveness import touch_while_consuming

        prepare_broker()
        if alive_file:
            touch_while_consuming(app, alive_file)
        self.say("The worker is running.")
        run_worker([queue] if queue else QUEUES)
