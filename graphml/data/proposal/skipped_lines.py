"""The proposal's `skip`: a ledger's lines that are no payments, such as payouts, fees and totals."""

from graphml.data.canonical_names import fold_word, masked
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.glossary import english_words
from graphml.data.proposal.questions import set_keys
from graphml.data.proposal.results import RETURNED, holds_statuses, is_no_payment, meaning_of

_TYPES = ({"type"}, {"kind"}, {"category"})
_TOTALS = ({"total"}, {"totals"}, {"sum"})
_USUAL_OTHERS = ("adjustment", "chargeback", "fee", "payout", "refund")  # a later export may have the first of these
_SALES = {"sale", "charge", "payment", "purchase", "order"}
_TRANSFERS = {"transfer", "deposit", "withdrawal", "cash", "atm"}
_OF_ACCOUNTS = "payee receiver recipient beneficiary dest destination creditor counterparty counter balance"


def propose_skipped_lines(proposal: Proposal) -> None:
    """A processor's ledger also has lines for payouts, fees and the like. A bank's are all transactions."""
    if "only" in proposal.keys or "lines" in proposal.keys:
        return
    has_fees = all(any(column.has(words) for column in proposal.columns) for words in ("fee fees commission", "net"))
    for column in proposal.columns:
        if not _holds_types(column) or not (has_fees or _lists_sales(proposal, column)):
            continue
        others = _other_types(column)
        listed = any(each["column"] == column.name for each in proposal.keys.get("skip", ()))
        if len(others) < len(column.values) and (others or not listed):
            words = set(map(fold_word, others))
            words.update(() if listed else _USUAL_OTHERS)
            words.update({"credit"} if "sale" in column.folded else ())
            words -= _keep_disputes_as_steps(proposal, column, others)
            set_keys(proposal.keys, {"skip": [{"column": column.name, "values": sorted(words)}]})
            proposal.notes["skip"] = "these lines are no payments"
            proposal.drop_skipped_lines()
            return


def propose_skipped_footer(proposal: Proposal) -> None:
    """A report may end with a line of totals, which has no time."""
    for column in proposal.columns[:3]:
        last = column.text.last()
        if not isinstance(last, str) or english_words(last) - {"grand"} not in _TOTALS or masked(last) != last:
            continue
        has_time = any(each.is_time and each.text.last() not in (None, last) for each in proposal.columns)
        if not has_time and (column.text == last).sum() == 1:
            set_keys(proposal.keys, {"skip": [{"column": column.name, "values": [last]}]})


def list_skipped_types(proposal: Proposal) -> None:
    """Adds to a ledger's `skip` the types that it lacks."""
    conditions = proposal.keys.get("skip", ())
    for condition in conditions:
        if (column := proposal.column(condition["column"])) and _holds_types(column):
            listed = {
                fold_word(word) for each in conditions if each["column"] == column.name for word in each["values"]
            }
            others = [each for each in _other_types(column) if not ("lines" in proposal.keys and meaning_of(each))]
            condition["values"] = [*condition["values"], *sorted(set(map(fold_word, others)) - listed)]


def _lists_sales(proposal: Proposal, types: ColumnProfile) -> bool:
    """And neither the steps of payments nor transfers between accounts, among which a refund is one more."""
    if types.folded & {"sale", "charge"} and types.folded & {"fee", "payout"}:
        return True
    kinds = [english_words(value) for value in types.values]
    if not any(words and words <= _SALES for words in kinds) or any(words & _TRANSFERS for words in kinds):
        return False
    has_steps = any(meaning_of(value) not in (None, RETURNED) for value in types.values)
    return not has_steps and not any(column.has(_OF_ACCOUNTS) for column in proposal.columns)


def _keep_disputes_as_steps(proposal: Proposal, types: ColumnProfile, others: list[str]) -> set[str]:
    """Where only a dispute's own line has its reason, and names its payment. Returns the types of such lines."""
    is_sale = ~types.text.is_in(others)
    reasons = [each for each in proposal.unused() if each.has("dispute chargeback") and each.has("reason")]
    if not reasons or reasons[0].text.filter(is_sale).count() or any(map(holds_statuses, proposal.columns)):
        return set()
    is_dispute = reasons[0].text.is_not_null()
    for column in proposal.unused():
        ids = column.text.filter(is_sale)
        is_id = column.has("id reference number") and not ids.has_nulls() and ids.is_unique().all()
        if is_id and column.text.filter(is_dispute).is_in(ids.implode()).any():
            proposal.take("id", column)
            proposal.take("completed", types, values=types.filter_rows(is_sale).values.to_list(), declined=[])
            proposal.set("lines", "steps", "a dispute's line labels its payment")
            return types.filter_rows(is_dispute).folded
    return set()


def _holds_types(column: ColumnProfile) -> bool:
    return bool(column.folded) and column.words - {"transaction", "reporting", "event", "record", "entry"} in _TYPES


def _other_types(column: ColumnProfile) -> list[str]:
    others = (value for value in column.values if is_no_payment(value) or meaning_of(value) == RETURNED)
    credits = (value for value in column.values if fold_word(value) == "credit" and "sale" in column.folded)
    return [value for value in (*others, *credits) if masked(value) == value]
