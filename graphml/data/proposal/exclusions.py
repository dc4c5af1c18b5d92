"""Reasons to keep a column from a model: it is personal, is filled in later, or leaks the label."""

import polars as pl

from graphml.data.formats.jsonl_table import ONLY_ITEM
from graphml.data.proposal.cardinality import SampledTransactions
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.value_types import shape_of

_MIN_FRAUDS = 5
_MIN_OF_EACH = 5  # filled and blank transactions, to tell that a result fills a column
_LATER = (
    "decline failure refusal captured cancelled canceled reversal settlement settled payout fulfillment fulfilment "
    "tracking reviewer analyst investigator assignee"
)
_OF_THE_LABEL = "fraud isfraud label chargeback dispute disputed flagged sar laundering typology verdict investigated"
# What a column of such a use tells, once it is known.
_LATER_FACTS = {"completed": "result", "label": "label", "label_time": "label", "outcome": "outcome"}
_NOTHING = r"(?i)^(?:-?0+(?:[.,]0*)?|false|no)$"
_NAME_WORDS = "name full first last middle holder billing shipping contact details staff"


def why_personal(column: ColumnProfile) -> str | None:
    # The age of an account or a card is fair evidence; a person's is not.
    age = column.has("age") and not column.has("account card device email domain listing days hours")
    if age or column.has("sex gender dob birth birthdate birthday born race ethnicity religion nationality marital"):
        return "a model should not judge people by sex, age or the like"
    return None


def why_listed(column: ColumnProfile) -> str | None:
    if f"{ONLY_ITEM}." in column.name:
        return "it is inside a list, and so is blank where that has several items"
    return None


def why_a_name(column: ColumnProfile) -> str | None:
    is_part = column.has("name") and column.has("first last middle")
    is_name = is_part or (column.has("name holder") and column.words <= set(_NAME_WORDS.split()))
    if is_name and (len(column.words) > 1 or shape_of(column) == "words"):
        return "it is a person's name, and namesakes have nothing in common"
    return None


def exclude_later_columns(columns: list[ColumnProfile], transactions: SampledTransactions) -> None:
    """Give a reason to each unused column that a live payment doesn't have yet."""
    later_facts = {column: transactions.values(column) for column in columns if column.use in _LATER_FACTS}
    for column in columns:
        if column.use or column.why_not or column.is_time:
            continue
        if column.has(_LATER) and not column.has("prior previous past count"):
            column.why_not = "it is filled in after the payment, so a live payment doesn't have it yet"
            continue
        values = transactions.values(column)
        fillings = (values.is_not_null(), ~values.str.contains(_NOTHING).fill_null(True))
        for source, fact in later_facts.items():
            if any(_follows(is_filled, fact.is_null() if source.is_time else fact) for is_filled in fillings):
                cause = f"whether it is filled follows the {_LATER_FACTS[str(source.use)]} in {source.name!r}"
                column.why_not = f"{cause}, which a live payment doesn't have yet"
                break


def _follows(is_filled: pl.Series, fact: pl.Series) -> bool:
    """Whether knowing `fact` leaves hardly a doubt about which transactions have a value."""
    fewer = int(min(is_filled.sum(), (~is_filled).sum()))
    if fewer < _MIN_OF_EACH or fact.n_unique() > len(fact) / _MIN_OF_EACH:
        return False
    filled = pl.col("filled")
    groups = pl.DataFrame({"filled": is_filled, "fact": fact}).group_by("fact")
    exceptions = groups.agg(pl.min_horizontal(filled.sum(), (~filled).sum()))["filled"].sum()
    return int(exceptions) <= 0.05 * fewer


def is_chargeback_flag(column: ColumnProfile) -> bool:
    """Whether it is named as one. "CB" is also a card network and "cross-border", so the whole name must fit."""
    flag = {"is", "has", "flag", "ind", "indicator", "received"}
    return column.has("cb cbk chbk") and len(column.words - flag) == 1


def why_leaky(column: ColumnProfile, fraud: pl.Series | None) -> str | None:
    """`fraud` is each sampled row's label, or null where it is unknown."""
    if is_chargeback_flag(column) or column.has(_OF_THE_LABEL):
        return "its name suggests that it gives the label away"
    if any("balance" in word for word in column.words):
        return "balances often give the label away, as they show what was done about the transaction"
    if fraud is not None and _predicts(column, fraud):
        return "it gives the label away: by itself it picks out most fraud and hardly anything else"
    return None


def marks_fraudsters(column: ColumnProfile, payers: ColumnProfile, fraud: pl.Series) -> bool:
    """Whether it picks out the payers who ever commit fraud, as the state of their account at the export does."""
    rows = pl.DataFrame({"payer": payers.text, "text": column.text, "fraud": fraud}).drop_nulls("payer")
    ever = pl.col("fraud").fill_null(False).any().over("payer")
    rows = rows.with_columns(fraud=ever).unique()
    return rows["fraud"].sum() < rows.height / 2 and _predicts(ColumnProfile(column.name, rows["text"]), rows["fraud"])


def _predicts(column: ColumnProfile, fraud: pl.Series) -> bool:
    rows = pl.DataFrame({"text": column.text, "number": column.numbers, "fraud": fraud}).drop_nulls("fraud")
    frauds = rows.filter("fraud").height
    if min(frauds, rows.height - frauds) < _MIN_FRAUDS:
        return False
    is_fraud, number = pl.col("fraud"), pl.col("number").cast(pl.Float64)
    honest = number.filter(~is_fraud)
    rules = (
        (is_fraud.mean().over("text") >= 0.95) & (pl.len().over("text") >= 3),
        is_fraud.mean().over(pl.col("text").is_null()) >= 0.95,
        (number > honest.max()) | (number < honest.min()),
    )
    return any(rows.filter(rule & is_fraud).height >= max(_MIN_FRAUDS, frauds / 2) for rule in rules)
