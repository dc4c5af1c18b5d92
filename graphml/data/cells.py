"""Helpers for columns of cells: trimming, blanks, folding to words, and converting each distinct value once."""

from collections.abc import Callable, Sequence
from decimal import Decimal

import polars as pl

from graphml.data.canonical_names import BLANKS, fold_word, quoted
from graphml.errors import InputError

VALUE = pl.first()  # the column that `apply` is given
_EDGES = " \t\r\n\xa0\u2007\u2009\u202f\u3000\u200b\u200e\u200f\u202a\u202c\u202d\u2060\ufeff"


def apply(column: pl.Series, expression: pl.Expr) -> pl.Series:
    return column.to_frame("value").lazy().select(expression).collect(engine="in-memory").to_series().alias(column.name)


def on_distinct(column: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    distinct = column.unique(maintain_order=True)
    converted = convert(distinct)
    if column.is_empty():
        return converted
    return column.replace_strict(distinct, converted, return_dtype=converted.dtype)


def on_stacked(columns: Sequence[pl.Series], convert: Callable[[pl.Series], pl.Series]) -> list[pl.Series]:
    """Convert columns of one type as one unnamed column: in a wide file, calls cost more than cells do."""
    groups: dict[object, list[int]] = {}
    for index, column in enumerate(columns):
        can_stack = column.dtype == pl.String or column.dtype.is_numeric()
        groups.setdefault(column.dtype if can_stack else index, []).append(index)
    converted: dict[int, pl.Series] = {}
    for group in groups.values():
        height = len(columns[group[0]])
        stacked = pl.concat([columns[index] for index in group], rechunk=True)
        whole = convert(stacked.alias("") if len(group) > 1 else stacked)
        converted |= {index: whole.slice(place * height, height) for place, index in enumerate(group)}
    return [converted[index] for index in range(len(columns))]


def rewrite(text: pl.Series, pattern: str, convert: Callable[[str], str | None]) -> pl.Series:
    """Run Python on the distinct values that match `pattern`, and leave the others alone."""
    chosen = text.filter(text.str.contains(pattern)).unique()
    if chosen.is_empty():
        return text
    return text.replace(chosen, pl.Series([convert(value) for value in chosen], dtype=pl.String))


def as_text(column: pl.Series) -> pl.Series:
    """Each cell as trimmed text, or null if it is empty. Typed numbers are spelt without exponent or padding."""
    if column.dtype.is_float() or column.dtype.is_decimal():
        text = (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)
        return apply(rewrite(text, r"e[+-]?\d", without_exponent), unpadded(VALUE))
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
        raise InputError(f"Column {quoted(column.name)} is of type {column.dtype}. Export it as text or numbers.")
    if column.dtype != pl.String:
        return column.cast(pl.String)
    text = column.str.strip_chars(_EDGES)
    if text.str.contains(r"^['=]|\x00").any():
        # 'C123' as some programs quote text; ="007" and '007 as people protect digits from a spreadsheet.
        unquoted = VALUE.str.replace(r"""(?s)^(?:'(.*)'|="(.*)"|'([+\d].*))$""", "${1}${2}${3}")
        text = apply(text, unquoted.str.replace_all("\0", "\ufffd").str.strip_chars(_EDGES))
    return text.replace("", None)


def without_blanks(text: pl.Series) -> pl.Series:
    return apply(text, pl.when(~VALUE.str.to_lowercase().is_in(BLANKS)).then(VALUE))


def is_filled(column: pl.Series) -> pl.Series:
    return without_blanks(as_text(column)).is_not_null()


def as_words(column: pl.Series) -> pl.Series:
    """Folded for comparing with a mapping's lists of values; a blank is the empty word."""
    return on_distinct(
        column, lambda cells: pl.Series(cells.name, [fold_word(word or "") for word in as_text(cells)], pl.String)
    )


def without_exponent(number: str) -> str:
    return format(Decimal(number), "f")


def unpadded(number: pl.Expr) -> pl.Expr:
    trimmed = number.str.strip_chars_end("0").str.strip_chars_end(".")
    return pl.when(number.str.contains(".", literal=True)).then(trimmed).otherwise(number).replace("-0", "0")
