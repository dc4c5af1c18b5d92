"""Validation of text that people type, such as reasons and notes, and masking of card numbers in it."""

import re
from typing import Any

from graphml.data.cards import mask_cards
from graphml.errors import InputError
from scoring.events.stored_ids import stored_among

_LONG_WORD = re.compile(r"[\w-]{13,}")


def checked_text(text: str, name: str, most: int, required: bool = True) -> str:
    text = text.replace("\r\n", "\n").strip()
    if required and not text:
        raise InputError(f"The {name} is empty.")
    if len(text) > most:
        raise InputError(f"The {name} has {len(text):,} characters, and the limit is {most:,}.")
    if "\0" in text:
        raise InputError(f"The {name} holds a null character, which can't be stored.")
    return without_cards(text)


def without_cards(text: str) -> str:
    """Typed text with each card number cut to its last four digits. A transaction's id that looks like one stays."""
    if (masked := mask_cards(text)) == text:
        return text
    words = {word for word in _LONG_WORD.findall(text) if mask_cards(word) != word}
    ids = stored_among(words)
    if not ids:
        return masked
    pieces = re.split(rf"(?<![\w-])({'|'.join(map(re.escape, ids))})(?![\w-])", text)
    return "".join(piece if piece in ids else mask_cards(piece) for piece in pieces)


def without_cards_within(value: Any) -> Any:
    """As `without_cards`, for all the text in nested lists and dictionaries."""
    if isinstance(value, dict):
        return {without_cards_within(name): without_cards_within(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [without_cards_within(each) for each in value]
    return without_cards(value) if isinstance(value, str) else value
