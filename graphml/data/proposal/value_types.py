"""What a column holds, told by the shape of its values alone."""

from typing import Literal

import polars as pl

from graphml.data.ibans import IBAN_LIKE, compact_iban
from graphml.data.proposal.column_profile import MOST, VALUES_TRIED, ColumnProfile, mostly

Shape = Literal[
    "iban", "email", "ip", "phone", "card", "masked card", "last four", "expiry", "decimal", "words", "code"
]

_MASK = r"[*xX•#·. \-]"
_PATTERNS: dict[Shape, str] = {
    "email": r"^(?:[^<>@]*<)?[^@\s]+@[^@\s]+\.[^@\s]+$",
    "phone": r"^\(?\+[1-9]\d{0,2}(?:[ ()./\-]{0,2}\d){7,13}$",
    "masked card": rf"^\d{{4}}[ \-]?\d{{2,4}}{_MASK}*[*xX•#·.]{_MASK}+\d{{4}}$",
    "last four": rf"^(?:[\p{{L}} ]*|\d{{1,4}}){_MASK}*(?:[xX•#·.]{{2}}|\*){_MASK}*\d{{4}}$|^[\p{{L}} ]+ \d{{4}}$",
    "expiry": r"^(?:0?[1-9]|1[0-2]) ?[/\-.] ?(?:20)?[1-4]\d$|^20[1-4]\d[/\-](?:0[1-9]|1[0-2])$",
    "words": r"^\p{L}[\p{L}\p{M}.,'\u2019&\-]*(?: [\p{L}\p{M}.,'\u2019&\-]+)+$",
}
_IP = r"(?i)^(?:(?:\d{1,3}\.){3}\d{1,3}|(?:[\da-f]{1,4}:){7}[\da-f]{1,4}|[\da-f:]*::[\da-f:.]*)$"


def shape_of(column: ColumnProfile) -> Shape:
    """Several words with no digit, as in a name, are "words", and any other key is a "code"."""
    values = column.values.head(VALUES_TRIED)
    if mostly(values, IBAN_LIKE) and sum(bool(compact_iban(value)) for value in values) >= MOST * len(values):
        return "iban"
    if column.holds_ips or (values.str.contains(":").any() and mostly(values, _IP)):
        return "ip"
    for shape, pattern in _PATTERNS.items():
        if mostly(values, pattern) and not (shape == "phone" and mostly(values, r"^\+\d+\.\d\d?$")):
            return shape
    if column.holds_cards:
        return "card"
    if _are_last_fours(values):
        return "last four"
    return "decimal" if values.str.contains(r"^-?\d+[.,]\d*[1-9]\d*$").any() else "code"


def _are_last_fours(values: pl.Series) -> bool:
    """They are strewn from 0000 to 9999, where serial numbers lie close together."""
    if len(values) < 3 or not values.str.contains(r"^[0-9]{1,4}$").all():
        return False
    numbers = values.cast(pl.Int64).sort()
    return bool(numbers[-1] - numbers[0] > 4000)
