import os
import shlex
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from accounts.actions import FIRST_ADMIN_COMMAND, has_admin
from accounts.management.base import InstallationCommand
from ringtrace.address import DEFAULT_HOST, free_address
from ringtrace.management.options import add_port_option
from ringtrace.supervisor import PARTS, Supervisor


class Command(InstallationCommand):
    help = "Run the web server, a worker and the schedule until Ctrl-C or SIGTERM."
    parts: tuple[str, ...] = PARTS

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default=DEFAULT_HOST, metavar="H", help="default: %(default)s, this machine only")
        add_port_option(parser)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        address = free_address(host, port)
        welcome = f"Ringtrace is at {address.url}"
        if address.everywhere:
            welcome += " and this machine's other addresses"
        if not has_admin():
            home = f"RINGTRACE_HOME={shlex.quote(str(settings.HOME))} " if os.environ.get("RINGTRACE_HOME") else ""
            welcome += (
                "\nThere is no admin yet. Create one in another terminal; the command prints the password:"
                f"\n\n  {home}{FIRST_ADMIN_COMMAND}\n"
            )
        Supervisor(address, self.parts).run(on_ready=lambda: self.say(welcome))
