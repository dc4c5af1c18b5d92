"""The setting for how many processes train a network. It is apart from the trainer, so reading it loads no torch."""

import os

from graphml.errors import InputError

SETTING = "RINGTRACE_TRAINING_PROCESSES"
MOST_PROCESSES = 16


def training_processes() -> int:
    text = os.environ.get(SETTING) or "1"
    if not (text.isdecimal() and 1 <= int(text) <= MOST_PROCESSES):
        raise InputError(f"{SETTING} must be a whole number from 1 to {MOST_PROCESSES}, not {text!r}.")
    return int(text)
