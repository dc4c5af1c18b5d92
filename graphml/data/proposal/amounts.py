"""The proposal's `amount`: which columns hold the money, which way it goes, and in what unit."""

from itertools import pairwise, permutations, product

import polars as pl

from graphml.data.canonical_names import quoted
from graphml.data.cells import as_words
from graphml.data.mapping_parts import Amount
from graphml.data.money import currency_codes, currency_from_signs, decimals_of
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.currencies import propose_currency
from graphml.data.proposal.draft import SOURCE, Proposal
from graphml.data.proposal.id_column import ITEM_WORDS
from graphml.data.proposal.questions import Choice, Keys, Question, options
from graphml.data.proposal.results import holds_statuses

_PART = (
    "fee fees tax discount shipping refund refunded balance chargeback dispute disputed received tip commission rate "
    "quantity qty count cashback surcharge outstanding vat gst"
)
_SECOND = "net converted settlement settled captured base subtotal payout target excl"
_QUALIFIED = "incl excl before after"  # "Amount incl. VAT" is no tax
_MINOR = "cents cent pence minor subunit subunits smallest paise"
_COUNTERPARTY = "counterparty contra counter opposite other partner offset"
_DEBIT, _CREDIT = "debit debits withdrawal withdrawals dr out outflow", "credit credits deposit deposits cr in inflow"
# Debit, then credit. The first three may also be a card's kind, or anything else.
_VAGUE_DIRECTIONS = (("debit", "credit"), ("d", "c"), ("out", "in"), ("s", "h"), ("debito", "credito"), ("d", "a"))
_DIRECTIONS = (
    *(("dr", "cr"), ("db", "cr"), ("dbit", "crdt"), ("soll", "haben"), ("af", "bij"), ("debe", "haber")),
    *(("dare", "avere"), ("débit", "crédit"), ("débito", "crédito"), ("cargo", "abono"), ("outgoing", "incoming")),
)
_PAYING, _PAID = "payer sender debtor remitter source", "payee recipient receiver beneficiary creditor target"
_TWO_WAY_NOTE = "on a debit the payer pays, and on a credit the payee does"
_MOST_CHOICES, _MOST_SUMMED = 5, 8


def propose_amount(proposal: Proposal) -> None:
    if "amount" in proposal.keys:
        propose_currency(proposal)
        return
    _propose_debit_and_credit(proposal)
    if "amount" not in proposal.keys:
        _propose_one_column(proposal)
    if "amount" in proposal.keys:
        propose_currency(proposal)
        _propose_decimal_mark(proposal)
        _propose_unit(proposal)


def propose_price_times_quantity(proposal: Proposal) -> None:
    """Where the amount is the price of one of several."""
    price, keys = proposal.column_of("amount"), proposal.keys.get("amount", {})
    if price is None or price.has("total sum subtotal") or not (price.has("unit") or keys.get("per_line")):
        return
    quantities = (each for each in proposal.unused() if each.has("quantity qty units") and each.numbers is not None)
    if price.has("price cost unit") and (quantity := next(quantities, None)):
        keys["column"] = proposal.derive("amount", f"col({price.name!r}) * col({quantity.name!r})", quantity)
        price.use = SOURCE


def propose_signs(proposal: Proposal) -> None:
    """A statement's signs say which way the money went. Elsewhere a negative amount is a refund, and stays so."""
    amount, keys = proposal.column_of("amount"), proposal.keys.get("amount", {})
    if proposal.provider or amount is None or amount.numbers is None or "direction" in keys:
        return
    if not _is_statement(proposal, amount.numbers):
        return
    is_spending = (amount.numbers > 0).sum() < 0.1 * amount.numbers.count() and not counterparty_of(proposal)
    if _names_both_ends(proposal) or is_spending:
        expression = "abs(col({!r}))" if _names_both_ends(proposal) else "0 - col({!r})"
        keys["column"] = proposal.derive("amount", expression.format(amount.name))
        amount.use = SOURCE
        proposal.notes["amount"] = "the file writes money that goes out as negative"
        for column in [] if is_spending else proposal.unused():
            if column.has("iban") and not column.has(f"{_PAYING} {_PAID}"):
                column.why_not = "it may be the payer's on some lines, and the payee's on others"
    else:
        keys["credit_sign"] = "+"
        proposal.notes["amount"] = (
            "as on a bank statement: the payer pays a negative amount, and the payee a positive one"
        )


def _is_statement(proposal: Proposal, amounts: pl.Series) -> bool:
    share = (amounts < 0).sum() / len(amounts)
    if not share:
        return False
    balances = [each.numbers for each in proposal.columns if each.has("balance") and each.numbers is not None]
    # The oldest line may come first or last.
    is_running = any(
        ((balance.diff(step) - amounts).abs() < 0.006).sum() > len(amounts) / 2
        for balance in balances
        for step in (1, -1)
    )
    has_directions = any(_tells_sign(column, amounts) for column in proposal.columns)
    has_accounts = bool(balances or counterparty_of(proposal)) or _names_both_ends(proposal)
    return is_running or has_directions or share > (0.2 if has_accounts else 0.5)


def _tells_sign(column: ColumnProfile, amounts: pl.Series) -> bool:
    """Whether it says "debit" or the like on the negative amounts, and on no others."""
    debits = [debit for debit, credit in (*_DIRECTIONS, *_VAGUE_DIRECTIONS) if column.folded == {debit, credit}]
    return bool(debits) and ((as_words(column.text) == debits[0]) == (amounts < 0)).all()


def _names_both_ends(proposal: Proposal) -> bool:
    """Whether one column always says who pays and another who is paid, so that they must not swap."""
    names = [each for each in proposal.columns if len(each.values) > 1 and each.numbers is None]
    ends = {(each.has(_PAYING), each.has(_PAID)) for each in names if not each.has("currency type country")}
    return {(True, False), (False, True)} <= ends and not counterparty_of(proposal)


def counterparty_of(proposal: Proposal) -> ColumnProfile | None:
    """The other end of a bank statement's lines."""
    named = [column for column in proposal.columns if column.has(_COUNTERPARTY) and not column.is_empty]
    named = [each for each in named if each.has("account acct iban counterparty") or each.words >= {"counter", "party"}]
    named = [column for column in named if not column.has("bank bic country type") or column.has("account iban")]
    if not named:  # a statement of one account has it on every line
        accounts = [each for each in proposal.columns if each.has("account acct iban") and not each.is_empty]
        accounts = [each for each in accounts if not each.has("merchant company type name currency balance")]
        has_own = any(len(each.values) == 1 for each in accounts)
        named = [each for each in accounts if has_own and len(each.values) > 1]
    return max(named, key=lambda column: (column.has("account acct iban"), not column.has("name")), default=None)


def _propose_debit_and_credit(proposal: Proposal) -> None:
    def may_be_money(column: ColumnProfile) -> bool:
        has_amounts = column.is_empty or (column.numbers is not None and column.folded != {"0", "1"})
        return has_amounts and not column.has("card limit score")

    def side(words: str, others: str) -> list[ColumnProfile]:
        named = (each for each in proposal.unused_or_empty() if each.has(words) and not each.has(others))
        return sorted(filter(may_be_money, named), key=lambda each: each.has(_SECOND))

    pairs = [(debit, credit) for debit in side(_DEBIT, _CREDIT) for credit in side(_CREDIT, _DEBIT)]
    if pair := next((pair for pair in pairs if _take_turns(*pair)), None):
        _take_debit_and_credit(proposal, *pair)
        return
    if any(column.has("amount total gross value price") for column in proposal.unused()):
        return
    decimals = [column for column in proposal.unused() if column.has_decimals]
    if pair := next((pair for pair in pairwise(decimals) if _take_turns(*pair, share=0.995)), None):
        first, second = (column.name for column in pair)
        _take_debit_and_credit(proposal, *pair)
        orders = ((first, second), (second, first))
        choices = tuple(Choice(quoted(out), {"amount.debit": out, "amount.credit": into}) for out, into in orders)
        text = f"Each line has {quoted(first)} or {quoted(second)}. Which is money that leaves the account?"
        proposal.ask(Question("amount.debit", text, choices, provisional=choices[0]))


def _take_turns(debit: ColumnProfile, credit: ColumnProfile, share: float = 0.9) -> bool:
    """Whether nearly every line has money in exactly one of them."""
    first, second = (
        column.text.is_not_null() if column.numbers is None else (column.numbers != 0).fill_null(False)
        for column in (debit, credit)
    )
    return (first != second).sum() >= max(share * len(first), 1)


def _take_debit_and_credit(proposal: Proposal, debit: ColumnProfile, credit: ColumnProfile) -> None:
    debit.assign("debit")
    credit.assign("credit")
    proposal.set("amount", {"debit": debit.name, "credit": credit.name}, _TWO_WAY_NOTE)


def _propose_one_column(proposal: Proposal) -> None:
    def rank(column: ColumnProfile) -> tuple[bool, ...]:
        is_named = column.has(f"amount amt gross total value price cost sum paid {_MINOR}")
        is_part = column.has(_PART) and not (is_named and column.has(_QUALIFIED))
        is_second = column.has(_SECOND) or column.words >= {"before", "tax"} or column.words >= {"after", "fees"}
        is_readable = has_currencies or column.values.str.extract(r"(\p{Sc})").drop_nulls().n_unique() <= 1
        is_whole = (not is_part, is_named, is_readable, not is_second, not column.has(ITEM_WORDS))
        kind = (not column.has("target"), *map(column.has, ("incl", "amount amt", "total gross", "total")))
        return (*is_whole, *kind, not currency_from_signs(pl.Series(dtype=pl.String), column.name), column.has_decimals)

    has_currencies = any(column.has("currency ccy") for column in proposal.columns)
    numeric = [each for each in proposal.unused() if each.numbers is not None and (rank(each)[1] or each.has_decimals)]
    # Under this name it is meant, and its bad rows say more than its absence would.
    numeric = numeric or [column for column in proposal.unused() if column.words == {"amount"}]
    if not numeric:
        return
    amount = max(numeric, key=rank)
    is_named = all(rank(amount)[:2])
    gross = _gross_among(numeric) if not is_named or amount.has(_SECOND) else None
    gross = gross or _with_tax(amount, numeric)
    proposal.take("amount", gross or amount)
    _propose_direction(proposal)
    _split_direction(proposal)
    if gross or is_named:
        return
    rivals = [column for column in numeric if rank(column) == rank(amount)][:_MOST_CHOICES]
    proposal.notes["amount"] = "a guess: no column is named as the whole amount"
    if len(rivals) > 1:
        labels = {each.name: f"{quoted(each.name)}: {', '.join(each.samples)}" for each in rivals}
        choices = options("amount.column", labels)
        proposal.ask(Question("amount.column", "Which column is the amount?", choices, provisional=choices[0]))


def _gross_among(columns: list[ColumnProfile]) -> ColumnProfile | None:
    """The column that is another's amounts plus a third's small ones, as a gross amount is the net and the fee."""
    sizes = {column: column.numbers.abs() for column in columns[:_MOST_SUMMED] if column.numbers is not None}
    for gross, net, fee in permutations(sizes, 3):
        fits = ((sizes[gross] - sizes[net] - sizes[fee]).abs() < 0.006) & (sizes[fee] > 0) & (sizes[fee] < sizes[net])
        if fits.sum() > 0.7 * sizes[gross].count():
            return gross
    return None


def _with_tax(amount: ColumnProfile, columns: list[ColumnProfile]) -> ColumnProfile | None:
    """The total that has a column of tax on top of the amount."""
    numbers = {column: column.numbers for column in columns if column.numbers is not None}
    totals = [each for each in numbers if each.has("total gross") and not each.has(f"{_PART} {_SECOND}")]
    for total, tax in product(totals, (each for each in numbers if each.has("tax vat gst") and amount in numbers)):
        rest = (numbers[total] - numbers[amount] - numbers[tax]).filter(numbers[tax] > 0)
        if (rest > -0.011).sum() > 0.7 * len(rest):
            return total
    return None


def _propose_direction(proposal: Proposal) -> None:
    if _names_both_ends(proposal):
        return
    is_statement = counterparty_of(proposal) is not None
    for column in proposal.unused():
        names_both = column.has("debit") and column.has("credit")
        is_named = names_both or column.has("direction dc cd drcr crdr sh indicator")
        is_trusted = (is_named or is_statement) and not column.has("card funding")
        for debit, credit in (*_DIRECTIONS, *(_VAGUE_DIRECTIONS if is_trusted else ())):
            if column.folded == {debit, credit} or (is_named and column.folded and column.folded <= {debit, credit}):
                column.assign("direction of the amount")
                proposal.keys["amount"]["direction"] = {"column": column.name, "debit": [debit], "credit": [credit]}
                proposal.notes["amount"] = _TWO_WAY_NOTE
                return


def _split_direction(proposal: Proposal) -> None:
    """As in "125.20 DR"."""
    column = proposal.column_of("amount")
    if column is None or column.numbers is not None:
        return
    marks = set(column.values.str.extract(r"^\S+ (\p{L}+)$").fill_null("").str.to_lowercase())
    for debit, credit in (*_DIRECTIONS, *_VAGUE_DIRECTIONS):
        if {debit, credit} == marks - {""}:
            number, mark = (f'{call}(col({column.name!r}), " ")' for call in ("before", "after"))
            direction = {"column": proposal.derive("direction", mark), "debit": [debit], "credit": [credit]}
            proposal.set("amount", {"column": proposal.derive("amount", number), "direction": direction}, _TWO_WAY_NOTE)
            column.use = SOURCE
            return


def _propose_decimal_mark(proposal: Proposal) -> None:
    """In a currency with no decimals, the mark in 1,214 sets off thousands."""
    if (amount := proposal.column_of("amount")) is None:
        return
    if _has_cents(proposal, amount) and not amount.fits("[¥￥]"):
        return
    marks = set(amount.values.str.extract(r"([.,])").drop_nulls())
    if len(marks) == 1 and not amount.values.str.contains(r"[.,](?:\d\d?\b|\d{4})").any():
        proposal.keys["decimal"] = "," if marks == {"."} else "."


def _has_cents(proposal: Proposal, amount: ColumnProfile) -> bool:
    currencies, base = proposal.column_of("currency"), proposal.keys.get("currency", {}).get("base")
    codes = set(currency_codes(currencies.values)) if currencies else {base}
    return any(decimals_of(code, Amount(column=amount.name)) for code in codes)


def _propose_unit(proposal: Proposal) -> None:
    amount = proposal.column_of("amount") or proposal.column_of("amount", "debit")
    if amount is None or amount.numbers is None or (amount.numbers % 1 != 0).any():
        return
    keys, currency = proposal.keys["amount"], proposal.keys.get("currency")
    has_exponent = any(column.has("exponent") for column in proposal.columns)
    currencies = proposal.column_of("currency")
    is_iso_8583 = _is_padded(amount) and currencies is not None and currencies.numbers is not None
    if amount.has("micros micro") and "column" in keys:
        keys["column"] = proposal.derive("amount", f"col({amount.name!r}) / 1000000", amount)
    elif (amount.has(_MINOR) or has_exponent or is_iso_8583) and currency:
        keys["minor_units"] = True
    elif amount.has(_MINOR):
        for part, column in proposal.amount_columns().items():
            keys[part] = proposal.derive("amount" if part == "column" else part, f"col({column.name!r}) / 100", column)
    elif not amount.has_decimals and _may_be_minor(proposal, amount, amount.numbers):
        _ask_for_unit(proposal, amount)


def _is_padded(amount: ColumnProfile) -> bool:
    """As in fixed-width records, which have no decimal mark."""
    return amount.fits(r"^[-+]?0\d{5,}$")


def _may_be_minor(proposal: Proposal, amount: ColumnProfile, numbers: pl.Series) -> bool:
    """Whole numbers that are large for a payment, where something else suggests a processor's records."""
    has_cents = _has_cents(proposal, amount)
    if has_cents and _is_padded(amount):
        return True
    if not has_cents or not amount.fits(r"^-?\d+$") or (numbers.abs() >= 300).sum() < numbers.count() / 2:
        return False
    has_prices = (numbers.abs() % 100 == 99).sum() > 0.1 * numbers.count()
    has_currencies = proposal.column_of("currency") is not None
    return has_currencies or has_prices or any(map(holds_statuses, proposal.columns)) or _has_epoch_times(proposal)


def _has_epoch_times(proposal: Proposal) -> bool:
    return {"zone", "unit"} <= set(proposal.keys.get("time", {}))


def _ask_for_unit(proposal: Proposal, amount: ColumnProfile) -> None:
    example = abs(int(amount.values.filter(amount.values.str.contains(r"^-?\d{1,15}$")).first() or 0))  # type: ignore[arg-type]
    minor: Keys = {"amount.minor_units": True}
    if "currency" not in proposal.keys:
        minor = {"amount.minor_units": None}
        for part, column in proposal.amount_columns().items():
            name = "whole_units" if part == "column" else f"whole_units_of_{part}"
            minor |= {f"amount.{part}": name, f"derived.{name}": f"col({column.name!r}) / 100"}
    choices = (
        Choice(f"Cents, or other minor units: {example} is {example / 100:,.2f}", minor),
        Choice(f"Whole units: {example} is {example:,.2f}", {"amount.minor_units": False}),
    )
    text = f"{quoted(amount.name)} has only whole numbers. What do they count?"
    # Large amounts in whole units tend to be round, and an API that counts seconds tends to count cents.
    are_round = amount.values.str.ends_with("0").sum() > len(amount.values) / 2
    is_likely = len(amount.values) > 20 and (_has_epoch_times(proposal) or not are_round)
    proposal.ask(Question("amount.minor_units", text, choices, provisional=choices[0] if is_likely else None))
