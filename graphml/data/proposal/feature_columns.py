"""The proposal's `features`: the remaining columns that a model may learn from."""

import polars as pl

from graphml.data.canonical_names import fold_name
from graphml.data.proposal.candidates import side_of
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.entities import is_entity
from graphml.data.proposal.exclusions import marks_fraudsters, why_leaky
from graphml.data.proposal.results import RETURNED, declines, holds_statuses, meaning_of

LIKE_AN_ID = "it looks like an id or free text; if transactions share it, make it an identifier"
_MAX_CATEGORIES = 200
_MAX_STATES = 10
_SIGN_UP = "signup signed sign registered registration opened joined"
_OWNERS = "account user customer member merchant seller supplier"
_LATER = "status outcome result decision resolution refund refunds refunded returned review reviewed"
_OF_THE_RESULT = (
    "captured capture decline declined failure failed refusal error response approved approval authorised authorized "
    "authorisation authorization settled settlement payout payable net fee fees commission markup interchange "
    "converted paid cancelled canceled cancel voided reversed reversal fulfilled fulfillment fulfilment shipped "
    "delivered tracking outstanding impact success successful"
)
_OF_THE_PAST = "previous prior past last days hours"


def leave_out_leaks(proposal: Proposal, fraud: pl.Series | None) -> None:
    """What gives away the label or the payment's own result. `fraud` is each sampled row's label."""
    declined = declines(proposal)
    for column in proposal.unused():
        if column.is_time:
            column.why_not = why_leaky(column, fraud)
        elif is_entity(column):  # an account that only ever commits fraud is a finding, not a leak
            column.why_not = why_leaky(column, None)
        else:
            column.why_not = _why_later(column) or why_leaky(column, fraud) or _why_result(column, declined)
    if fraud is not None:
        _leave_out_marks(proposal, fraud)


def propose_features(proposal: Proposal) -> None:
    ages, amount = _propose_ages(proposal), proposal.column_of("amount")
    whole = amount.filled if amount and proposal.keys.get("lines") == "items" else 1
    for column in proposal.unused():
        is_category = len(column.values) <= min(_MAX_CATEGORIES, max(len(column.text) / 2, 10))
        is_usable = is_category or column.numbers is not None
        if column.is_time or column.is_clock:
            column.why_not = "it is another time"
        elif len(column.values) == 1 and column.filled >= whole:
            column.why_not = "it has one value throughout the first rows"
        elif column.has("id uuid ref reference index unnamed unix epoch timestamp") or not is_usable:
            column.why_not = LIKE_AN_ID
        elif column.words == {"name"}:
            column.why_not = "a model should not judge people by their names"
        elif column.has("last") and (column.has("digits") or column.fits(r"^\d{4}$")):
            column.why_not = "many cards share it by chance"
        elif column.has("invoice order receipt") and column.has("number no num"):
            column.why_not = "it numbers the orders"
        elif _is_serial(column):
            column.why_not = "it numbers the transactions"
        else:
            column.use = "feature"
    proposal.keys["features"] = [column.name for column in proposal.columns if column.use == "feature"] + ages


def _leave_out_marks(proposal: Proposal, fraud: pl.Series) -> None:
    owners = (each for each in proposal.columns if side_of(each) == "payer" and is_entity(each))
    if (payers := max(owners, key=lambda each: each.filled, default=None)) is None:
        return
    for column in proposal.unused():
        if 0 < len(column.values) <= _MAX_STATES and marks_fraudsters(column, payers, fraud):
            column.why_not = "it gives the label away: it picks out the payers who commit fraud, before they do"


def _is_serial(column: ColumnProfile) -> bool:
    """Whole numbers that hardly repeat, and that count up or all have one length, as no measure does."""
    values = column.values
    if len(values) < max(20, 0.9 * column.text.count()) or not values.str.contains(r"^[0-9]{1,30}$").all():
        return False
    numbers, lengths = values.cast(pl.Float64), values.str.len_chars()
    return numbers.is_sorted() or numbers.is_sorted(descending=True) or (lengths.n_unique() == 1 and lengths[0] >= 6)


def _why_later(column: ColumnProfile) -> str | None:
    if RETURNED in map(meaning_of, column.folded) and not column.has("type kind category"):
        return "it is learnt later and may give the label away; with a time, it could be an outcome"
    if column.has(_LATER):
        return "it may be learnt after the transaction, and so give the label away"
    return None


def _why_result(column: ColumnProfile, declined: pl.Series | None) -> str | None:
    is_named = column.has(_OF_THE_RESULT) and not column.has(_OF_THE_PAST)
    is_price = column.has("fee fees") and column.has("shipping delivery")
    if (is_named and not is_price) or holds_statuses(column) or (declined is not None and why_leaky(column, declined)):
        return "it shows the payment's own result or what followed, which a live payment doesn't have yet"
    return None


def _propose_ages(proposal: Proposal) -> list[str]:
    """The time since a sign-up, which says more than its date."""
    time, ages = proposal.keys.get("time"), []
    for column in proposal.unused():
        if time and column.is_time and (column.has(_SIGN_UP) or (column.has("created") and column.has(_OWNERS))):
            name = f"days_since_{fold_name(column.name).replace('#', '_')}"
            ages.append(proposal.derive(name, f"days_between(col({column.name!r}), col({time['column']!r}))", column))
    return ages
