"""The measuring of each day whose rows have changed. A day costs in proportion to its own rows."""

from datetime import date, timedelta

import polars as pl
from django.db import connection, transaction
from django.db.models import F, Q
from django.utils import timezone

from graphml.clock import HOUR, to_micros
from graphml.data.mapping import Mapping
from graphml.history.schema import link_name
from graphml.monitoring.measures import DayRows, DayScores, measure_day
from graphml.progress import Progress
from monitoring.days import bounds
from monitoring.log_consumer import first_scores
from monitoring.models import Day, FirstUse, Monitor
from scoring.db import bulk_sql
from scoring.features.columns import StoredColumns
from scoring.sources.mappings import mapped_features, required_version

FEATURE_ROWS = 10_000
ENTITIES_PER_WRITE = 20_000
# A day that is still growing is read again only so often.
GROWTH = 0.1
PATIENCE = timedelta(hours=1)


def measure_changed_days(source: int, mapping: Mapping, newest: date, progress: Progress) -> int:
    """Oldest first, since a late row can make an entity of a later day a known one. Returns how many."""
    monitor = Monitor.current(source)
    due = Q(measured_at=None) | Q(measured_at__lt=timezone.now() - PATIENCE) | Q(changes__gte=F("rows") * GROWTH)
    due |= Q(day__gte=monitor.newest or date.min, day__lt=newest)  # it has just ended
    waiting = Day.objects.filter(due, source=source, changes__gt=0).defer("measures", "sketches").order_by("day")
    done, total = 0, waiting.count()
    while day := waiting.first():
        progress("Measuring days", done / max(total, done + 1))
        rows = _read(day, mapping, monitor)
        day.measures, day.sketches = measure_day(rows) if rows else ({}, {})
        day.changes, day.measured_at, day.judged = 0, timezone.now(), False
        day.save(update_fields=["measures", "sketches", "changes", "measured_at", "judged"])
        done += 1
    return done


def _read(day: Day, mapping: Mapping, monitor: Monitor) -> DayRows | None:
    """None if all its rows were taken back."""
    start, end = bounds(day.day, mapping.timezone)
    columns = f"seq, {bulk_sql.micros('time')}, base_amount, CAST(entities AS text)"
    rows = bulk_sql.select(
        f"SELECT {columns} FROM scoring_transaction WHERE NOT voided AND time >= %s AND time < %s AND source_id = %s",
        [*(connection.ops.adapt_datetimefield_value(moment) for moment in (start, end)), day.source_id],
        {"seq": pl.Int64, "time": pl.Int64, "amount": pl.Float64, "entities": pl.String},
    )
    rows = rows.filter(pl.col("seq") <= monitor.last_event).sort("time", "seq")
    if rows.is_empty():
        return None
    keys = {link_name(mapping.source, key): key for key in mapping.entities}
    links = pl.Struct(dict.fromkeys(keys, pl.Int64))
    entities = rows["entities"].str.json_decode(links).struct.unnest().rename(keys) if keys else pl.DataFrame()
    used = pl.concat([pl.Series(dtype=pl.Int64), *entities]).drop_nulls().unique().sort()
    sample = rows["seq"].sample(min(FEATURE_ROWS, rows.height), seed=0)
    version = required_version(day.source_id)
    features = StoredColumns(mapped_features(version))  # a dropped one would seem to have emptied
    return DayRows(
        hours=(rows["time"] - to_micros(start)) / HOUR,
        amounts=rows["amount"] if mapping.moves_money else rows["amount"].clear(),
        entities=entities,
        known=_known_before(day.source_id, day.day, used),
        features=features(sample.to_numpy()).rename(lambda name: name.partition(":")[2]),
        scores=_scores(day, rows["seq"], monitor.last_score, mapping.timezone),
    )


def _scores(day: Day, seqs: pl.Series, last_score: int, zone: str) -> DayScores | None:
    """Those of the model that scored most of the day, unless only a part of the day was scored."""
    if day.threshold is None:
        return None
    scores = first_scores(day.source_id, seqs, last_score, zone)
    if scores.height < (1 - GROWTH) * len(seqs):
        return None
    model = int(scores["model"].mode().sort()[-1])
    return DayScores(model, day.threshold, scores.filter(model=model)["probability"])


def _known_before(source: int, day: date, used: pl.Series) -> pl.Series:
    """Those of a day's entities that an earlier day used. The others are recorded as first used on this one."""
    known, ordinal = [pl.Series(dtype=pl.Int64)], day.toordinal()
    for part in (used + FirstUse.offset(source)).to_frame("entity").iter_slices(ENTITIES_PER_WRITE):
        condition, param = bulk_sql.in_condition("entity", part["entity"])
        sql = f"SELECT entity, day FROM monitoring_firstuse WHERE {condition}"
        with transaction.atomic():
            Monitor.lock(source)
            firsts = bulk_sql.select(sql, [param], {"entity": pl.Int64, "day": pl.Int64})
            bulk_sql.insert(FirstUse, part.join(firsts, on="entity", how="anti").with_columns(day=ordinal))
            if (later := firsts.filter(pl.col("day") > ordinal)).height:
                condition, param = bulk_sql.in_condition("entity", later["entity"])
                bulk_sql.execute(f"UPDATE monitoring_firstuse SET day = %s WHERE {condition}", [ordinal, param])
                for then, count in later["day"].value_counts().iter_rows():
                    Day.objects.filter(source=source, day=date.fromordinal(then)).update(changes=F("changes") + count)
        known.append(firsts.filter(pl.col("day") < ordinal)["entity"])
    return pl.concat(known) - FirstUse.offset(source)
