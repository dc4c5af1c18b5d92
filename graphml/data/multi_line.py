"""Several lines with one id, folded into one transaction. Both kinds of frame have `LineReader`'s columns.

A transaction has the `number` and `line` of its first line in the file, and is rejected if any of its lines is.
"""

import polars as pl
import polars.selectors as cs

from graphml.data.cells import unpadded
from graphml.results import PENDING

_MONEY = cs.by_name("amount", "currency", "rate", "credit", require_all=False)
_VALUES = cs.starts_with("entity:", "feature:", "detail:") | cs.by_name("present_score", require_all=False)
_JOINED = cs.starts_with("joined:")
_EXACT = pl.Decimal(38, 18)


def fold_steps(lines: pl.DataFrame, newest_first: bool) -> pl.DataFrame:
    """Steps of a transaction's life. `result` is null if none of them tells one."""
    has_result = pl.col("result").is_not_null()
    in_order = lines.sort("time", "number", descending=[False, newest_first])
    # The last word is a final result's, even if a pending step comes after it.
    is_final = pl.col("result").ne_missing(PENDING)
    by_weight = in_order.filter(has_result).sort(pl.col("amount").is_not_null(), is_final, maintain_order=True)
    money = by_weight.group_by("id").agg(_MONEY.last())
    values = in_order.group_by("id").agg(
        pl.min("time"),
        _VALUES.filter(has_result).first(ignore_nulls=True),
        _JOINED.any(),
        first_currency=pl.col("currency").filter(has_result).first(ignore_nulls=True),
        result=pl.col("result").filter(has_result).sort_by(is_final.filter(has_result), maintain_order=True).last(),
    )
    rows = values.join(money, on="id", how="left").with_columns(currency=pl.coalesce("currency", "first_currency"))
    return _in_file_order(rows, lines)


def fold_items(lines: pl.DataFrame, per_line: bool, headings: dict[str, str]) -> pl.DataFrame:
    """Items of an order. `headings` names the file's column for each value that its lines must agree on."""
    # Even a blank reads as some result, so the first line that isn't blank there counts.
    result = pl.col("result").sort_by(~pl.col("has_result"), "number") if "has_result" in lines else pl.col("result")
    amount = pl.col("amount")
    if per_line:
        total = amount.cast(_EXACT, strict=False).sum().cast(pl.String)
        amount = pl.when(amount.count() > 0).then(unpadded(total))
    of_the_order = cs.by_name("time") | _MONEY - cs.by_name("amount") | _VALUES | cs.starts_with("fact:")
    rows = lines.group_by("id").agg(
        of_the_order.first(ignore_nulls=True),
        _JOINED.any(),
        amount=amount if per_line else amount.first(ignore_nulls=True),
        result=result.first(),
    )
    for name, heading in headings.items():
        lines = _with_disagreements(lines, name, heading)
    return _in_file_order(rows, lines)


def _with_disagreements(lines: pl.DataFrame, name: str, heading: str) -> pl.DataFrame:
    value = pl.col(name)
    first, first_line = (each.filter(value.is_not_null()).first().over("id") for each in (value, pl.col("line")))
    differs = (value != first) & pl.col("reason").is_null()
    return lines.with_columns(
        column=pl.when(differs).then(pl.lit(heading)).otherwise("column"),
        reason=pl.when(differs).then(pl.format("differs from line {} of the same id", first_line)).otherwise("reason"),
    )


def _in_file_order(rows: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    """A rejected transaction has the `line` that is wrong."""
    first = lines.group_by("id").agg(pl.min("number"), pl.min("line"), count=pl.len())
    rejected = lines.drop_nulls("reason").group_by("id").agg(pl.first("column", "reason"), bad_line=pl.first("line"))
    rows = rows.join(first, on="id").join(rejected, on="id", how="left")
    whole = pl.format("{}, so all {} lines of its transaction are left out", "reason", "count")
    rows = rows.with_columns(
        line=pl.coalesce("bad_line", "line"), reason=pl.when(pl.col("count") > 1).then(whole).otherwise("reason")
    )
    return rows.select(name for name in lines.columns if name in rows.columns).sort("number")
