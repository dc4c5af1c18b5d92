"""Card numbers: finding them, and replacing each by a keyed hash and its last four digits before any other use."""

import base64
import hmac
import re

import polars as pl

from graphml.data.cells import rewrite
from graphml.data.ibans import compact_iban, without_ibans

_GAP = r"[\s\-\u2010-\u2015\u2212\u200b._,/]"
_RUN = rf"\d(?:{_GAP}{{0,5}}\d){{12,}}"  # read alike by Python and by Polars
_ENOUGH_DIGITS = re.compile(r"(?:\D*+\d){13}")  # far quicker to rule out
WHOLE_CARD = rf"^\d(?:{_GAP}*\d){{11,18}}$"
# The first digits and lengths that are issued, which leaves out counts of time since 1970.
_ISSUED = re.compile(
    r"[2-9]\d{15}|[3-6]\d{16,18}|4\d{12}|3[0689]\d{12}|(?:1\d|21|3[47])\d{13}|(?:5[06-8]|6\d)\d{11,13}"
)
# Fractions, UUIDs and digests have long runs of digits by chance.
UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_NO_CARD = re.compile(rf"(?i)-?\d{{1,12}}\.\d+|{UUID.pattern}|(?=.*[a-f])[\da-f]{{32,}}")
_HASHED = re.compile(r"card:[a-z2-7]{24}:(\d{4})")
_AS_PRINTED = rf"\d{{13,}}|\d{{4}}(?:(?:{_GAP}{{1,3}}\d{{4}}){{3}}|{_GAP}{{1,3}}\d{{6}}{_GAP}{{1,3}}\d{{4,5}})"
_SAMPLED = 500  # of a batch's values
_DOUBLED = (0, 2, 4, 6, 8, 1, 3, 5, 7, 9)


def may_hold_card(value: str) -> bool:
    return bool(_ENOUGH_DIGITS.match(value) and re.search(_RUN, value)) and not _NO_CARD.fullmatch(value)


def holds_card(value: str) -> bool:
    """Whether `CardCount` would count a card in it."""
    return len(value) >= 13 and any(map(_is_card, _like_cards(value)))


def hide_cards(text: pl.Series, key: bytes) -> pl.Series:
    """Hash every card number, whether it is a whole value or sits in other text."""

    def hide(value: str) -> str:
        return value if _NO_CARD.fullmatch(value) or compact_iban(value) else hide_in_text(value, key)

    if not (text.str.len_bytes() >= 13).any():
        return text
    return rewrite(text.set(text.str.contains(r"^-?\d{1,12}\.\d+$"), None), _RUN, hide).fill_null(text)


def hide_in_text(text: str, key: bytes) -> str:
    """Hash each run of digits that passes for a card's number, whatever it is part of."""
    return re.sub(_RUN, lambda run: _hide_in_run(run[0], key), text)


def hide_card_column(text: pl.Series, key: bytes) -> pl.Series:
    """In a column of cards, a number of the right length is hashed even if it is mistyped."""
    return hide_cards(rewrite(text, WHOLE_CARD, lambda value: hide_whole_card(value, key)), key)


def hide_whole_card(value: str, key: bytes) -> str:
    return _hashed(_digits(value), key)


def holds_hash(text: pl.Series) -> pl.Series:
    return text.str.contains(_HASHED.pattern).fill_null(False)


def display_value(value: str) -> str:
    """An entity's or a feature's stored value as people should see it: a hashed card reads "•••• 4242"."""
    return _HASHED.sub(r"•••• \1", value)


def mask_cards(value: str) -> str:
    """Text, such as a file's name, with only the last four digits of any card number."""
    return display_value(hide_cards(pl.Series([value]), key=b"")[0])


class CardCount:
    """A count of the card numbers in a column. Of ordinary long ids, one in ten passes the Luhn check by chance."""

    def __init__(self) -> None:
        self._passes: dict[str, bool] = {}  # by each number with a card's first digits and length

    def add(self, text: pl.Series) -> None:
        text = text.filter(text.str.len_bytes() >= 13)
        text = text.filter(text.str.contains(_AS_PRINTED)).unique(maintain_order=True)
        for value in text.gather_every(len(text) // _SAMPLED + 1):
            self._passes.update((number, _is_card(number)) for number in _like_cards(value))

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
    if _NO_CARD.fullmatch(value) or not re.search(_AS_PRINTED, value):
        return []
    printed = re.findall(_AS_PRINTED, without_ibans(value))
    return list(filter(_ISSUED.fullmatch, map(_digits, printed)))


def _hide_in_run(run: str, key: bytes) -> str:
    """A run may hold more than the card, such as its expiry date, so try each span of whole groups of digits."""
    groups = list(re.finditer(r"\d+", run))
    pieces, shown_from = [], 0
    for index, first in enumerate(groups):
        if first.start() < shown_from:
            continue
        ends = [last.end() for last in groups[index : index + 19] if 13 <= last.end() - first.start() <= 120]
        spans = [(digits, end) for end in ends if _is_card(digits := _digits(run[first.start() : end]))]
        if spans:
            digits, end = min(spans, key=lambda span: (span[1] != len(run), abs(len(span[0]) - 16)))
            pieces += [run[shown_from : first.start()], _hashed(digits, key)]
            shown_from = end
    return "".join(pieces) + run[shown_from:]


def _digits(text: str) -> str:
    """Without any zeros that pad the number to a fixed width."""
    digits = re.sub(r"\D", "", text)
    return (digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)).lstrip("0")


def _is_card(digits: str) -> bool:
    if not _ISSUED.fullmatch(digits):
        return False
    return (sum(map(int, digits[::-2])) + sum(_DOUBLED[int(digit)] for digit in digits[-2::-2])) % 10 == 0  # Luhn


def _hashed(digits: str, key: bytes) -> str:
    digest = hmac.digest(key, digits.encode(), "sha256")[:15]
    return f"card:{base64.b32encode(digest).decode().lower()}:{digits[-4:]}"
