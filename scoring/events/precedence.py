"""The precedence of labels and outcomes: which of a target's facts holds at each time.

Every reader of the log takes the latest known fact, and among equals the latest in the log. That is the whole rule but
for three cases, which are written into the log as further facts, told by how their source begins:

- "undoing": a source's labels no longer count, from this time on.
- "withdrawing": one fact never counted. It is named by its entry, its place among the target's facts of that name.
- "restating": what holds at a time when the latest known fact doesn't. So a fraud label outranks the labels of
  legitimate that were stored before it, whatever their dates: they were given without knowing of it.

All other facts are statements. Frames here are in log order, with the columns of `facts.stored_facts`.
"""

import polars as pl

from scoring.models import LABEL

VERDICT_SOURCE = "alert "  # how the source of an analyst's label begins
LABELLING_SOURCE = "labelling "  # and of one that they gave in the explorer, outside any alert
EXPORT_SOURCE = "import"  # of the facts that came in a file of transactions
UNDOING = "undoing "
WITHDRAWING = "withdrawing entry "
RESTATING = "restating "
# Ends the source of a label of legitimate that its sender dated. It may be a chargeback's reversal, sent out of order.
AS_DATED = ", as dated there"

KEY = ["transaction_id", "entity_id", "name"]
MOMENT = [*KEY, "known_at"]
IS_FRAUD = (pl.col("name") == LABEL) & pl.col("bad").fill_null(False)
IS_VERDICT = pl.col("source").str.contains(f"^(?:{VERDICT_SOURCE}|{LABELLING_SOURCE})")

_SOURCE = pl.col("source")
_IS_DERIVED = _SOURCE.str.contains(f"^(?:{UNDOING}|{WITHDRAWING}|{RESTATING})")
_KEEPS_ITS_DATE = IS_FRAUD | _SOURCE.str.ends_with(AS_DATED)


def statements(facts: pl.DataFrame) -> pl.DataFrame:
    """Those that are not withdrawn, each with its `entry`, and its `undone_at` if it has one."""
    facts = facts.with_columns(entry=pl.int_range(1, pl.len() + 1).over(KEY))
    stated, derived = facts.filter(~_IS_DERIVED), facts.filter(_IS_DERIVED)
    if derived.is_empty():
        return stated.with_columns(undone_at=pl.lit(None, pl.Int64))
    withdrawn = derived.select(*KEY, entry=_SOURCE.str.extract(rf"^{WITHDRAWING}(\d+)").cast(pl.Int64))
    stated = stated.join(withdrawn.drop_nulls("entry"), on=[*KEY, "entry"], how="anti", nulls_equal=True)
    undoings = derived.filter(_SOURCE.str.starts_with(UNDOING))
    undoings = undoings.select(*KEY, _SOURCE.str.strip_prefix(UNDOING), undoing="seq", undone_at="known_at")
    undone = stated.join(undoings, on=[*KEY, "source"], nulls_equal=True).filter(pl.col("undoing") > pl.col("seq"))
    return stated.join(undone.group_by("seq").agg(pl.min("undone_at")), on="seq", how="left").sort("seq")


def prevailing(stated: pl.DataFrame, moments: pl.DataFrame) -> pl.DataFrame:
    """For each MOMENT: the `value`, `bad`, `source` and `seq` of the statement that holds. A blank if none does."""
    moments = moments.select(MOMENT).unique(maintain_order=True)
    known = moments.join(stated.rename({"known_at": "stated_at"}), on=KEY, nulls_equal=True)
    is_undone = (pl.col("undone_at") <= pl.col("known_at")).fill_null(False)
    known = known.filter(pl.col("stated_at") <= pl.col("known_at"), ~is_undone)
    last_fraud = pl.when(IS_FRAUD).then("seq").otherwise(0).max().over(MOMENT)
    known = known.filter(_KEEPS_ITS_DATE | (pl.col("seq") > last_fraud))
    latest = known.sort("stated_at", "seq").unique(MOMENT, keep="last").select(*MOMENT, "value", "bad", "source", "seq")
    found = moments.join(latest, on=MOMENT, how="left", nulls_equal=True, maintain_order="left")
    return found.with_columns(pl.col("value").fill_null(""))


def restatements(facts: pl.DataFrame) -> pl.DataFrame:
    """The facts to append, so that the latest known fact is at every time the one that holds."""
    read = facts.unique(MOMENT, keep="last")
    due = prevailing(statements(facts), facts)
    lacking = due.join(read, on=[*MOMENT, "value", "bad"], how="anti", nulls_equal=True, maintain_order="left")
    return lacking.with_columns(source=RESTATING + _SOURCE.fill_null("that nothing is known"))


def contested(facts: pl.DataFrame) -> pl.DataFrame:
    """The facts of the few targets that may need restatements: where dates and log disagree, and dates may not rule."""
    is_out_of_order = pl.col("known_at") < pl.col("known_at").cum_max().over(KEY)
    is_outranked = (pl.col("name") == LABEL) & ~_KEEPS_ITS_DATE
    keys = facts.filter(is_out_of_order).join(
        facts.filter(is_outranked | _IS_DERIVED), on=KEY, how="semi", nulls_equal=True
    )
    return facts.join(keys, on=KEY, how="semi", nulls_equal=True, maintain_order="left")
