"""Validation of text that people type, such as reasons and notes, and masking of card numbers in it."""

import re

from graphml.data.cards import mask_cards
from graphml.errors import InputError
from scoring.models import Transaction

# Stricter than in a file's cells, since prose has lists of amounts. An IBAN is matched only to be passed over.
_TYPED_NUMBER = re.compile(r"\b[A-Z]{2}\d\d(?: [A-Z\d]{4}){2,7}(?: \d{1,3})?\b|\b(\d{4,}(?:[^\S\n]\d{2,}|-\d{2,})*)\b")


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

    def masked(match: re.Match[str]) -> str:
        if len(number := match[1] or "") <= 12:
            return match[0]
        cut = mask_cards(number)
        is_stored_id = cut != number and Transaction.objects.filter(external_id=number).exists()
        return number if is_stored_id else cut

    return _TYPED_NUMBER.sub(masked, text)
