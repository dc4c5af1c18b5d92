"""Currencies: codes and signs, minor units, and conversion to the base currency by exchange rates."""

import re
from dataclasses import replace

import polars as pl

from graphml.data.canonical_names import quoted
from graphml.data.cells import VALUE, apply, as_text, is_filled, unpadded
from graphml.data.conventions import Convention
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import MAX_RATE, Amount
from graphml.data.numbers import DECIMAL_MARK, read_numbers
from graphml.data.rejections import Rejections
from graphml.errors import InputError

# ISO 4217's minor units, where they are not hundredths.
_DECIMALS = {
    code: places
    for places, codes in {
        0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
        3: "BHD IQD JOD KWD LYD OMR TND",
        4: "CLF UYW",
    }.items()
    for code in codes.split()
}

# ISO 4217's numbers, by which card networks name currencies.
_NUMBERED = """
    ALL008 DZD012 ARS032 AUD036 BHD048 BDT050 AMD051 BOB068 CAD124 LKR144 CLP152 CNY156 COP170 CRC188 CZK203 DKK208
    DOP214 ETB230 GTQ320 HKD344 HUF348 ISK352 INR356 IDR360 IQD368 ILS376 JMD388 JPY392 KZT398 JOD400 KES404 KRW410
    KWD414 LBP422 MYR458 MUR480 MXN484 MAD504 OMR512 NPR524 NZD554 NGN566 NOK578 PKR586 PYG600 PEN604 PHP608 QAR634
    RUB643 RWF646 SAR682 SGD702 VND704 ZAR710 SEK752 CHF756 THB764 AED784 TND788 UGX800 EGP818 GBP826 TZS834 USD840
    UYU858 UZS860 TWD901 GHS936 RSD941 AZN944 RON946 TRY949 XAF950 XOF952 ZMW967 BGN975 EUR978 UAH980 GEL981 PLN985
    BRL986
"""
_LETTERS = {number: each[:3] for each in _NUMBERED.split() for number in (each[3:], each[3:].lstrip("0"))}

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


def currency_codes(text: pl.Series, base: str | None = None) -> pl.Series:
    """`usd` and `840` are USD. Numbers stay for a mapping whose `base` is one."""
    codes = text.str.to_uppercase()
    return codes if base and base.isdigit() else codes.replace(_LETTERS)


def currency_from_signs(amounts: pl.Series, heading: str) -> str | None:
    """The one currency that the signs on some amounts, or else in their heading, stand for. $ and ¥ settle nothing."""
    signs = set(_signs(amounts).drop_nulls()) or {*re.findall(r"[^\s()\[\]_]+", heading)} & {*_SIGNS, *_CODES}
    codes = set.intersection(*({"GBP"} if sign == "£" else _codes(sign) for sign in signs)) if signs else set()
    return codes.pop() if len(codes) == 1 else None


class CurrencyReader:
    def __init__(self, mapping: Mapping, decimal_mark: Convention) -> None:
        self._mapping, self._currency = mapping, mapping.currency
        self._decimal_mark = decimal_mark
        self._signs_seen: set[str] = set()

    def read(self, columns: dict[str, pl.Series], rejections: Rejections) -> dict[str, pl.Series]:
        """Each line's `currency`, and the `rate` that it has of its own."""
        mapping, height = self._mapping, len(rejections.accepted)
        currency = pl.repeat(mapping.base_currency, height, dtype=pl.String, eager=True)
        if self._currency and self._currency.column:
            currency = currency_codes(as_text(columns[self._currency.column]), mapping.base_currency)
        rate = pl.repeat(None, height, dtype=pl.String, eager=True)
        if mapping.rate_column:
            rate = self._rates(columns[mapping.rate_column], currency.ne_missing(mapping.base_currency), rejections)
        for amounts in (columns[name] for name in mapping.amount.columns):
            if amounts.dtype == pl.String and amounts.str.contains(r"[\p{L}\p{Sc}]").any():
                self._check_signs(amounts, currency, rejections)
        return {"currency": currency, "rate": rate}

    def _rates(self, cells: pl.Series, is_foreign: pl.Series, rejections: Rejections) -> pl.Series:
        cells = cells.set(~is_foreign, None)
        rate = read_numbers(cells, self._decimal_mark)
        is_rate = rate.cast(pl.Float64).is_between(1 / MAX_RATE, MAX_RATE).fill_null(False)
        rejections.add(is_filled(cells) & ~is_rate, cells, "is not an exchange rate")
        return rate

    def _check_signs(self, amounts: pl.Series, currency: pl.Series, rejections: Rejections) -> None:
        signs = _signs(amounts)
        for sign in signs.filter(rejections.accepted).drop_nulls().unique().sort():
            if self._currency is None:
                self._signs_seen.add(sign)
            elif codes := _codes(sign):
                other = currency.str.contains("^[A-Z]{3}$") & ~currency.is_in(list(codes))
                problem = "is not in the currency that `currency` gives this row"
                rejections.add((signs == sign) & other, amounts, problem)
        if len(self._signs_seen) > 1 and not set.intersection(*map(_codes, self._signs_seen)):
            raise InputError(
                f"Column {quoted(amounts.name)} mixes currencies ({', '.join(sorted(self._signs_seen))}). Put each "
                'row\'s currency in a column and map it: currency = { column = "...", base = "...", rates = { ... } }.'
            )


def decimals_of(currency: str | None, amount: Amount) -> int:
    """How many places its minor unit has."""
    return amount.decimals.get(currency or "", _DECIMALS.get(currency or "", 2))


def in_base_currency(
    rows: pl.DataFrame, mapping: Mapping, headings: dict[str, str], rejections: Rejections
) -> pl.DataFrame:
    """The rows, with each `amount` in whole units of its currency, and its `base_amount`."""
    if mapping.amount.minor_units:
        places = {code: decimals_of(code, mapping.amount) for code in rows["currency"].drop_nulls().unique()}
        places_of_row = pl.col("currency").replace_strict(places, default=0, return_dtype=pl.Int64)
        rows = rows.with_columns(_from_minor_units(places_of_row))
    value = rows["amount"].cast(pl.Float64)
    if (currency := mapping.currency) and currency.column:
        fixed = rows["currency"].replace_strict(currency.fixed_rates(), default=None, return_dtype=pl.Float64)
        own = rows["rate"].cast(pl.Float64).set(rows["currency"].fill_null(currency.base) == currency.base, None)
        value = (value / own if currency.inverse else value * own).fill_null(value * fixed)
        where = f"in {currency.rate_column!r}, nor " if currency.rate_column else ""
        codes = rows["currency"].alias(headings[currency.column])
        rejections.add(value.is_null(), codes, f"has no rate {where}under `currency.rates` in the mapping")
        rows = rows.with_columns(rate=pl.when(own.is_not_null()).then("rate"))
    return rows.with_columns(base_amount=value)


def _from_minor_units(places: pl.Expr) -> pl.Expr:
    digits = pl.col("amount").str.strip_prefix("-").str.zfill(places + 1)
    point = digits.str.len_bytes() - places
    sign = pl.when(pl.col("amount").str.starts_with("-")).then(pl.lit("-")).otherwise(pl.lit(""))
    return unpadded(pl.format("{}{}.{}", sign, digits.str.head(point), digits.str.slice(point))).alias("amount")


def _signs(amounts: pl.Series) -> pl.Series:
    return apply(amounts, VALUE.str.extract(f"({_SIGN})").str.strip_chars_end("."))


def _codes(sign: str) -> set[str]:
    return {sign} if sign in _CODES else set(_SIGNS.get(sign, "").split())


AMOUNT_MARK = replace(DECIMAL_MARK, readings=lambda text: DECIMAL_MARK.readings(without_currency_sign(text)))
