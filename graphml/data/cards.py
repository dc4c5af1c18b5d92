"""Replacing card numbers by a keyed hash and their last four digits, or by those digits alone, and counting them."""

import base64
import hmac
import re

import polars as pl

from graphml.data.card_numbers import (
    GAP,
    ISSUED,
    NO_CARD,
    RUN_IN_CELL,
    cards_in_cell,
    digits_of,
    is_card,
    last_four,
    replace_cards,
    typed_cards,
)
from graphml.data.cells import rewrite
from graphml.data.ibans import compact_iban, without_ibans

ENOUGH_DIGITS = re.compile(r"(?:\D*+\d){13}")  # far quicker to rule out
WHOLE_CARD = rf"^\d(?:{GAP}*\d){{11,18}}$"
_HASHED = re.compile(r"card:[a-z2-7]{24}:(\d{4})")
AS_PRINTED = rf"\d{{13,}}|\d{{4}}(?:(?:{GAP}{{1,3}}\d{{4}}){{3}}|{GAP}{{1,3}}\d{{6}}{GAP}{{1,3}}\d{{4,5}})"
_SAMPLED = 500  # of a batch's values


def may_hold_card(value: str) -> bool:
    return bool(ENOUGH_DIGITS.match(value) and re.search(RUN_IN_CELL, value)) and not NO_CARD.fullmatch(value)


def hide_cards(text: pl.Series, key: bytes) -> pl.Series:
    """Hash every card number, whether it is a whole value or sits in other text."""

    def hide(value: str) -> str:
        return value if NO_CARD.fullmatch(value) or compact_iban(value) else hide_in_text(value, key)

    if not (text.str.len_bytes() >= 13).any():
        return text
    return rewrite(text.set(text.str.contains(r"^-?\d{1,12}\.\d+$"), None), RUN_IN_CELL, hide).fill_null(text)


def hide_in_text(text: str, key: bytes) -> str:
    """Hash each run of digits that passes for a card's number, whatever it is part of."""
    return replace_cards(text, cards_in_cell(text), lambda digits: _hashed(digits, key))


def hide_card_column(text: pl.Series, key: bytes) -> pl.Series:
    """In a column of cards, a number of the right length is hashed even if it is mistyped."""
    return hide_cards(rewrite(text, WHOLE_CARD, lambda value: hide_whole_card(value, key)), key)


def hide_whole_card(value: str, key: bytes) -> str:
    return _hashed(digits_of(value), key)


def holds_hash(text: pl.Series) -> pl.Series:
    return text.str.contains(_HASHED.pattern).fill_null(False)


def is_hashed_card(value: str) -> bool:
    return bool(_HASHED.fullmatch(value))


def display_value(value: str) -> str:
    """An entity's or a feature's stored value as people should see it: a hashed card reads "•••• 4242"."""
    return _HASHED.sub(r"•••• \1", value)


def mask_cards(value: str) -> str:
    """Typed text, or a file's name, with only the last four digits of any card number."""
    return replace_cards(value, typed_cards(value), last_four)


class CardCount:
    """A count of the card numbers in a column. Of ordinary long ids, one in ten passes the Luhn check by chance."""

    def __init__(self) -> None:
        self._passes: dict[str, bool] = {}  # by each number with a card's first digits and length

    def add(self, text: pl.Series) -> None:
        text = text.filter(text.str.len_bytes() >= 13)
        text = text.filter(text.str.contains(AS_PRINTED)).unique(maintain_order=True)
        for value in text.gather_every(len(text) // _SAMPLED + 1):
            self._passes.update((number, is_card(number)) for number in _like_cards(value))

    @property
    def numbers(self) -> int:
        return len(self._passes)

    @property
    def cards(self) -> int:
        return sum(self._passes.values())

    @property
    def is_beyond_chance(self) -> bool:
        """Ordinary ids get this far in one file of 1,000 that has three, and one of 10,000 or fewer from six on."""
        return self.cards >= 3 and self.cards > min(0.75 * self.numbers, 0.2 * self.numbers + 6)


def _like_cards(value: str) -> list[str]:
    """The numbers in it that have a card's first digits and length."""
    if NO_CARD.fullmatch(value) or not re.search(AS_PRINTED, value):
        return []
    printed = re.findall(AS_PRINTED, without_ibans(value))
    return list(filter(ISSUED.fullmatch, map(digits_of, printed)))


def _hashed(digits: str, key: bytes) -> str:
    digest = hmac.digest(key, digits.encode(), "sha256")[:15]
    return f"card:{base64.b32encode(digest).decode().lower()}:{digits[-4:]}"
