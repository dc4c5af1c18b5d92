"""The proposal's `label` and `[outcomes]`: the columns of fraud flags, disputes and other later facts."""

import polars as pl

from graphml.data.canonical_names import fold_word, masked_whole
from graphml.data.cells import as_words
from graphml.data.dispute_vocabulary import (
    USUAL_INQUIRIES,
    USUAL_REASONS,
    fraud_reasons,
    inquiries,
    is_inquiry,
    marks_inquiry,
)
from graphml.data.mapping_parts import LabelValues
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.exclusions import is_chargeback_flag
from graphml.data.proposal.maturity import USUAL_DAYS
from graphml.data.proposal.results import RETURNED, declines, listed_statuses, meaning_of
from graphml.data.proposal.times import LABEL_TIME_WORDS, take_time
from graphml.results import DECLINED

_LABEL = "fraud isfraud fraudulent label sar laundering chargeback class target"
_DISPUTE = "dispute disputed disputes chargeback cb cbk chbk claim"
_BAD_OUTCOMES = {"returned", "refunded", "reversed", "disputed", "chargeback", "charged back", "bounced"}
_OTHER_REASONS = "decline failure refusal error cancel cancelled response message outcome note notes comment risk"
_MOST_WORDS = 200


def label_words(column: ColumnProfile) -> pl.Series | None:
    """What each row says, if this looks like a column of labels."""
    if not ((column.has(_LABEL) or is_chargeback_flag(column)) and column.folded):
        return None
    words = as_words(column.text).replace_strict(LabelValues().meanings(), default=None, return_dtype=pl.String)
    return words if words.null_count() < 0.1 * column.text.count() else None


def holds_fraud_reasons(column: ColumnProfile) -> bool:
    return bool(fraud_reasons(column.commonest(_MOST_WORDS)))


def holds_inquiries(column: ColumnProfile) -> bool:
    return any(marks_inquiry(column.name, value) for value in column.commonest(_MOST_WORDS))


def propose_label(proposal: Proposal) -> pl.Series | None:
    """Returns whether each sampled row is fraud, or null where that is unknown."""
    flags = {column: words for column in proposal.unused() if (words := label_words(column)) is not None}
    # That a payment was charged back says less than why.
    if "label" not in proposal.keys and all(column.has(_DISPUTE) for column in flags):
        _propose_disputes(proposal)
    if "label" not in proposal.keys and not flags:
        _propose_fraud_steps(proposal)
    if "label" not in proposal.keys and flags:
        return _propose_flag(proposal, flags)
    note = "a guess: how long it takes until nearly all chargebacks have come in"
    proposal.set("legitimate_after", f"{USUAL_DAYS}d", note)
    list_dispute_words(proposal)
    if (reasons := proposal.column_of("label")) is None:
        return None
    return as_words(reasons.text).is_in(list(map(fold_word, proposal.keys["label_values"]["fraud"])))


def list_dispute_words(proposal: Proposal) -> None:
    """Adds the file's reasons that mean fraud, and its statuses that mean an inquiry, to those of the mapping."""
    values, reasons = proposal.keys.get("label_values", {}), proposal.column_of("label")
    if reasons and values.get("others") and values.get("fraud"):
        others = [*values.get("legitimate", ()), *values.get("unknown", ())]
        if reasons is proposal.column_of("completed"):  # "Declined as fraud" is a result
            others += listed_statuses(proposal.keys["completed"])
        values["fraud"] = _with_words(values["fraud"], fraud_reasons(reasons.commonest(_MOST_WORDS)), others)
    if statuses := proposal.column_of("label_unless"):
        unless = proposal.keys["label_unless"]
        unless["values"] = _with_words(unless["values"], inquiries(statuses.commonest(_MOST_WORDS)), [])


def propose_outcomes(proposal: Proposal) -> None:
    """A status with a time of its own, unless it also tells declines, for which it is the result."""
    outcomes = proposal.keys.setdefault("outcomes", {})
    for column in proposal.unused():
        bad = column.folded & _BAD_OUTCOMES
        if not bad or column.use or column.name == "label" or DECLINED in map(meaning_of, column.folded - bad):
            continue
        if known_at := next((each for each in proposal.unused() if column.words < each.words and each.is_time), None):
            column.assign("outcome")
            outcomes[column.name] = {"known_at": take_time(proposal, known_at, "outcome's time"), "bad": sorted(bad)}


def _with_words(listed: list[str], found: list[str], barred: list[str]) -> list[str]:
    known = set(map(fold_word, [*listed, *barred]))
    without_cards = {fold_word(word) for word in found if len(word) <= 200 and masked_whole(word) == word}
    return [*listed, *sorted(without_cards - known)]


def _propose_disputes(proposal: Proposal) -> None:

    about = [column for column in proposal.unused_or_empty() if column.has(_DISPUTE) and not column.is_time]
    reasons = [column for column in about if column.has("reason category cause code") or holds_fraud_reasons(column)]
    is_disputed = any(column.has(_DISPUTE) or is_chargeback_flag(column) for column in proposal.columns)
    # Where the name says nothing: a column of a few rows, whose words are reasons.
    reasons = reasons or [
        column
        for column in proposal.unused()
        if column.folded and (is_disputed or column.filled < 0.3) and not column.has(_OTHER_REASONS)
        if holds_fraud_reasons(column) and not _only_on_declines(proposal, column)
    ]
    if not reasons:
        return
    reason = max(reasons, key=lambda column: (holds_fraud_reasons(column), column.has("reason")))
    dates = [column for column in proposal.unused_or_empty() if _is_date_of(column, reason)]
    if not dates and not is_disputed:
        return
    proposal.take("label", reason)
    proposal.keys["label_values"] = {"fraud": list(USUAL_REASONS), "others": "unknown"}
    proposal.notes["label_values"] = "a dispute for any other reason, such as late goods, is not fraud"
    if dates:
        proposal.keys["label_time"] = take_time(proposal, dates[0], "label_time")
    elif proposal.keys.get("lines") == "steps":
        proposal.keys["label_time"] = dict(proposal.keys["time"])  # of the dispute's own line
    else:
        _propose_delay(proposal, "30d")
    _propose_inquiries(proposal)


def _propose_inquiries(proposal: Proposal) -> None:
    def rank(column: ColumnProfile) -> tuple[bool, ...]:
        return (holds_inquiries(column), column in flags, column.has("stage type"))

    columns = proposal.unused_or_empty()
    flags = [each for each in columns if is_inquiry(each.name) and each.folded and each.folded <= {"0", "1"}]
    stages = [each for each in columns if each.has(_DISPUTE) and each.has("status state stage type kind")]
    if stage := max([*flags, *(each for each in stages if not each.is_time)], key=rank, default=None):
        proposal.take("label_unless", stage, values=["true"] if stage in flags else list(USUAL_INQUIRIES))
        proposal.notes["label_unless"] = "an inquiry is not fraud"


def _propose_fraud_steps(proposal: Proposal) -> None:
    """A step such as "NotificationOfFraud" labels its payment, from that step's time."""
    steps = proposal.column_of("completed")
    if steps is None or proposal.keys.get("lines") != "steps":
        return
    words = [word for word in fraud_reasons(steps.commonest(_MOST_WORDS)) if meaning_of(word) in (None, RETURNED)]
    if words:
        proposal.keys |= {"label": steps.name, "label_time": dict(proposal.keys["time"])}
        proposal.keys["label_values"] = {"fraud": _with_words([], words, []), "others": "unknown"}


def _only_on_declines(proposal: Proposal, column: ColumnProfile) -> bool:
    declined = declines(proposal)
    return declined is not None and declined.filter(column.text.is_not_null()).all()


def _is_date_of(column: ColumnProfile, reason: ColumnProfile) -> bool:
    if column.has("due deadline evidence respond closed resolved updated expiry"):
        return False
    if column.is_empty:
        return column.has(_DISPUTE) and column.has("date time at on created opened received")
    if not (column.is_time or column.epoch_unit):
        return False
    return column.has(_DISPUTE) or (column.text.is_null() == reason.text.is_null()).all()


def _propose_flag(proposal: Proposal, flags: dict[ColumnProfile, pl.Series]) -> pl.Series:
    label = max(flags, key=lambda column: (not column.has("flagged predicted"), column.has("fraud isfraud label")))
    proposal.take("label", label)
    times = (column for column in proposal.unused() if column.is_time or column.epoch_unit)
    if known_at := next((column for column in times if column.has(LABEL_TIME_WORDS)), None):
        proposal.keys["label_time"] = take_time(proposal, known_at, "label_time")
    else:
        _propose_delay(proposal, "7d")
    legitimate = flags[label] == "legitimate"
    mostly_undated = known_at is not None and (known_at.text.is_null() & legitimate).sum() > len(label.text) / 2
    if mostly_undated or not legitimate.any():
        note = "a guess: how long it takes until nearly all fraud has been reported"
        proposal.set("legitimate_after", f"{USUAL_DAYS}d", note)
    return flags[label].replace_strict({"fraud": True, "legitimate": False}, default=None, return_dtype=pl.Boolean)


def _propose_delay(proposal: Proposal, delay: str) -> None:
    proposal.set("label_delay", delay, "a guess: how long it takes until a transaction's label is known")
