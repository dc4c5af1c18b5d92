from datetime import UTC, date, datetime, timedelta
from ipaddress import ip_address, ip_network

import lightgbm
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy.stats import mannwhitneyu

from graphml.data.simulator import SMALL, names, simulate
from graphml.data.simulator.fraud import PATTERNS
from graphml.errors import InputError

LAST_WEEK = pl.col("created_at") >= datetime(2025, 12, 25, tzinfo=UTC)


def with_truth(simulation):
    rows = simulation.transactions.join(simulation.rings, on="id", how="left", maintain_order="left")
    return rows.with_columns(fraud=pl.col("id").is_in(simulation.frauds.implode()))


@pytest.fixture(scope="module")
def demo():
    return with_truth(simulate())


def test_a_seed_decides_the_files(tmp_path):
    first, again, other = (
        simulate(seed=seed, **SMALL).write(tmp_path / str(n))[0].read_bytes() for n, seed in enumerate([1, 1, 2])
    )
    assert first == again != other


def test_the_end_date_only_moves_the_times():
    early, late = (simulate(end=date(2019, 3, day), **SMALL).transactions for day in (1, 4))
    assert_frame_equal(early.with_columns(pl.selectors.datetime() + timedelta(days=3)), late)


def test_the_demo_has_a_weeks_work_of_every_kind(demo):
    assert 36_000 < len(demo) < 44_000
    assert 0.02 < demo["fraud"].mean() < 0.03
    week = demo.filter(LAST_WEEK, "fraud")
    active = set(week["ring"].drop_nulls())
    assert 20 <= len(active) <= 30
    assert 30 <= week["ring"].null_count() <= 40
    assert set(week["pattern"].drop_nulls()) == set(PATTERNS)
    assert len(active & set(demo.filter(~LAST_WEEK, pl.col("is_fraud") == 1)["ring"])) >= 3
    assert len(active - set(demo.filter(~LAST_WEEK)["ring"])) >= 3


@pytest.mark.parametrize("seed", range(5))
def test_the_small_setting_is_enough_to_train_and_find_rings(seed):
    rows = with_truth(simulate(seed=seed, **SMALL))
    assert 3500 < len(rows) < 4500
    assert rows["is_fraud"].sum() >= 150
    assert rows.filter(LAST_WEEK)["ring"].drop_nulls().n_unique() >= 3


@pytest.mark.slow
@settings(max_examples=40)
@given(st.integers(0, 2**32), st.integers(1, 60), st.integers(50, 200), st.floats(0, 0.5), st.dates(date(1990, 1, 1)))
def test_any_export_is_consistent_and_knows_nothing_after_its_end(seed, days, customers, fraud_rate, end):
    rows = with_truth(simulate(seed=seed, days=days, customers=customers, fraud_rate=fraud_rate, end=end))
    cutoff = datetime(end.year, end.month, end.day, tzinfo=UTC)
    assert rows["id"].is_unique().all()
    assert rows["created_at"].is_sorted()
    assert rows["created_at"].is_between(cutoff - timedelta(days=days), cutoff, closed="left").all()
    assert (rows["amount"] > 0).all()
    assert (rows["payer"] != rows["payee"]).all()
    assert (rows["is_fraud"] == rows["fraud"]).all()
    for value, known_at in [("is_fraud", "label_at"), ("status", "status_at")]:
        assert rows[value].is_null().equals(rows[known_at].is_null())
        assert ((rows[known_at] > rows["created_at"]) & (rows[known_at] < cutoff)).all()


def test_fraud_is_known_sooner_than_honesty(demo):
    delay = dict(demo.group_by("fraud").agg((pl.col("label_at") - pl.col("created_at")).median()).iter_rows())
    assert timedelta(days=1) < delay[True] < delay[False] / 2


@pytest.mark.parametrize("column", ["card", "device", "ip", "phone", "address"])
def test_most_shared_entities_are_shared_honestly(demo, column):
    shared = demo.group_by(column).agg(pl.col("payer").n_unique(), pl.col("fraud").any()).filter(pl.col("payer") > 1)
    assert 0 < shared["fraud"].mean() < 0.7


def test_most_new_accounts_are_honest(demo):
    first_rows = demo.unique("payer", keep="first").filter(LAST_WEEK)
    assert 0 < first_rows["fraud"].mean() < 0.5


def own_columns(rows):
    """What can be read off one row: amounts, times, and the shape and spelling of each value."""
    columns = [
        pl.col("amount"),
        (pl.col("amount") % 5).alias("roundness"),
        pl.col("created_at").dt.hour().alias("hour"),
        pl.col("created_at").dt.second().alias("second"),
        pl.col("created_at").dt.weekday().alias("weekday"),
        pl.col("id").str.tail(2).cast(pl.Int64),
        pl.col("kind", "category", "channel").rank("dense"),
    ]
    for name in ["payer", "payee", "card", "device", "ip", "phone", "address"]:
        columns += [
            pl.col(name).str.len_chars().name.suffix("_length"),
            pl.col(name).str.head(7).rank("dense").name.suffix("_start"),
            pl.col(name).str.tail(5).rank("dense").name.suffix("_end"),
        ]
    return rows.select(columns).to_numpy().astype(float)


@pytest.mark.slow
def test_a_rows_own_columns_do_not_give_fraud_away():
    # Scored on other worlds than it was fitted on, so that remembering a fraudster's name is of no use.
    rows = pl.concat(with_truth(simulate(seed=seed, customers=500, fraud_rate=0.1)) for seed in range(10))
    values, fraud, half = own_columns(rows), rows["fraud"].to_numpy(), len(rows) // 2
    options = {"objective": "binary", "verbosity": -1, "num_threads": 1}
    scores = lightgbm.train(options, lightgbm.Dataset(values[:half], fraud[:half]), 40).predict(values[half:])
    frauds, others = scores[fraud[half:]], scores[~fraud[half:]]
    assert mannwhitneyu(frauds, others).statistic / len(frauds) / len(others) < 0.58


def test_values_are_short_and_belong_to_nobody(demo):
    assert demo["payer"].str.contains(r"^\w+ \w+ \(\d{4}\)$").all()
    assert demo["phone"].str.contains(r"^(\+1 \d{3} 555 01\d\d|0+)$").all()
    assert all(ip_address(ip) in ip_network("198.18.0.0/15") for ip in set(demo["ip"]) - {None, "0.0.0.0"})
    for card in set(demo["card"].drop_nulls()):
        doubled = "".join(str(int(digit) * (2 - position % 2)) for position, digit in enumerate(card))
        assert card.startswith("400000") and len(card) == 16 and sum(map(int, doubled)) % 10 == 0
    assert max(demo.select(pl.selectors.string().str.len_chars().max()).row(0)) <= 32


@pytest.mark.parametrize("values", [names.ips, names.phones])
def test_values_stay_distinct_when_a_reserved_range_runs_out(values):
    assert len(set(values(np.random.default_rng(0), 140_000))) == 140_000


def test_an_impossible_size_is_refused():
    with pytest.raises(InputError, match="50 customers"):
        simulate(customers=3)
