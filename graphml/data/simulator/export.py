"""A company's export, made from simulated rows. Only the label and its time are worked out from `fraud`."""

from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import polars as pl

from graphml.clock import DAY, SECOND, to_micros
from graphml.data.simulator import names
from graphml.data.simulator.population import NOBODY, Floats, Ints, Population, Records

MAPPING = """\
id = "id"
time = "created_at"
timezone = "UTC"
amount = "amount"
currency = "USD"
label = "is_fraud"
label_time = "label_at"
features = ["kind", "category", "channel"]

[entities]
payer = { type = "account", role = "payer" }
payee = { type = "account", role = "payee" }
card = { type = "card" }
device = { type = "device" }
ip = { type = "ip" }
phone = { type = "phone" }
address = { type = "address" }

[outcomes]
status = { known_at = "status_at", bad = ["refunded"] }
"""

TRAFFIC_BY_HOUR = (2, 1, 1, 1, 1, 2, 3, 5, 7, 8, 9, 10, 11, 10, 9, 9, 10, 11, 12, 12, 11, 9, 6, 4)
MEDIAN_AMOUNT = {
    "groceries": 45,
    "dining": 28,
    "fashion": 70,
    "electronics": 190,
    "home": 85,
    "leisure": 40,
    "travel": 260,
    "transfer": 220,
}


def export(population: Population, rows: Records, end: date) -> pl.DataFrame:
    """`rows` are in time order and within the period."""
    rng, count = population.rng, len(rows)
    is_transfer = pl.Series(rows["shop"] == NOBODY)
    accounts = names.people(rng, population.issued["account"])
    shops, categories = names.shops(rng, population.issued["shop"])
    payee = np.where(rows["shop"] == NOBODY, rows["recipient"], len(accounts) + rows["shop"])
    category = _look_up(["transfer"] * len(accounts) + categories, payee)

    # Anyone may be on a mobile network or collect from a locker.
    on_the_move = population.chance(0.25, count)
    ip = np.where(on_the_move, rng.choice(population.carrier_ips, count), rows["ip"])
    address = np.where(population.chance(0.04, count), rng.choice(population.parcel_lockers, count), rows["address"])

    def with_gaps(values: pl.Series, placeholder: str) -> pl.Series:
        return values.scatter(np.flatnonzero(population.chance(0.015, count)), placeholder).scatter(
            np.flatnonzero(population.chance(0.02, count)), None
        )

    day = _waking_hours(rows["day"])
    status_day = day + rng.uniform(1, 6, count)
    fraud_delay = rng.lognormal(np.log(5), 0.6, count).clip(0.5, 20)
    label_day = day + np.where(rows["fraud"], fraud_delay, rng.uniform(12, 21, count))
    status_known, label_known = pl.Series(status_day < population.days), pl.Series(label_day < population.days)
    start = to_micros(datetime.combine(end - timedelta(days=population.days), time(), UTC))

    def moment(days: Floats) -> pl.Series:
        return pl.Series(start + (days * DAY).astype(np.int64) // SECOND * SECOND).cast(pl.Datetime("us", "UTC"))

    return pl.select(
        id="T" + pl.int_range(1_000_001, 1_000_001 + count).cast(pl.String),
        created_at=moment(day),
        kind=pl.when(is_transfer).then(pl.lit("transfer")).otherwise(pl.lit("card payment")),
        payer=_look_up(accounts, rows["account"]),
        payee=_look_up(accounts + shops, payee),
        amount=pl.Series(_amounts(population, rows, category)),
        category=category,
        channel=_look_up(["web", "app"], (on_the_move | population.chance(0.5, count)).astype(np.int64)),
        card=pl.when(~is_transfer).then(_look_up(names.cards(rng, population.issued["card"]), rows["card"])),
        device=with_gaps(_look_up(names.devices(rng, population.issued["device"]), rows["device"]), "unknown"),
        ip=with_gaps(_look_up(names.ips(rng, population.issued["ip"]), ip), "0.0.0.0"),
        phone=with_gaps(_look_up(names.phones(rng, population.issued["phone"]), rows["phone"]), "0000000000"),
        address=pl.when(~is_transfer).then(
            with_gaps(_look_up(names.addresses(rng, population.issued["address"]), address), "N/A")
        ),
        status=pl.when(status_known).then(_look_up(["settled", "refunded"], rows["refunded"].astype(np.int64))),
        status_at=pl.when(status_known).then(moment(status_day)),
        is_fraud=pl.when(label_known).then(pl.Series(rows["fraud"].astype(np.int8))),
        label_at=pl.when(label_known).then(moment(label_day)),
    )


def _look_up(values: list[str], positions: Ints) -> pl.Series:
    return pl.Series(values, dtype=pl.String).gather(np.ascontiguousarray(positions))


def _waking_hours(day: Floats) -> Floats:
    """Moves times from the night to the day without changing their order."""
    traffic = np.cumsum((0, *TRAFFIC_BY_HOUR)) / sum(TRAFFIC_BY_HOUR)
    bent: Floats = np.floor(day) + np.interp(day % 1, traffic, np.linspace(0, 1, 25))
    return bent


def _amounts(population: Population, rows: Records, category: pl.Series) -> Floats:
    median = category.replace_strict(MEDIAN_AMOUNT, return_dtype=pl.Float64).to_numpy()
    amount: Floats = 1 + median * np.exp(0.9 * rows["size"])
    is_round = population.chance(0.5, len(rows)) & (rows["shop"] == NOBODY)
    amount[is_round] = np.ceil(amount[is_round] / 5) * 5
    return amount.round(2)
