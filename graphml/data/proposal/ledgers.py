"""Which lines of a processor's ledger are no payments."""

from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.profile import Column
from graphml.data.proposal.results import RETURNED, is_no_payment, meaning_of
from graphml.data.spelling import fold_word, masked

_TYPES = ({"type"}, {"kind"}, {"category"})
_USUAL_OTHERS = ("adjustment", "chargeback", "fee", "payout", "refund")  # a later export may have the first of these


def propose_skipped_lines(proposal: Proposal) -> None:
    """A processor's ledger also has lines for payouts, fees and the like. A bank's are all transactions."""
    if "only" in proposal.keys or "lines" in proposal.keys:
        return
    has_fees = all(any(column.has(words) for column in proposal.columns) for words in ("fee fees commission", "net"))
    for column in proposal.columns:
        if not _holds_types(column):
            continue
        if not has_fees and not (column.folded & {"sale", "charge"} and column.folded & {"fee", "payout"}):
            continue
        others = _other_types(column)
        listed = any(each["column"] == column.name for each in proposal.keys.get("skip", ()))
        if len(others) < len(column.values) and (others or not listed):
            words = set(map(fold_word, others))
            words.update(() if listed else _USUAL_OTHERS)
            proposal.keys["skip"] = [*proposal.keys.get("skip", ()), {"column": column.name, "values": sorted(words)}]
            proposal.notes["skip"] = "these lines are no payments"
            proposal.drop_skipped_lines()
            return


def list_skipped_types(proposal: Proposal) -> None:
    """Adds to a ledger's `skip` the types that it lacks."""
    conditions = proposal.keys.get("skip", ())
    for condition in conditions:
        if (column := proposal.column(condition["column"])) and _holds_types(column):
            listed = {
                fold_word(word) for each in conditions if each["column"] == column.name for word in each["values"]
            }
            condition["values"] = [*condition["values"], *sorted(set(map(fold_word, _other_types(column))) - listed)]


def _holds_types(column: Column) -> bool:
    return bool(column.folded) and column.words - {"transaction", "reporting", "event", "record", "entry"} in _TYPES


def _other_types(column: Column) -> list[str]:
    others = (value for value in column.values if is_no_payment(value) or meaning_of(value) == RETURNED)
    return [value for value in others if masked(value) == value]
