import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, NoReturn

from django.conf import settings
from django.db import connection

from accounts.management.base import PlainCommand, prepare_installation
from ringtrace.address import DEFAULT_HOST, free_address
from ringtrace.demo import DEFAULT_HOME, Demo, choose_home
from ringtrace.demo_reports import add_reports
from ringtrace.management.options import add_port_option
from ringtrace.supervisor import Supervisor
from scoring.registry.trained_models import live_model

OF_A_REAL_INSTALLATION = {"DATABASE_URL", "REDIS_URL", "RINGTRACE_SECRET_KEY", "RINGTRACE_CARD_KEY", "RINGTRACE_URL"}


class Command(PlainCommand):
    help = (
        "Simulate data, train, and serve it. The demo lives in RINGTRACE_HOME if that is new or an earlier demo, "
        f"and otherwise in {DEFAULT_HOME}."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_port_option(parser)

    def handle(self, *, port: int, **options: Any) -> None:
        address, home = free_address(DEFAULT_HOST, port), choose_home()
        if home != settings.HOME or OF_A_REAL_INSTALLATION & set(os.environ):
            self.start_again(home, port)
        demo = Demo(home)
        prepare_installation()
        if live_model() is None:
            demo.fill(self.progress)
            self.start_again(home, port)  # gives back the memory that training took
        demo.fill_queue(self.progress)
        logins = "\n".join(f"  {name:<10}{password}" for name, password in demo.logins().items())
        add_reports()
        welcome = (
            f"\nThe Ringtrace demo is at {address.url}\n\n  {'user':<10}password\n{logins}\n\n"
            f"All its data is simulated, and kept in {home}. Press Ctrl-C to stop."
        )
        Supervisor(address).run(on_ready=lambda: self.say(welcome))

    def start_again(self, home: Path, port: int) -> NoReturn:
        """Replace this process with one whose settings know only the demo's home."""
        self.progress.close()
        connection.close()
        environment = {name: value for name, value in os.environ.items() if name not in OF_A_REAL_INSTALLATION}
        command = [sys.executable, "-P", "-m", "ringtrace", "demo", "--port", str(port)]
        os.execve(sys.executable, command, environment | {"RINGTRACE_HOME": str(home)})
