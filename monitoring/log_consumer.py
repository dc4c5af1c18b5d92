"""The consumer of the event log and the scores. It marks changed days, and tallies scores against labels.

A transaction counts with its first score, which is the one that was acted on, and with its latest stored label.
One that is taken back leaves every count.
"""

from collections import Counter, defaultdict
from datetime import date

import polars as pl
from django.db import transaction

from graphml.monitoring.performance import tally_key
from graphml.progress import Progress
from investigations.models import Policy
from monitoring.amendments import amended_rows, forget_first_uses, voided_at
from monitoring.days import days_of, wall_day
from monitoring.models import Day, Monitor
from scoring.db import bulk_sql
from scoring.models import LABEL

EVENTS_PER_STEP = 50_000
GOOD_PART = 0.1  # of a day's rows

Cursor = tuple[int, int]  # the last event and the last score


def consume_log(source: int, goal: Cursor, zone: str, progress: Progress) -> None:
    """Events come first, so that a score always finds its day."""
    while True:
        monitor = Monitor.current(source)
        before = (monitor.last_event, monitor.last_score)
        if before[0] < goal[0]:
            after = (min(before[0] + EVENTS_PER_STEP, goal[0]), before[1])
        elif before[1] < goal[1]:
            after = (before[0], min(before[1] + EVENTS_PER_STEP, goal[1]))
        else:
            return
        progress("Reading what is new", sum(before) / sum(goal))
        _step(source, before, after, monitor.newest, zone)


def first_scores(source: int, seqs: pl.Series, last_score: int, zone: str) -> pl.DataFrame:
    condition, param = bulk_sql.in_condition("s.transaction_id", seqs)
    sql = (
        f"SELECT s.id, s.transaction_id, s.model_id, s.probability, {bulk_sql.micros('t.time')} "
        f"FROM scoring_score s JOIN scoring_transaction t ON t.seq = s.transaction_id WHERE {condition} "
        "AND t.source_id = %s"
    )
    types = {"id": pl.Int64, "seq": pl.Int64, "model": pl.Int64, "probability": pl.Float64, "time": pl.Int64}
    scores = bulk_sql.select(sql, [param, source], types).filter(pl.col("id") <= last_score)
    return scores.with_columns(days_of(scores["time"], zone)).sort("id").unique("seq", keep="first")


def _step(source: int, before: Cursor, after: Cursor, newest: date | None, zone: str) -> None:
    sql = f"SELECT {bulk_sql.micros('time')} FROM scoring_transaction WHERE seq > %s AND seq <= %s AND source_id = %s"
    times = bulk_sql.select(sql, [before[0], after[0], source], {"time": pl.Int64})
    rows = dict(days_of(times["time"], zone).value_counts().iter_rows())
    amended = amended_rows(source, before[0], after[0], zone)
    flipped = amended.filter(pl.col("change") != 0)
    scores = first_scores(source, pl.concat([_touched(before, after), flipped["seq"]]).unique(), after[1], zone)
    scored = dict(scores.filter(pl.col("id") > before[1])["day"].value_counts().iter_rows())

    changed = {*rows, *scores["day"].unique(), *amended["day"].unique()}
    stored = Day.objects.filter(source=source, day__in=changed).defer("measures", "sketches")
    days = {day: Day(source_id=source, day=day) for day in changed} | {day.day: day for day in stored}
    threshold, today = Policy.current().threshold, wall_day(zone)
    for day in days.values():
        if added := rows.get(day.day, 0):
            day.rows, day.grew_on = day.rows + added, today
            if newest and newest > day.day and added > GOOD_PART * day.rows:
                day.late_by = (newest - day.day).days
        day.changes += added + scored.get(day.day, 0)
        if day.day in scored and day.threshold is None:
            day.threshold = threshold
    for when, count in amended["day"].value_counts().iter_rows():
        days[when].changes += count
    for when, change in flipped.group_by("day").agg(pl.col("change").sum()).iter_rows():
        days[when].rows, days[when].measured_at = days[when].rows + change, None
    for when, change in _tally_changes(scores, days, before, after).items():
        change.update(days[when].tally)
        days[when].tally = dict(+change)

    with transaction.atomic():
        monitor = Monitor.lock(source)
        if (monitor.last_event, monitor.last_score) == before:
            for day in days.values():
                day.save()
            forget_first_uses(source, flipped.filter(pl.col("change") < 0))
            monitor.last_event, monitor.last_score = after
            monitor.save()


def _touched(before: Cursor, after: Cursor) -> pl.Series:
    """The transactions that got a score or, if any has been scored, a label."""
    if after[1] > before[1]:
        sql, params = "SELECT transaction_id FROM scoring_score WHERE id > %s AND id <= %s", [before[1], after[1]]
    else:
        sql = "SELECT transaction_id FROM scoring_fact WHERE seq > %s AND seq <= %s"
        params = [before[0], after[0] if after[1] else before[0]]
    return bulk_sql.select(sql, params, {"seq": pl.Int64})["seq"].drop_nulls().unique()


def _tally_changes(
    scores: pl.DataFrame, days: dict[date, Day], before: Cursor, after: Cursor
) -> dict[date, Counter[str]]:
    """Each row is taken out as it was counted, and put in as it stands."""
    changes: defaultdict[date, Counter[str]] = defaultdict(Counter)
    if scores.is_empty():
        return changes
    condition, param = bulk_sql.in_condition("transaction_id", scores["seq"])
    sql = f"SELECT seq, transaction_id, bad FROM scoring_fact WHERE {condition} AND name = %s ORDER BY known_at, seq"
    labels = bulk_sql.select(sql, [param, LABEL], {"event": pl.Int64, "seq": pl.Int64, "fraud": pl.Boolean})
    thresholds = {when: day.threshold for when, day in days.items()}
    flagged = pl.col("probability") >= pl.col("day").replace_strict(thresholds, return_dtype=pl.Float64)
    for sign, (last_event, last_score) in ((-1, before), (1, after)):
        latest = labels.filter(pl.col("event") <= last_event).unique("seq", keep="last")
        counted = scores.filter(pl.col("id") <= last_score, ~voided_at(scores["seq"], last_event))
        counted = counted.join(latest, on="seq", how="left")
        for when, fraud, is_flagged, count in counted.group_by("day", "fraud", flagged=flagged).len().iter_rows():
            changes[when][tally_key(is_flagged, fraud)] += sign * count
    return changes
