from argparse import ArgumentParser
from pathlib import Path


def add_alive_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--alive-file",
        type=Path,
        metavar="FILE",
        help="touched every few seconds while all is well",
    )
