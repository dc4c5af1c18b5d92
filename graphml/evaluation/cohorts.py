"""A report's cohorts, such as cold start and burst: the kinds of transaction that a graph should help with."""

import numpy as np
from numpy.typing import NDArray

from graphml.history.events import Ints
from graphml.history.feature_plan import Scope
from graphml.history.features import feature_names, read_features
from graphml.history.index import History
from graphml.history.layout import HUB_TRANSACTIONS, Vector, party_link, sides_of
from graphml.history.schema import Schema

ROWS_AT_ONCE = 16_384
COLD_START_TRANSACTIONS = 4
RING_FRAUDS = 2
RISKY_SHARE = 0.25  # of what is known; any busy shop or office has seen some fraud
BURST_TRANSACTIONS = 2
BURST_PACE = 3

# Each cohort's title and definition. The party is the payer, or the first entity where no role says so.
COHORTS = {
    "clean_profile": (
        "Clean profile",
        "No fraud or bad outcome was known of the {party}, but they made up "
        f"{RISKY_SHARE:.0%} or more of the record of something it is tied to.",
    ),
    "cold_start": ("Cold start", f"The {{party}} had {COLD_START_TRANSACTIONS} earlier transactions or fewer."),
    "linked_to_ring": (
        "Linked to a ring",
        f"Something the {{party}} is tied to had {RING_FRAUDS} or more frauds come to light in 30 days, "
        f"and they were {RISKY_SHARE:.0%} or more of its labels.",
    ),
    "burst": (
        "Burst",
        f"One of its entities had {BURST_TRANSACTIONS} or more transactions in the past 24 hours, "
        f"at {BURST_PACE} times its usual pace or more.",
    ),
}


def find_cohorts(history: History, rows: Ints, source: str | None = None) -> dict[str, NDArray[np.bool_]]:
    """Which of the rows are in each cohort. Cohorts overlap, and a mapping with no entities has none."""
    if not history.schema.links_of(source):
        return {}
    found = {name: np.zeros(len(rows), np.bool_) for name in COHORTS}
    for first in range(0, len(rows), ROWS_AT_ONCE):
        part = slice(first, first + ROWS_AT_ONCE)
        features = read_features(history, rows[part], scope=Scope(source))
        for name, members in _sort_into_cohorts(history.schema, source, features).items():
            found[name][part] = members
    return found


def _sort_into_cohorts(schema: Schema, source: str | None, features: Vector) -> dict[str, NDArray[np.bool_]]:
    columns = dict(zip(feature_names(schema, Scope(source)), features.T, strict=True))
    party = schema.links[party_link(schema, source)].name

    def worst_rate(prefix: str) -> Vector:
        return np.asarray(np.maximum(columns[f"{prefix}fraud_rate"], columns[f"{prefix}bad_outcome_rate"]))

    # A blank entity's features are NaN, which fails every comparison.
    near_risk, near_ring, burst = np.zeros((3, len(features)), np.bool_)
    for link in (link.name for link in schema.links_of(source) if not link.near):
        today, month = columns[f"{link}/count_1d"], columns[f"{link}/count_30d"]
        usual = (month - today) / np.clip(columns[f"{link}/age"] - 1, 1, 29)
        burst |= (today >= BURST_TRANSACTIONS) & (today >= BURST_PACE * usual)
        if link != party:
            ties, frauds = month <= HUB_TRANSACTIONS, columns[f"{link}/frauds_30d"]
            near_risk |= ties & (worst_rate(f"{link}/profile_") >= RISKY_SHARE)
            near_ring |= ties & (frauds >= RING_FRAUDS) & (columns[f"{link}/fraud_rate_30d"] >= RISKY_SHARE)
    if "/cluster_frauds" in columns:
        others = columns["/cluster_frauds"] - np.nan_to_num(columns[f"{party}/frauds_30d"])
        near_risk |= worst_rate("/cluster_") >= RISKY_SHARE
        near_ring |= (others >= RING_FRAUDS) & (columns["/cluster_fraud_rate"] >= RISKY_SHARE)
    sides = [schema.links[side] for side in sides_of(schema, party_link(schema, source))]
    paying = [side.name for side in sides if side.source == source or schema.source(side.source).moves_money]
    earlier = sum(columns[f"{party}/count" if side == party else f"{party} as {side}/count"] for side in paying)
    return {
        "clean_profile": (worst_rate(f"{party}/profile_") == 0) & near_risk,
        "cold_start": np.asarray(earlier) <= COLD_START_TRANSACTIONS,
        "linked_to_ring": near_ring,
        "burst": burst,
    }
