"""The proposal's `legitimate_after` (label maturity): how long until a row with no fraud label is legitimate."""

import math
from pathlib import Path
from typing import Any

import polars as pl

from graphml.clock import DAY
from graphml.data.mapping import checked_mapping
from graphml.data.transaction_reader import read_transactions
from graphml.errors import InputError

USUAL_DAYS, FEWEST_GUESSED_DAYS = 60, 30
REPORTED_SHARE = 0.9
_FEWEST_FRAUDS = 20
_SHORTEST_SPAN_DAYS = 40  # a shorter file has too few old rows under any wait that is safe
_OTHER_KEYS = ("features", "entities", "outcomes", "subjects", "legitimate_after")  # which say nothing of times


def suitable_wait(path: Path, keys: dict[str, Any]) -> tuple[str, str] | None:
    """`legitimate_after` and a note on it, if the file suggests another than the usual. Reads the whole file."""
    try:
        first, last, frauds = _times(path, keys)
    except InputError:  # reading it with the whole proposal will say why
        return None
    span = (last - first) / DAY
    if span < _SHORTEST_SPAN_DAYS:
        return None
    guess = min(max(math.ceil(span / 3), FEWEST_GUESSED_DAYS), USUAL_DAYS)
    # Of later fraud, only what was reported quickly is in the file.
    delays = frauds.filter(pl.col("time") <= (first + last) // 2)["delay"]
    if len(delays) >= _FEWEST_FRAUDS and "label_delay" not in keys:
        days = max(1, min(math.ceil(delays.quantile(REPORTED_SHARE, "higher") or 0), max(int(span / 2), guess)))
        share = (delays <= days).sum() / len(delays)
        return f"{days}d", f"{share:.0%} of the fraud in the older half of this file was reported within this time"
    if guess == USUAL_DAYS:
        return None
    return f"{guess}d", (
        f"a guess that leaves {span - guess:.0f} of the file's {span:.0f} days to learn from. With more history, raise "
        "it to the time by which nearly all fraud is reported"
    )


def _times(path: Path, keys: dict[str, Any]) -> tuple[int, int, pl.DataFrame]:
    """The first and last time but for a few strays, and each fraud's `time` and `delay` in days."""
    mapping = checked_mapping({key: value for key, value in keys.items() if key not in _OTHER_KEYS})
    times, frauds = [], []
    for batch in read_transactions(path, mapping, card_key=b""):
        times.append(batch.rows["time"])
        found = batch.facts.filter("bad").join(batch.rows.select("number", "time"), on="number")
        frauds.append(found.select("time", delay=(pl.col("known_at") - pl.col("time")) / DAY))
    first, last = (int(pl.concat(times).quantile(share) or 0) for share in (0.001, 0.999))
    return first, last, pl.concat(frauds)
