"""Columns that a model must not learn from."""

import polars as pl

from graphml.data.proposal.profile import Column

_MIN_FRAUDS = 5


def why_personal(column: Column) -> str | None:
    # The age of an account or a card is fair evidence; a person's is not.
    age = column.has("age") and not column.has("account card device email domain listing days hours")
    if age or column.has("sex gender dob birth birthdate birthday born race ethnicity religion nationality marital"):
        return "a model should not judge people by sex, age or the like"
    return None


def is_chargeback_flag(column: Column) -> bool:
    """By its short name. "CB" is also a card network and "cross-border", so the rest of the name must fit."""
    flag = {"is", "has", "flag", "ind", "indicator", "received"}
    return column.has("cb cbk chbk") and len(column.words - flag) == 1


def why_leaky(column: Column, fraud: pl.Series | None) -> str | None:
    """`fraud` is each sampled row's label, or null where it is unknown."""
    if is_chargeback_flag(column) or column.has(
        "fraud isfraud label chargeback dispute disputed flagged sar laundering typology verdict investigated"
    ):
        return "its name suggests that it gives the label away"
    if any("balance" in word for word in column.words):
        return "balances often give the label away, as they show what was done about the transaction"
    if fraud is not None and _predicts(column, fraud):
        return "it gives the label away: by itself it picks out most fraud and hardly anything else"
    return None


def _predicts(column: Column, fraud: pl.Series) -> bool:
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
