"""The installation's keys, by the name of their file in the home."""

import os

from django.conf import settings

from graphml.errors import InputError
from ringtrace.home import store_key

VARIABLES = {"secret.key": "RINGTRACE_SECRET_KEY", "card.key": "RINGTRACE_CARD_KEY"}


def keys_here() -> dict[str, str]:
    """A variable comes before its file. A key that was never needed is not made for the backup's sake."""
    in_files = {path.name: path.read_text().strip() for path in sorted(settings.HOME.glob("*.key"))}
    return in_files | {name: key for name in VARIABLES if (key := _from_variable(name))}


def refuse_other_keys(keys: dict[str, str]) -> None:
    for name, key in keys_here().items():
        if keys.get(name, key) != key:
            remedy = f"Unset {VARIABLES[name]}" if _from_variable(name) else f"Move {settings.HOME / name} away"
            raise InputError(f"The backup's {name} differs from the one here, which is kept. {remedy} to restore it.")


def store_keys(keys: dict[str, str]) -> None:
    """One that a variable holds stays off the disk."""
    for name, key in keys.items():
        if not _from_variable(name):
            store_key(settings.HOME / name, key)


def _from_variable(name: str) -> str:
    return os.environ.get(VARIABLES.get(name, ""), "").strip()
