"""Numbers as people write them, turned into exact decimal text without passing through a float."""

import polars as pl

from graphml.data.cells import VALUE, apply, as_text, rewrite, unpadded, without_exponent
from graphml.data.conventions import Ambiguity, Convention

_SPACERS = " \xa0\u2009\u202f'\u2019"
_TYPOGRAPHIC = {"\u2212": "-", "\u2013": "-"} | {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,-"}


def read_numbers(column: pl.Series, decimal_mark: Convention) -> pl.Series:
    """Canonical text ("12.5", "-3", "0"), or null where a cell is no finite number."""
    text = as_text(column)
    if column.dtype.is_numeric():
        return apply(text, pl.when(~VALUE.str.ends_with("inf")).then(VALUE))
    return decimal_mark.read(text)


def _readings(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    # The short way for plain numbers, of which only whole ones and the likes of 1.234 have a second reading.
    plain = text.str.contains(r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?$")
    grouped = VALUE.str.contains(r"^-?(?:[0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})$")
    first = apply(text, unpadded(VALUE))
    second = apply(text, pl.when(grouped).then(VALUE.str.replace(".", "", literal=True).replace("-0", "0")))
    if (others := (~plain).arg_true()).is_empty():
        return first, second
    with_point, with_comma = _written_readings(text.gather(others))
    return first.scatter(others, with_point), second.scatter(others, with_comma)


def _written_readings(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    ascii_digits = VALUE.str.replace_many(_TYPOGRAPHIC).str.replace(r"^([-+(]?)\p{Sc} ?|\s?\p{Sc}(\)?)$", "${1}${2}")
    signed = apply(text, ascii_digits.str.replace(r"^\(([^-+]+)\)$|^([^-+]+)-$", "-${1}${2}"))
    return _reading(signed, ".", ","), _reading(signed, ",", ".")


def _reading(text: pl.Series, mark: str, other: str) -> pl.Series:
    separator = f"[{other}{_SPACERS}]"
    # In threes, or in India's twos and then a three.
    grouped = f"[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}})+|[1-9][0-9]?(?:{separator}[0-9]{{2}})+{separator}[0-9]{{3}}"
    plain = f"(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-2]?[0-9]{{1,2}})?"
    fits = VALUE.str.contains(f"^[+-]? ?(?:{plain}|(?:{grouped})(?:[{mark}][0-9]*)?)$")
    bare = (
        VALUE.str.strip_chars_start("+").str.replace_many([other, *_SPACERS], [""]).str.replace(mark, ".", literal=True)
    )
    numbers = rewrite(apply(text, pl.when(fits).then(bare)), "[eE]", without_exponent)
    if numbers.str.contains(r"^-?(?:0[0-9]|\.)").any():
        numbers = numbers.str.replace(r"^(-?)\.", "${1}0.").str.replace(r"^(-?)0+([0-9])", "${1}${2}")
    return apply(numbers, unpadded(VALUE))


DECIMAL_MARK = Ambiguity(_readings, (".", ","), "decimal", "its mark may set off decimals or thousands")
