"""The effect of amendments, and above all of voids, on the days that have been counted."""

from datetime import date

import polars as pl
from django.db.models import F

from monitoring.days import days_of
from monitoring.models import Day, FirstUse
from scoring.db import bulk_sql
from scoring.db.bulk_sql import among
from scoring.models import Transaction


def amended_rows(source: int, after: int, last: int, zone: str) -> pl.DataFrame:
    """The `seq` and `day` of each row that these events amended. `change` is -1 if voided, 1 if restored, or 0."""
    sql = (
        f"SELECT DISTINCT t.seq, {bulk_sql.micros('t.time')} FROM scoring_amendment a "
        "JOIN scoring_transaction t ON t.seq = a.transaction_id WHERE a.seq > %s AND a.seq <= %s "
        "AND t.source_id = %s"
    )
    rows = bulk_sql.select(sql, [after, last, source], {"seq": pl.Int64, "time": pl.Int64})
    was_voided, is_voided = (voided_at(rows["seq"], event).cast(pl.Int64) for event in (after, last))
    return rows.with_columns(days_of(rows["time"], zone), change=was_voided - is_voided)


def voided_at(seqs: pl.Series, event: int) -> pl.Series:
    """Whether each transaction stood voided after that event. One statement reads it, so none comes in between."""
    if seqs.is_empty():
        return pl.Series(dtype=pl.Boolean)
    of_amendments, param = bulk_sql.in_condition("transaction_id", seqs)
    of_rows, _ = bulk_sql.in_condition("seq", seqs)
    sql = (
        f"SELECT transaction_id, seq, voided FROM scoring_amendment WHERE {of_amendments} UNION ALL "
        f"SELECT seq, NULL, voided FROM scoring_transaction WHERE {of_rows} AND amended"
    )
    versions = bulk_sql.select(sql, [param, param], {"seq": pl.Int64, "until": pl.Int64, "voided": pl.Boolean})
    later = versions.filter(pl.col("until").is_null() | (pl.col("until") > event)).sort("until", nulls_last=True)
    return seqs.is_in(later.unique("seq", keep="first").filter("voided")["seq"].implode())


def forget_first_uses(source: int, voided: pl.DataFrame) -> None:
    """An entity that a voided row brought in may be new on a later day, so the days from then on are measured again."""
    forgotten: list[date] = []
    for day, seqs in voided.group_by("day").agg("seq").iter_rows():
        links = Transaction.with_voided.filter(seq__in=among(seqs)).values_list("entities", flat=True)
        entities = {FirstUse.offset(source) + entity for by_link in links for entity in by_link.values()}
        if FirstUse.objects.filter(pk__in=among(entities), day=day.toordinal()).delete()[0]:
            forgotten.append(day)
    if forgotten:
        Day.objects.filter(source=source, day__gte=min(forgotten)).update(changes=F("changes") + 1, measured_at=None)
