"""The proposal's `currency`: a file's currencies, the base, and where exchange rates come from."""

import re
from decimal import Decimal

import polars as pl

from graphml.data.canonical_names import masked, quoted
from graphml.data.mapping_parts import MAX_CODE_CHARACTERS
from graphml.data.money import currency_codes, currency_from_signs
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.glossary import english_words
from graphml.data.proposal.questions import Choice, Question
from graphml.expressions.derived.inputs import expression_inputs

_CURRENCY = "currency ccy curr cur"
_MONEY = frozenset(f"{_CURRENCY} code iso amount amt total value price sum".split())
_CONVERTED = "converted settlement settled base home reporting shop payout"
# Roughly the least and the most that one unit has lately been worth in dollars, to tell a rate from its inverse.
_DOLLARS = {
    "USD": (1, 1), "EUR": (0.98, 1.4), "GBP": (1.15, 1.7), "CHF": (0.97, 1.35), "CAD": (0.66, 0.95),
    "AUD": (0.57, 0.95), "NZD": (0.53, 0.85), "SGD": (0.68, 0.85), "JPY": (0.005, 0.013), "CNY": (0.12, 0.17),
    "HKD": (0.12, 0.14), "INR": (0.009, 0.02), "KRW": (0.0006, 0.001), "SEK": (0.08, 0.16), "NOK": (0.08, 0.17),
    "DKK": (0.12, 0.19), "PLN": (0.19, 0.34), "CZK": (0.035, 0.055), "HUF": (0.002, 0.005), "RON": (0.19, 0.3),
    "TRY": (0.01, 0.4), "BRL": (0.14, 0.45), "MXN": (0.04, 0.08), "ZAR": (0.045, 0.1), "AED": (0.27, 0.28),
    "ILS": (0.24, 0.34),
}  # fmt: skip
_MOST_QUESTIONS = 30
_MOST_RATE_COLUMNS = 15  # that fit in an expression


def propose_currency(proposal: Proposal) -> None:
    amount = next(iter(proposal.amount_columns().values()), None)
    if expression := proposal.keys.get("derived", {}).get(proposal.keys["amount"].get("column")):
        amount = next(filter(None, map(proposal.column, sorted(expression_inputs(expression)))), None)
    if amount is None:
        return
    column = proposal.column_of("currency") or _currency_of(proposal, amount)
    shown = currency_from_signs(amount.values, amount.name)
    is_in_heading = shown and shown.lower() in amount.words
    if column is None or (is_in_heading and set(currency_codes(column.text).drop_nulls()) != {shown}):
        if shown:
            proposal.set("currency", {"base": shown}, "from the amounts' sign")
        return
    if column.is_empty:
        del proposal.keys["currency"]
        return
    codes = currency_codes(column.text)
    proposal.take("currency", column, base=ColumnProfile(column.name, codes).commonest(1)[0])
    if not _propose_converted_amount(proposal, amount, codes):
        _propose_rate_column(proposal, codes)
    ask_for_rates(proposal)


def ask_for_rates(proposal: Proposal) -> None:
    """Ask for the rate of each currency that has rows without one."""
    currency, column = proposal.keys.get("currency", {}), proposal.column_of("currency")
    if column is None or "base" not in currency:
        return
    codes = currency_codes(column.text, currency["base"])
    if "rate_column" in currency:
        if (rates := proposal.column(currency["rate_column"])) is None:
            return
        codes = codes.filter(rates.text.is_null())
    for code in codes.drop_nulls().unique(maintain_order=True).head(_MOST_QUESTIONS):
        has_rate = code == currency["base"] or code in currency.get("rates", {})
        if not has_rate and masked(code[:MAX_CODE_CHARACTERS]) == code:
            key = f"currency.rates.{code}"
            leave_out = Choice(f"Leave out the rows in {quoted(code)}", {key: None})
            text = f"{quoted(code)} has no rate. What is one unit of it worth in {quoted(currency['base'])}?"
            proposal.ask(Question(key, text, (leave_out,), example="1.08", provisional=leave_out))


def _holds_currencies(column: ColumnProfile) -> bool:
    if column.is_time or not 0 < len(column.values) <= 200:
        return False
    if column.numbers is not None:
        return column.has(_CURRENCY) and ColumnProfile(column.name, currency_codes(column.text)).fits("^[A-Z]{3}$")
    return column.has(_CURRENCY) or (column.fits("^[A-Za-z]{3}$") and column.commonest(1)[0].upper() in _DOLLARS)


def _currency_of(proposal: Proposal, amount: ColumnProfile) -> ColumnProfile | None:
    """As "Main Currency" is that of "Main Amount"."""

    def rank(column: ColumnProfile) -> tuple[bool, bool, bool, float]:
        is_alike = column.words - _MONEY == amount.words - _MONEY
        is_kin = bool((column.words - _MONEY) & amount.words)
        return (is_alike, not column.has(f"{_CONVERTED} fee fees"), is_kin, -proposal.distance(column, amount))

    return max(filter(_holds_currencies, proposal.unused()), key=rank, default=None)


def _propose_converted_amount(proposal: Proposal, amount: ColumnProfile, codes: pl.Series) -> bool:
    """The amount once more, in one currency for all rows, gives each row's rate."""
    if amount.numbers is None or "column" not in proposal.keys["amount"] or not amount.has_decimals:
        return False
    for converted in proposal.columns:
        is_named = converted.has("amount amt total gross value") and not converted.has("refunded fee net tax")
        if converted.use or converted.numbers is None or not is_named:
            continue
        if not (base := _one_currency(proposal, converted)):
            continue
        rates = (converted.numbers / amount.numbers).abs()
        rates = rates.set(~(rates.is_finite() & (rates > 0)).fill_null(False), None)
        own = rates.filter(codes == base).drop_nulls()
        if (own == 1).sum() < 0.9 * len(own) or (set(codes.drop_nulls()) == {base} and not converted.has("converted")):
            continue
        # This way round, a converted amount of zero gives a blank.
        rate = proposal.derive("exchange_rate", f"abs(col({amount.name!r}) / col({converted.name!r}))", converted)
        proposal.keys["currency"] |= {"base": base, "rate_column": rate, "inverse": True}
        _add_usual_rates(proposal, codes, rates)
        return True
    return False


def _add_usual_rates(proposal: Proposal, codes: pl.Series, rates: pl.Series) -> None:
    """A declined payment is never converted."""
    currency = proposal.keys["currency"]
    usual = pl.DataFrame({"code": codes, "rate": rates}).drop_nulls().group_by("code").median().sort("code")
    if others := {code: Decimal(f"{rate:.6g}") for code, rate in usual.rows() if code != currency["base"]}:
        currency["rates"] = others
        proposal.notes["currency"] = "`rates` are this file's usual ones, for rows that have none of their own"


def _one_currency(proposal: Proposal, amount: ColumnProfile) -> str | None:
    """That of all of a column's amounts, by its name or by its own column of currencies."""
    if shown := next((word.upper() for word in amount.words if word.upper() in _DOLLARS), None):
        return shown
    for column in proposal.columns:
        is_its_own = amount.words - _MONEY and column.words - _MONEY == amount.words - _MONEY
        if is_its_own and not column.use and _holds_currencies(column) and len(column.folded) == 1:
            return str(currency_codes(column.text).drop_nulls()[0])
    return None


def _propose_rate_column(proposal: Proposal, codes: pl.Series) -> None:
    if not (found := _one_rate_column(proposal) or _rate_column_for_each(proposal, codes)):
        return
    name, numbers = found
    currency = proposal.keys["currency"]
    currency["rate_column"] = name
    by_code = pl.DataFrame({"code": codes, "rate": numbers}).drop_nulls("code").group_by("code", maintain_order=True)
    rates: dict[str, float | None] = dict(by_code.median().rows())
    foreign = {code: rate for code, rate in rates.items() if rate and rate != 1}
    stated = [each for each in proposal.unused() if _holds_currencies(each) and len(each.folded) == 1]
    stated = [each for each in stated if not each.has("fee fees")]
    bases = [
        *(code for code, rate in rates.items() if rate == 1),
        *(word.upper() for word in english_words(name) if word.upper() in _DOLLARS),
        *(currency_codes(each.text).drop_nulls()[0] for each in stated),
        *(code for code in codes.drop_nulls().value_counts(sort=True)[codes.name] if code not in foreign),
    ]
    if not bases and len(rates) == 1:  # all rows are in one currency, so nothing needs converting
        del currency["rate_column"]
    elif not bases:
        proposal.ask(Question("currency.base", f"Which currency does {quoted(name)} convert to?", example="USD"))
    else:
        currency["base"] = bases[0]
    if foreign and bases:
        _propose_inverse(proposal, name, foreign)


def _one_rate_column(proposal: Proposal) -> tuple[str, pl.Series] | None:
    for column in proposal.unused():
        if column.numbers is not None and _is_rate(column):
            column.assign("exchange rate")
            return column.name, column.numbers
    return None


def _rate_column_for_each(proposal: Proposal, codes: pl.Series) -> tuple[str, pl.Series] | None:
    """As central banks publish them: a column that is named for each currency."""
    columns = [each for each in proposal.unused() if each.numbers is not None and re.fullmatch("[A-Z]{3}", each.name)]
    if not any(column.name in codes for column in columns):
        return None
    expression, rates = "1 / 0", pl.lit(None, pl.Float64)  # blank, for any other currency
    for column in sorted(columns, key=lambda column: column.name not in codes)[:_MOST_RATE_COLUMNS]:
        is_in_it = f"col({proposal.keys['currency']['column']!r}) == {column.name!r}"
        expression = f"if_else({is_in_it}, {column.name}, {expression})"
        rates = pl.when(codes == column.name).then(column.numbers).otherwise(rates)
    return proposal.derive("exchange_rate", expression, *columns), pl.select(rates).to_series()


def _is_rate(column: ColumnProfile) -> bool:
    if column.has("fee tax vat interest commission discount percentage markup"):
        return False
    named = column.has("fx exchange conversion currency") or any(word.upper() in _DOLLARS for word in column.words)
    plain = column.words <= {"rate", "rates"}
    return (column.has("rate rates") and (named or plain)) or column.words == {"fx"} or (column.has("per") and named)


def _propose_inverse(proposal: Proposal, name: str, rates: dict[str, float]) -> None:
    """Whether the rates are the base's worth in other currencies, as a central bank gives them."""
    base = proposal.keys["currency"]["base"]
    direct = all(_is_plausible(rate, code, base) for code, rate in rates.items())
    inverse = all(_is_plausible(1 / rate, code, base) for code, rate in rates.items())
    if inverse and not direct:
        proposal.keys["currency"]["inverse"] = True
    elif direct == inverse and english_words(name).isdisjoint({"to", "in"}):
        code, rate = next(iter(rates.items()))
        choices = (
            Choice(f"1 {masked(code)} is {rate:g} {masked(base)}", {"currency.inverse": False}),
            Choice(f"1 {masked(base)} is {rate:g} {masked(code)}", {"currency.inverse": True}),
        )
        proposal.ask(Question("currency.inverse", f"Which way round is {quoted(name)}?", choices))


def _is_plausible(rate: float, code: str, base: str) -> bool:
    if code not in _DOLLARS or base not in _DOLLARS:
        return True
    (least, most), (base_least, base_most) = _DOLLARS[code], _DOLLARS[base]
    return least / base_most <= rate <= most / base_least
