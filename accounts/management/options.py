from argparse import ArgumentParser

from accounts.roles import Role


def add_role_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--role", required=True, nargs="+", action="extend", metavar="ROLE", help=f"any of {', '.join(Role.values)}"
    )
