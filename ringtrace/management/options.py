"""The options that several of the server's commands share."""

from argparse import ArgumentParser
from pathlib import Path


def add_port_option(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: %(default)s")


def add_alive_option(parser: ArgumentParser) -> None:
    parser.add_argument("--alive-file", type=Path, metavar="FILE", help="touched every few seconds while all is well")
