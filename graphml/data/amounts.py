"""A line's amount: one column, or a debit and a credit column."""

import re
from decimal import Decimal

import polars as pl

from graphml.data.cells import as_text, as_words, is_filled, on_distinct, rewrite
from graphml.data.conventions import Convention
from graphml.data.mapping_parts import Amount
from graphml.data.numbers import read_numbers
from graphml.data.rejections import Rejections

MAX_AMOUNT = 1e15
MAX_AMOUNT_CHARACTERS = 40
TOO_LONG = "has too many digits for an amount"
_FLOAT_DIGITS = 16
_NOISE = r"\.[0-9]*(?:0{6}|9{6})[0-9]{1,2}$"
_DASHES = r"^[-\x{2013}\x{2014}]+$"  # how statements print an empty side


def without_noise(amount: str) -> str:
    """608.0500000000001 is a float's way to say 608.05. Digits that no float prints are someone's own, and stay."""
    if len(amount.lstrip("-0.").replace(".", "")) < _FLOAT_DIGITS or not re.search(_NOISE, amount):
        return amount
    value = float(amount)
    return format(Decimal(f"{value:.14g}"), "f") if amount in (repr(value), f"{value:.17g}") else amount


class AmountReader:
    def __init__(self, spec: Amount, decimal_mark: Convention) -> None:
        self._spec, self._decimal_mark = spec, decimal_mark

    def read(self, columns: dict[str, pl.Series], rejections: Rejections, *, required: bool) -> dict[str, pl.Series]:
        """`amount` as exact text, and if it may go either way, whether it is a `credit`."""
        spec = self._spec
        if not spec.columns:
            return {"amount": pl.repeat("0", len(rejections.accepted), dtype=pl.String, eager=True)}
        if not spec.column:
            debits, credits = (columns[name] for name in spec.columns)
            return self._from_two_columns(debits, credits, rejections, required)
        amount = self._numbers(columns[spec.column], rejections, required)
        if spec.direction:
            words = columns[spec.direction.column]
            side = as_words(words).replace_strict(spec.direction.meanings(), default=None, return_dtype=pl.String)
            rejections.add(side.is_null() & amount.is_not_null(), words, "is in neither list of `amount.direction`")
            return _unsigned(amount, side == "credit")
        if spec.credit_sign:
            value = amount.cast(pl.Float64)
            return _unsigned(amount, value > 0 if spec.credit_sign == "+" else value < 0)
        return {"amount": amount}

    def _from_two_columns(
        self, debits: pl.Series, credits: pl.Series, rejections: Rejections, required: bool
    ) -> dict[str, pl.Series]:
        debit, credit = (
            self._numbers(_without_dashes(side), rejections, required=False).replace("0", None)
            for side in (debits, credits)
        )
        amount, is_credit = debit.fill_null(credit), credit.is_not_null()
        rejections.add(debit.is_not_null() & is_credit, credits, "is a credit on a row that has a debit too")
        if required:
            rejections.add_plain(amount.is_null(), debits.name, "the row has neither a debit nor a credit")
        return _unsigned(amount, is_credit)

    def _numbers(self, cells: pl.Series, rejections: Rejections, required: bool) -> pl.Series:
        amount = on_distinct(cells, lambda each: rewrite(read_numbers(each, self._decimal_mark), _NOISE, without_noise))
        unread = amount.is_null()
        if not required:
            unread &= is_filled(cells)
        rejections.add(unread, cells, "is not a number")
        too_long = (amount.cast(pl.Float64).abs() >= MAX_AMOUNT) | (amount.str.len_bytes() > MAX_AMOUNT_CHARACTERS)
        rejections.add(too_long, cells, TOO_LONG)
        if self._spec.minor_units:
            has_fraction = amount.str.contains(".", literal=True)
            rejections.add(has_fraction, cells, "is not a whole number, as an amount in `minor_units` is")
        return amount


def _without_dashes(cells: pl.Series) -> pl.Series:
    return cells.set(as_text(cells).str.contains(_DASHES), None) if cells.dtype == pl.String else cells


def _unsigned(amount: pl.Series, is_credit: pl.Series) -> dict[str, pl.Series]:
    return {"amount": amount.str.strip_prefix("-"), "credit": is_credit.set(amount.is_null(), None)}
