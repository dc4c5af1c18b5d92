"""Feature columns as canonical text, so that a value is spelt the same from any file."""

from collections.abc import Sequence

import polars as pl

from graphml.data.canonical_names import NA
from graphml.data.cards import hide_cards
from graphml.data.cells import VALUE, apply, as_text, on_distinct, on_stacked, without_blanks
from graphml.data.conventions import Convention
from graphml.data.numbers import read_numbers

NA_IS_BLANK = "Imports read NA as a blank. To keep it, as for Namibia, name its column in the mapping's `keep_na`."
# Codes that a number's spelling would damage: 007, 1E5, and long groups of digits.
_CODE = r"^(?:0\d|\d+[eE]\d+$|\(\d+\)$|\d+-$)"
_TIME = r"^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:(\.\d*[1-9])0*|\.0+)?(?:Z|\+00:00)?$"
_WORDS = {"true": "true", "false": "false", "inf": None, "-inf": None, "infinity": None, "-infinity": None}


def read_features(columns: Sequence[pl.Series], decimal_mark: Convention, card_key: bytes) -> list[pl.Series]:
    def read(cells: pl.Series) -> pl.Series:
        return hide_cards(_canonical(cells, decimal_mark), card_key)

    def read_stack(cells: pl.Series) -> pl.Series:
        sample = cells.gather_every(len(cells) // 20_000 + 1)
        return on_distinct(cells, read) if sample.n_unique() < 0.8 * len(sample) else read(cells)

    return on_stacked(columns, read_stack)


def with_na(read: pl.Series, cells: pl.Series) -> pl.Series:
    """A feature that was read from those cells, with NA as a value."""
    return read.set((as_text(cells) == NA).fill_null(False), NA)


def _canonical(cells: pl.Series, decimal_mark: Convention) -> pl.Series:
    if cells.dtype.is_numeric():
        return read_numbers(cells, decimal_mark)
    text = as_text(cells)
    numbers = decimal_mark.read(text.set(text.str.contains(_CODE), None))
    if numbers.null_count() == text.null_count():
        return numbers
    tidy = VALUE.str.normalize("NFC").str.replace(_TIME, "${1} ${2}${3}").str.replace_all(r"\s+", " ")
    words = VALUE.str.to_lowercase().replace_strict(_WORDS, default=tidy, return_dtype=pl.String)
    return numbers.fill_null(apply(without_blanks(text), words))
