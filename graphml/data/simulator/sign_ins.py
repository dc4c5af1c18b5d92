"""A second source with no amount: the sign-ins around simulated transactions, in which takeovers can be seen."""

import numpy as np
import polars as pl
from numpy.random import Generator

SIGN_IN, FAILED, RESET = "sign_in", "failed_sign_in", "password_reset"
SIGN_INS_MAPPING = """\
source = "sign-ins"
id = "id"
time = "at"
timezone = "UTC"
features = ["kind"]

[entities]
account = { type = "account", role = "payer" }
device = { type = "device" }
ip = { type = "ip" }
"""
MINUTE, DAY = 60, 86_400  # seconds


def sign_ins(rng: Generator, rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` are transactions in time order, with `ring`, `pattern` and `fraud`."""
    rows = rows.with_columns(
        is_new_device=pl.struct("payer", "device").is_first_distinct(), is_regular=~pl.col("payer").is_first_distinct()
    )
    is_hijack = pl.col("fraud") & pl.col("ring").is_null() & pl.col("is_regular")
    is_break_in = ((pl.col("pattern") == "takeover") | is_hijack).fill_null(False) & pl.col("is_new_device")
    break_ins, others = rows.filter(is_break_in), rows.filter(~is_break_in)

    # Most payments come within an earlier session. People forget a password most on a device that doesn't know it.
    sessions = _some(rng, others, np.where(others["is_new_device"], 0.9, 0.25))
    forgets = np.where(sessions["is_new_device"] & sessions["is_regular"], 0.2, 0.015)
    visits = _earlier(rng, _some(rng, others.filter("is_regular", ~pl.col("is_new_device")), 0.08), 3600, 2 * DAY)
    # A thief tries more accounts than they get into.
    tries = break_ins.filter(pl.col("ring").is_not_null())
    tries = tries.with_columns(payer=_draw(rng, rows.filter("is_regular", ~pl.col("fraud"))["payer"], len(tries)))
    events = pl.concat(
        [
            *_sessions(rng, sessions, forgets, mistypes=0.05),
            *_sessions(rng, break_ins, forgets=0.7, mistypes=0.6),
            _as(SIGN_IN, visits),
            _as(FAILED, _earlier(rng, tries.drop_nulls("payer"), 20 * MINUTE, 6 * 3600)),
        ]
    )
    events = events.filter(pl.col("at") >= rows["created_at"].dt.truncate("1d").min()).sort("at", maintain_order=True)
    return events.select(("S" + (pl.int_range(pl.len()) + 1_000_001).cast(pl.String)).alias("id"), pl.all())


def _sessions(
    rng: Generator, payments: pl.DataFrame, forgets: float | np.ndarray, mistypes: float
) -> list[pl.DataFrame]:
    """A sign-in before each payment. Some follow failures, and a password reset follows one or two."""
    signed_in = _earlier(rng, payments, 20, 12 * MINUTE)
    has_forgotten = pl.Series(rng.random(len(payments)) < forgets)
    resets = _earlier(rng, signed_in.filter(has_forgotten), 30, 8 * MINUTE)
    failures = _earlier(rng, pl.concat([resets, _some(rng, signed_in.filter(~has_forgotten), mistypes)]), 10, 90)
    again = _earlier(rng, _some(rng, failures, 0.4), 5, 40)
    return [_as(FAILED, again), _as(FAILED, failures), _as(RESET, resets), _as(SIGN_IN, signed_in)]


def _some(rng: Generator, rows: pl.DataFrame, share: float | np.ndarray) -> pl.DataFrame:
    return rows.filter(pl.Series(rng.random(len(rows)) < share))


def _draw(rng: Generator, values: pl.Series, count: int) -> pl.Series:
    return values.gather(rng.integers(len(values), size=count)) if len(values) else values.clear(count)


def _earlier(rng: Generator, rows: pl.DataFrame, least: int, most: int) -> pl.DataFrame:
    """The rows, each moved back by that many seconds."""
    seconds = pl.Series(rng.integers(least, most, len(rows)))
    return rows.with_columns(pl.col("created_at") - pl.duration(seconds=pl.lit(seconds)))


def _as(kind: str, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(at="created_at", account="payer", kind=pl.lit(kind), device="device", ip="ip")
