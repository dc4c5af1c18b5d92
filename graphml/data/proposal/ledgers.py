"""Which lines of a processor's ledger are no payments."""

from graphml.data.proposal.draft import Proposal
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
        if not (column.folded and column.words - {"transaction", "reporting", "event", "record", "entry"} in _TYPES):
            continue
        if not has_fees and not (column.folded & {"sale", "charge"} and column.folded & {"fee", "payout"}):
            continue
        others = [value for value in column.values if is_no_payment(value) or meaning_of(value) == RETURNED]
        listed = any(each["column"] == column.name for each in proposal.keys.get("skip", ()))
        if len(others) < len(column.values) and (others or not listed):
            words = {fold_word(value) for value in others if masked(value) == value}
            words.update(() if listed else _USUAL_OTHERS)
            proposal.keys["skip"] = [*proposal.keys.get("skip", ()), {"column": column.name, "values": sorted(words)}]
            proposal.notes["skip"] = "these lines are no payments"
            proposal.drop_skipped_lines()
            return
