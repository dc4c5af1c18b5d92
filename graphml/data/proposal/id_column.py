"""The proposal's `id` and `lines`: which column names a transaction, and whether one takes several lines."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from graphml.data.canonical_names import quoted
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.entities import is_entity
from graphml.data.proposal.questions import Choice, Keys, Question
from graphml.data.proposal.results import FORMER_WORDS, meaning_of, propose_results_of_answers, propose_results_of_steps
from graphml.results import DECLINED

ITEM_WORDS = "item items lineitem line product sku quantity qty unit"
_ID = "id ref reference number num no uuid order transaction txn trans transfer payment rrn"
_PAYMENT = "transaction txn trans transfer payment charge psp rrn"
_OF_A_LINE = "item lineitem line event modification row entry action sequence seq index"
_OF_SOMETHING_ELSE = (
    "related parent original batch payout settlement deposit dispute refund product sku session mandate"
)
_ABOUT_IT = "status type method currency amount total count description details name text note memo"
_CODE = r"^[^\s@]*\d[^\s@]*$"
_NEARLY_ALL = 0.9
_FEWEST_TO_TELL = 3  # transactions of several lines


@dataclass(eq=False)
class _Repeats:
    """The lines that share their value in a column which may be the id."""

    proposal: Proposal
    id: ColumnProfile

    @cached_property
    def _mask(self) -> pl.Series:
        return self.id.text.is_duplicated() & self.id.text.is_not_null()

    @cached_property
    def count(self) -> int:
        """The number of ids that repeat."""
        return self.id.text.filter(self._mask).n_unique()

    def share(self, values: pl.Series, test: pl.Expr) -> float:
        """The share of the repeated ids whose `value`s pass a test."""
        lines = pl.DataFrame({"id": self.id.text, "value": values}).filter(self._mask)
        return lines.group_by("id").agg(passes=test).filter("passes").height / max(self.count, 1)

    def differ(self, values: pl.Series) -> float:
        return self.share(values, pl.col("value").drop_nulls().n_unique() > 1)

    @cached_property
    def amounts(self) -> pl.Series:
        numbers = [each.numbers for each in self.proposal.amount_columns().values() if each.numbers is not None]
        return pl.select(pl.coalesce(*numbers, pl.repeat(None, len(self.id.text), dtype=pl.Float64))).to_series()

    @cached_property
    def are_simultaneous(self) -> bool:
        times = filter(None, (self.proposal.column_of("time", part) for part in ("column", "clock")))
        return all(self.differ(column.text) <= 1 - _NEARLY_ALL for column in times)

    @cached_property
    def have_one_party(self) -> bool:
        parties = [column for column in self.proposal.columns if not column.has(ITEM_WORDS) and is_entity(column)]
        return not parties or any(self.differ(column.text) <= 1 - _NEARLY_ALL for column in parties)

    @cached_property
    def are_copies(self) -> bool:
        one_value = pl.col("value").n_unique() == 1
        return all(self.share(column.text, one_value) == 1 for column in self.proposal.columns if not column.is_empty)

    @cached_property
    def have_one_amount(self) -> bool:
        return self.differ(self.amounts.abs()) <= 1 - _NEARLY_ALL

    @cached_property
    def are_alike(self) -> bool:
        """Whether they have one time, amount and result, as the two sides of a ledger's entry do."""
        status = self.proposal.column_of("completed")
        has_one_result = status is None or self.differ(status.text) <= 1 - _NEARLY_ALL
        return self.count >= _FEWEST_TO_TELL and self.are_simultaneous and self.have_one_amount and has_one_result

    def steps(self, with_retries: bool) -> ColumnProfile | None:
        """The column whose status moves on from line to line. A decline and its retry may be two payments."""
        if not self.have_one_party or (self.differ(self.amounts.abs()) > 0.5 and _rank(self.id) < 2):
            return None
        for column in self.proposal.columns:
            known = {value: kind for value in column.values if (kind := meaning_of(value))} if column.folded else {}
            if len(known) < 2 or column.has(f"{ITEM_WORDS} {FORMER_WORDS}"):
                continue
            status = pl.col("value").drop_nulls()
            steps = status.filter(with_retries | ~status.is_in([each for each in known if known[each] == DECLINED]))
            each_once = self.share(column.text, status.n_unique() >= 0.7 * status.len())
            if each_once > 0.7 and self.share(column.text, steps.n_unique() > 1) > 0.4:
                return column
        return None

    @cached_property
    def answers(self) -> ColumnProfile | None:
        """The result, if the lines are a request and its response: both have the amount, and only one has that."""
        result, amount = self.proposal.column_of("completed"), self.proposal.column_of("amount")
        if not (result and amount and self.is_on_one_line(result)) or self.is_on_one_line(amount):
            return None
        return result if self.have_one_amount and self.have_one_party and not self._name_items else None

    @cached_property
    def _name_items(self) -> bool:
        return any(self.differ(column.text) > 0.3 for column in self.proposal.columns if column.has(ITEM_WORDS))

    @cached_property
    def are_items(self) -> bool:
        """Whether they are one order: items are named, or only one line has the order's values."""
        if not (self.are_simultaneous and self.have_one_party):
            return False
        return self._name_items or any(self.is_on_one_line(column) for column in self.proposal.columns if column.use)

    def is_on_one_line(self, column: ColumnProfile) -> bool:
        return self.share(column.text, pl.col("value").count() == 1) >= _NEARLY_ALL


def propose_id(proposal: Proposal) -> None:
    if "id" in proposal.keys:
        return
    candidates = sorted(filter(_may_be_id, proposal.unused()), key=lambda column: _rank(column) <= 0)
    distinct = next((each for each in candidates if len(each.values) >= 0.95 * len(each.text)), None)
    repeated = [each for each in (_Repeats(proposal, column) for column in candidates) if each.count]
    repeated.sort(key=lambda repeats: -_rank(repeats.id))
    for repeats in repeated:
        is_rival = distinct is not None and distinct is not repeats.id
        if distinct and is_rival and _rank(distinct) >= _rank(repeats.id) and not _is_event_log(repeats, distinct):
            continue
        if _propose_lines(repeats, is_rival):
            return
        if is_rival and repeats.are_alike:
            _ask_about_lines(repeats, distinct)
            return
    if distinct:
        proposal.take("id", distinct)
    elif named := next((repeats for repeats in repeated if _rank(repeats.id) > 0), None):
        _propose_unclear_lines(named)


def leave_out_columns_of_lines(proposal: Proposal) -> None:
    """What differs between a transaction's lines is not known with its first, or describes one item of many."""
    lines, id_column = proposal.keys.get("lines"), proposal.column_of("id")
    repeats = _Repeats(proposal, id_column) if lines and id_column else None
    for column in proposal.unused():
        # By this name, a later export may be the first with an order of several items.
        is_line_item = column.has("lineitem") or {"line", "item"} <= column.words
        if is_line_item or (lines == "items" and column.has(ITEM_WORDS)):
            column.why_not = "it describes one item of the order"
        elif repeats and not (is_entity(column) or column.is_time) and repeats.differ(column.text) > 1 - _NEARLY_ALL:
            column.why_not = "it differs between the lines of one transaction"


def _may_be_id(column: ColumnProfile) -> bool:
    if column.is_time or column.is_clock or column.holds_cards or column.holds_ips or column.has(_OF_SOMETHING_ELSE):
        return False
    if column.filled < 0.95 or len(column.values) < len(column.text) / 15 or column.has_decimals or is_entity(column):
        return False
    if column.has(_ID):
        return not column.has(_ABOUT_IT) or column.has("id")
    return column.numbers is None and len(column.values) >= 5 and column.fits(_CODE)


def _rank(column: ColumnProfile) -> int:
    """How surely its name says that it names a payment."""
    if not column.has(_ID) or column.has(_OF_A_LINE):
        return 0
    if column.has(_PAYMENT):
        return 3
    return 2 if column.has("order invoice receipt") else 1


def _is_event_log(repeats: _Repeats, own_id: ColumnProfile) -> bool:
    """Whether each line's own id is an event's, where the names don't tell which id is the payment's."""
    is_tie = _rank(own_id) == _rank(repeats.id) > 0
    return is_tie and repeats.have_one_amount and repeats.steps(with_retries=False) is not None


def _propose_lines(repeats: _Repeats, has_rival: bool) -> bool:
    proposal = repeats.proposal
    if repeats.are_copies:
        return False
    if steps := repeats.steps(with_retries=not has_rival and _rank(repeats.id) > 0):
        proposal.set("lines", "steps", "the lines of an id are the steps of one payment")
        propose_results_of_steps(proposal, steps)
    elif answers := repeats.answers:
        proposal.set("lines", "steps", "the lines of an id are a request and its response")
        propose_results_of_answers(proposal, answers)
    elif repeats.are_items:
        proposal.set("lines", "items", "the lines of an id are the items of one order")
        _propose_sum(repeats)
    else:
        return False
    proposal.take("id", repeats.id)
    return True


def _propose_sum(repeats: _Repeats) -> None:
    """Whether the amount is each item's own, or the order's."""
    proposal, amount = repeats.proposal, repeats.proposal.column_of("amount")
    if amount is None or repeats.is_on_one_line(amount):
        return
    if not repeats.have_one_amount or amount.has(ITEM_WORDS):
        proposal.keys["amount"]["per_line"] = True
    elif repeats.count < _FEWEST_TO_TELL and not amount.has("order grand"):
        text = f"The lines of an order have the same {quoted(amount.name)}. Is that the order's, or each item's?"
        once = Choice("The order's: count it once", {"amount.per_line": None})
        summed = Choice("Each item's: add them up", {"amount.per_line": True})
        proposal.ask(Question("amount.per_line", text, (once, summed)))


def _propose_unclear_lines(repeats: _Repeats) -> None:
    """An id repeats, and neither statuses nor items say why."""
    if repeats.are_copies:
        repeats.proposal.take("id", repeats.id)
    elif repeats.are_alike or (repeats.have_one_party and (repeats.are_simultaneous or repeats.have_one_amount)):
        _ask_about_lines(repeats, None)
    else:
        repeats.id.why_not = "it repeats on lines that have little else in common, so it is not a transaction's id"


def _ask_about_lines(repeats: _Repeats, own_id: ColumnProfile | None) -> None:
    """`own_id` tells the lines apart."""
    proposal, name = repeats.proposal, quoted(repeats.id.name)
    proposal.take("id", repeats.id)
    as_steps: Keys = {"lines": "steps"} | ({"completed.declined": []} if "completed" in proposal.keys else {})
    choices: tuple[Choice, ...] = (
        Choice("Payments of their own", {"lines": None, "id": own_id.name if own_id else None}),
        Choice("Steps of one payment: count its amount once", as_steps),
        Choice("Items of one order: add their amounts up", {"lines": "items", "amount.per_line": True}),
    )
    choices = choices if "amount" in proposal.keys else choices[:2]
    proposal.ask(Question("lines", f"Several lines have the same {name}. What are they?", choices))
