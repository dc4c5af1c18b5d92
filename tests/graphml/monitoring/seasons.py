"""Simulated transactions with a week's rhythm, and faults to put into them."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl

from graphml.data.simulator import simulate
from graphml.data.simulator.export import MAPPING

END = date(2025, 6, 1)  # a Sunday, and the first day without rows
SHARE_BY_WEEKDAY = {1: 1.0, 2: 0.9, 3: 0.9, 4: 0.95, 5: 1.0, 6: 0.55, 7: 0.4}
DAY = pl.col("created_at").dt.date()


def seasonal(seed, days, customers=3200):
    """Weekends have half the rows, larger amounts, more use of the app and fewer phone numbers."""
    rows = simulate(seed=seed, days=days, customers=customers, end=END).transactions
    kept, other = (pl.Series(each) for each in np.random.default_rng(seed).random((2, rows.height)))
    weekday = pl.col("created_at").dt.weekday()
    return rows.with_columns(
        amount=(pl.col("amount") * pl.when(weekday > 5).then(1.8).otherwise(1)).round(2),
        channel=pl.when(weekday > 5, other < 0.7).then(pl.lit("app")).otherwise("channel"),
        phone=pl.when((weekday <= 5) | (other > 0.3)).then("phone"),
    ).filter(kept < weekday.replace_strict(SHARE_BY_WEEKDAY, return_dtype=pl.Float64))


def changed(rows, since, column, value):
    start = since if isinstance(since, datetime) else datetime(since.year, since.month, since.day, tzinfo=UTC)
    return rows.with_columns(pl.when(pl.col("created_at") >= start).then(value).otherwise(column).alias(column))


def new_fingerprints(rows, since):
    return changed(rows, since, "device", pl.when(pl.col("device") != "unknown").then("v2:" + pl.col("device")))


def halved(rows, since):
    return rows.filter((since > DAY) | (pl.int_range(pl.len()) % 2 == 0))


def ago(days):
    return END - timedelta(days)


def write(rows, folder):
    rows.write_parquet(folder / "rows.parquet")
    (folder / "mapping.toml").write_text(MAPPING)
    return folder / "rows.parquet", folder / "mapping.toml"
