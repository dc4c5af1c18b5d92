from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.management.base import InstallationCommand
from jobs.broker import prepare_broker
from ringtrace.management.options import add_alive_option


class Command(InstallationCommand):
    help = "Run the schedule alone, beside `web` and `worker`. One is enough, and a second does no harm."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_alive_option(parser)

    def handle(self, *, alive_file: Path | None, **options: Any) -> None:
        from celery_app.app import run_beat
        from celery_app.liveness import touch_after_sending

        prepare_broker()
        if alive_file:
            touch_after_sending(alive_file)
        self.say("The schedule is running.")
        run_beat()
