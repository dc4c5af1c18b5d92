"""Tests of a claim's measures (amounts, counts and durations) on one set of transactions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import MAX_PREC, Decimal, localcontext

from investigations.reports.fact_check.claims import Claim, Slots
from investigations.reports.fact_check.evidence_index import EvidenceIndex, Rows, in_role
from investigations.reports.fact_check.lexicon import SECONDS
from investigations.reports.fact_check.quantities import BOUNDS, Fit, Quantity
from investigations.reports.fact_check.tokens import Tag, Token, at

LOOSELY = "This figure is near the evidence's, but isn't how that would be rounded."


@dataclass(frozen=True)
class Interpretation:
    """One way in which a claim's amount holds, with the transactions that it is then about."""

    rows: Rows
    doubt: str = ""
    singly: bool = False  # the amounts are those of single transactions


def interpret_amounts(claim: Claim, slots: Slots, rows: Rows, index: EvidenceIndex) -> Iterator[Interpretation]:
    """An amount may be a total or a transaction's own. Each way in which it holds gives the rows that it is about."""
    if "amount" not in slots:
        yield Interpretation(rows)
        return
    amounts: list[Quantity] = [each.value for each in slots["amount"].items]
    named = frozenset(row for row in rows if any(each.is_in(index.entries[row].currency) for each in amounts))
    if not named:
        return
    mode, first = amount_mode(claim, slots), amounts[0]
    if first.upper:
        yield from _ranging(first, first.upper, named, index, counted="count" in slots)
        return
    if mode != "single":
        sums = sums_of(named, index, average=mode == "average") if mode != "each" else {}
        fits = [_best(each, sums) for each in amounts]
        if Fit.NO not in fits:
            yield Interpretation(named, LOOSELY if Fit.LOOSE in fits else "")
        elif len(amounts) > 1 and mode == "total":
            mode = ""  # "payments of $5 and $6, together with..."
    if mode in ("total", "average"):
        return
    matches = [
        {row: each.fit(index.entries[row].amount) for row in named if each.is_in(index.entries[row].currency)}
        for each in amounts
    ]
    for least in (Fit.YES, Fit.LOOSE):
        found = [frozenset(row for row, fit in each.items() if fit >= least) for each in matches]
        chosen = frozenset().union(*found)
        if not all(found) or len(chosen) < len(amounts):
            continue
        every = mode == "each" or (first.hedge in ("under", "at most") and mode != "single")
        if every and "count" not in slots and chosen != named:
            continue
        if first.hedge in BOUNDS and not mode and not claim.has(Tag.THING, "one", "many"):
            continue
        yield Interpretation(chosen, "" if least is Fit.YES else LOOSELY, singly=True)
        return


def amount_mode(claim: Claim, slots: Slots) -> str:
    """What the amount is of: "average", "each", "total", "single", or blank if it may be either of the last two."""
    amount = slots["amount"]
    place = next((n for n, each in enumerate(claim.tokens) if each.start == amount.start), 0)
    if claim.has_cue("average"):
        return "average"
    is_threshold = at(claim.tokens, place + 1).text in ("threshold", "reporting", "limit")
    if is_threshold or (claim.has_cue("each") and "per party" not in amount.marks):
        return "each"
    count_leads = "count" in slots and slots["count"].start < amount.start
    if claim.has_cue("total") and not (count_leads and _total_of_count(claim, slots)):
        return "total"
    if ("row" in slots and not slots["row"].listed) or ("count" in slots and slots["count"].value.value == 1):
        return "single"
    if claim.has(Tag.THING, "one") and not claim.has(Tag.THING, "many"):
        return "single"
    # With nothing to say which transaction is meant, as in "losses stand at $5", it can only be all of them.
    unplaced = slots.keys() <= {"amount", "status"} and not amount.listed
    unplaced = unplaced and (not claim.part or (claim.has(Tag.AUXILIARY) and "status" in claim.stated))
    return "total" if unplaced and not claim.has(Tag.THING, "one") and "status" in slots else ""


def _total_of_count(claim: Claim, slots: Slots) -> bool:
    """As in "a total of three payments of $50"."""
    return all(each.end < slots["count"].start for each in claim.tokens if each.means(Tag.CUE, "total"))


def sums_of(rows: Rows, index: EvidenceIndex, average: bool = False) -> dict[str | None, Decimal]:
    groups = defaultdict(list)
    for entry in index.at(rows):
        groups[entry.currency].append(entry.amount)
    with localcontext(prec=MAX_PREC):
        sums = {currency: sum(amounts, Decimal(0)) for currency, amounts in groups.items()}
    return {currency: round(total / len(groups[currency]), 2) for currency, total in sums.items()} if average else sums


def _best(amount: Quantity, sums: dict[str | None, Decimal]) -> Fit:
    return max((amount.fit(total) for currency, total in sums.items() if amount.is_in(currency)), default=Fit.NO)


def _ranging(
    low: Quantity, high: Quantity, rows: Rows, index: EvidenceIndex, counted: bool
) -> Iterator[Interpretation]:
    """The ends are the least and the most, or round figures that enclose them."""
    amounts = {row: abs(index.entries[row].amount) for row in rows}
    least, most = min(amounts.values()), max(amounts.values())
    low_holds = low.fit(least) is Fit.YES or (_is_round(low) and low.value <= least)
    if low_holds and (replace(high, hedge=low.hedge).fit(most) is Fit.YES or (_is_round(high) and most <= high.value)):
        yield Interpretation(rows, singly=True)
    elif counted and _is_round(low) and _is_round(high):
        within = frozenset(row for row, amount in amounts.items() if low.value <= amount <= high.value)
        yield Interpretation(within, singly=True)


def _is_round(amount: Quantity) -> bool:
    return amount.value % 10 == 0 and len(amount.value.normalize().as_tuple().digits) <= 2


def failed_count(
    claim: Claim, slots: Slots, reading: Interpretation, index: EvidenceIndex, earlier: Sequence[Rows]
) -> Token | None:
    """The first count or duration that doesn't hold."""
    for key, token in slots.items():
        if key == "whole":
            continue
        if token.tag is Tag.COUNT:
            listed = (
                reading.singly and token.value.value == len(slots["amount"].items) and not claim.has_cue("only", "all")
            )
            if not listed and token.value.fit(len(reading.rows)) is not Fit.YES:
                return token
        elif token.tag is Tag.GROUP and (token.value.value != 1 or token.named or "alone" in token.marks):
            if token.value.fit(count_parties(token, reading.rows, index)) is not Fit.YES:
                return token
        elif token.tag is Tag.DURATION and not _lasts(token, reading.rows, index, earlier):
            return token
    return None


def count_parties(group: Token, rows: Rows, index: EvidenceIndex) -> int:
    return len({party for row in rows for party in in_role(index.entries[row], group.role)} & index.called(group.noun))


def is_gap(duration: Token) -> bool:
    return bool(duration.marks & {"later", "after", "afterwards", "of", "earlier", "before", "apart"})


def _lasts(token: Token, rows: Rows, index: EvidenceIndex, earlier: Sequence[Rows]) -> bool:
    stated, unit, first, last = token.value, SECONDS[token.noun], min(rows), max(rows)
    if token.noun == "day" and token.marks & {"on", "separate", "different", "distinct", "across"}:
        if stated.fit(len({index.days[row] for row in rows})) is Fit.YES:
            return True
        if "across" not in token.marks:
            return False
    spans = []
    if is_gap(token) or first == last:
        spans = [(row, last) for each in earlier if each for row in (min(each), max(each)) if row < last]
    if first != last or not spans:
        spans.append((first, last))
    for start, end in spans:
        length = (index.entries[end].time - index.entries[start].time).total_seconds() / unit
        days = (index.days[end] - index.days[start]).days
        counts = {days, days + 1} if token.noun == "day" else {round(length), int(length) + (length % 1 > 0)}
        if "within" in token.marks and not stated.hedge:
            if min(length, days if token.noun == "day" else length) <= stated.value:
                return True
        elif stated.hedge in BOUNDS:
            if stated.fit(Decimal(length)) is Fit.YES:
                return True
        elif any(stated.fit(count) is Fit.YES for count in counts - {days + 1 if is_gap(token) else -1}):
            return True
    return False
