"""Amounts and their currencies. No two currencies meet without a rate."""

import re
from dataclasses import replace
from decimal import Decimal

import polars as pl

from graphml.data.cells import VALUE, apply, as_text, on_distinct, rewrite
from graphml.data.conventions import Convention
from graphml.data.mapping_parts import Currency
from graphml.data.numbers import DECIMAL_MARK, read_numbers
from graphml.data.rejections import Rejections
from graphml.data.spelling import quoted
from graphml.errors import InputError

MAX_AMOUNT = 1e15
MAX_AMOUNT_CHARACTERS = 40
_FLOAT_DIGITS = 16
_NOISE = r"\.[0-9]*(?:0{6}|9{6})[0-9]{1,2}$"

# The currencies that a sign can stand for. A sign that isn't listed contradicts none.
_SIGNS = {
    "$": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP BRL BBD BSD BZD FJD GYD JMD KYD NAD TTD XCD",
    "US$": "USD",
    "R$": "BRL",
    "€": "EUR",
    "£": "GBP EGP GIP",
    "¥": "JPY CNY",
    "₹": "INR",
    "₩": "KRW",
    "₽": "RUB",
    "₺": "TRY",
    "₦": "NGN",
    "zł": "PLN",
    "Kč": "CZK",
    "kr": "SEK NOK DKK ISK",
}
_OTHER_CODES = "CHF HUF RON BGN UAH ILS AED SAR QAR KWD BHD OMR JOD ZAR KES GHS MAD PKR BDT LKR IDR MYR THB VND PHP PEN"
_CODES = sorted({code for codes in (*_SIGNS.values(), _OTHER_CODES) for code in codes.split()})
_SIGN = rf"[A-Z]{{0,2}}\p{{Sc}}|{'|'.join(_CODES)}|zł|Kč|kr\.?|Rs\.?"


def without_currency_sign(text: pl.Series) -> pl.Series:
    return text.str.replace(rf"^([-+(\x{{2212}}]?)\s*(?:{_SIGN})\s*|\s*(?:{_SIGN})(\)?)$", "${1}${2}")


def currency_shown(amounts: pl.Series, heading: str) -> str | None:
    """The one currency that the signs on some amounts, or else in their heading, stand for. $ and ¥ settle nothing."""
    signs = set(_signs(amounts).drop_nulls()) or {*re.findall(r"[^\s()\[\]_]+", heading)} & {*_SIGNS, *_CODES}
    codes = set.intersection(*({"GBP"} if sign == "£" else _codes(sign) for sign in signs)) if signs else set()
    return codes.pop() if len(codes) == 1 else None


def without_noise(amount: str) -> str:
    """608.0500000000001 is a float's way to say 608.05. Digits that no float prints are someone's own, and stay."""
    if len(amount.lstrip("-0.").replace(".", "")) < _FLOAT_DIGITS or not re.search(_NOISE, amount):
        return amount
    value = float(amount)
    return format(Decimal(f"{value:.14g}"), "f") if amount in (repr(value), f"{value:.17g}") else amount


class MoneyReader:
    def __init__(self, currency: Currency | None, decimal_mark: Convention) -> None:
        self._currency = currency
        self._decimal_mark = decimal_mark
        self._signs_seen: set[str] = set()

    def read(self, amounts: pl.Series, currencies: pl.Series | None, rejections: Rejections) -> dict[str, pl.Series]:
        amount = on_distinct(
            amounts, lambda cells: rewrite(read_numbers(cells, self._decimal_mark), _NOISE, without_noise)
        )
        rejections.add(amount.is_null(), amounts, "is not a number")
        value = amount.cast(pl.Float64)
        too_long = (value.abs() >= MAX_AMOUNT) | (amount.str.len_bytes() > MAX_AMOUNT_CHARACTERS)
        rejections.add(too_long, amounts, "has too many digits for an amount")

        base = self._currency.base if self._currency else None
        currency = pl.repeat(base, len(amounts), dtype=pl.String, eager=True)
        if self._currency and currencies is not None:
            currency = as_text(currencies).str.to_uppercase()
            rates = {code: float(rate) for code, rate in self._currency.rates.items()} | {self._currency.base: 1.0}
            rate = currency.replace_strict(rates, default=None, return_dtype=pl.Float64)
            rejections.add(rate.is_null(), currencies, "has no rate under `currency.rates` in the mapping")
            value = value * rate
        if amounts.dtype == pl.String and amounts.str.contains(r"[\p{L}\p{Sc}]").any():
            self._check_signs(amounts, currency, rejections)
        return {"amount": amount, "currency": currency, "base_amount": value}

    def _check_signs(self, amounts: pl.Series, currency: pl.Series, rejections: Rejections) -> None:
        signs = _signs(amounts)
        for sign in signs.filter(rejections.accepted).drop_nulls().unique().sort():
            if self._currency is None:
                self._signs_seen.add(sign)
            elif codes := _codes(sign):
                other = currency.str.contains("^[A-Z]{3}$") & ~currency.is_in(list(codes))
                rejections.add(
                    (signs == sign) & other, amounts, "is not in the currency that `currency` gives this row"
                )
        if len(self._signs_seen) > 1 and not set.intersection(*map(_codes, self._signs_seen)):
            raise InputError(
                f"Column {quoted(amounts.name)} mixes currencies ({', '.join(sorted(self._signs_seen))}). Put each "
                'row\'s currency in a column and map it: currency = { column = "...", base = "...", rates = { ... } }.'
            )


def _signs(amounts: pl.Series) -> pl.Series:
    return apply(amounts, VALUE.str.extract(f"({_SIGN})").str.strip_chars_end("."))


def _codes(sign: str) -> set[str]:
    return {sign} if sign in _CODES else set(_SIGNS.get(sign, "").split())


AMOUNT_MARK = replace(DECIMAL_MARK, readings=lambda text: DECIMAL_MARK.readings(without_currency_sign(text)))
