"""The simulated installations, and the files that make them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from graphml.data.simulator import Simulation, simulate

DAYS = 90
END = date(2026, 1, 1)
LAST_DAY = datetime.combine(END - timedelta(days=1), time(), UTC)
ROWS_PER_CUSTOMER_DAY = 0.135
FEWEST_FRAUDS = 300  # to train on
IDENTIFIERS = ("card", "device", "ip", "phone", "address")
LEARNT_LATER = ("status", "status_at", "is_fraud", "label_at")
BATCH = 1_000


@dataclass(frozen=True)
class Scenario:
    rows: int  # of ordinary traffic, in the days before the last
    shapes: dict[Callable[[Simulation, int], Simulation], int] = field(default_factory=dict)  # each with its extent
    threshold: float | None = None
    live_rows: int = 500
    repeats: int = 21
    retrains: bool = False  # in a worker. That runs the same code as `ringtrace train`, so one size shows what it adds

    @property
    def ring_size(self) -> int:
        """The pages and the report are of the ring that is nearest to this."""
        return self.shapes.get(with_ring, 15)


def with_one_shop(simulation: Simulation, rows: int) -> Simulation:
    is_sale = pl.col("kind") == "card payment"
    payee = pl.when(is_sale & (is_sale.cum_sum(reverse=True) <= rows)).then(pl.lit("Everything Store"))
    return replace(simulation, transactions=simulation.transactions.with_columns(payee=payee.otherwise("payee")))


def with_columns(simulation: Simulation, count: int) -> Simulation:
    values = np.random.default_rng(count).standard_normal((simulation.transactions.height, count), np.float32)
    columns = pl.DataFrame(values, schema=[f"V{number}" for number in range(count)])
    mapping = simulation.mapping.replace("features = [", 'features = ["V*", ')
    return replace(simulation, transactions=simulation.transactions.hstack(columns), mapping=mapping)


def with_ring(simulation: Simulation, rows: int) -> Simulation:
    """New accounts on one device, with five payments each. Every other one is soon charged back."""
    number = pl.int_range(pl.len())
    ring = _newcomers(simulation, rows, "ring", number // 5).with_columns(
        device=pl.lit("ring-device"),
        is_fraud=pl.when(number % 2 == 0).then(pl.lit(1, pl.Int8)),
        label_at=pl.when(number % 2 == 0).then(pl.col("created_at") + timedelta(seconds=1)),
    )
    return _with_rows(simulation, ring)


def with_strangers(simulation: Simulation, rows: int) -> Simulation:
    """Payers who share nothing, so that each is an alert of its own under a low threshold."""
    number = pl.int_range(pl.len())
    strangers = _newcomers(simulation, rows, "stranger", number).with_columns(payee=pl.format("stall-{}", number))
    return _with_rows(simulation, strangers)


def _newcomers(simulation: Simulation, rows: int, name: str, person: pl.Expr) -> pl.DataFrame:
    sales = simulation.transactions.filter(kind="card payment").sample(rows, with_replacement=True, seed=rows)
    own = {column: pl.format(f"{name}-{column}-{{}}", person) for column in ("payer", *IDENTIFIERS)}
    return _anew(sales, name, LAST_DAY - timedelta(days=3), timedelta(days=3)).with_columns(**own)


def _with_rows(simulation: Simulation, rows: pl.DataFrame) -> Simulation:
    joined = pl.concat([simulation.transactions, rows], how="diagonal")
    return replace(simulation, transactions=joined.sort("created_at", maintain_order=True))


def _anew(rows: pl.DataFrame, name: str, start: datetime, span: timedelta) -> pl.DataFrame:
    """The same payments with new ids, spread over a later period, and with nothing known about them yet."""
    number = pl.int_range(pl.len())
    seconds = number * int(span.total_seconds()) // pl.len()
    return rows.drop(LEARNT_LATER).with_columns(
        id=pl.format(f"{name}{{}}", number), created_at=pl.lit(start) + pl.duration(seconds=seconds)
    )


def write_files(scenario: Scenario, seed: int, folder: Path) -> dict[str, int]:
    """Returns each file's number of rows. Those after the last day have the same number at every size."""
    customers = round(scenario.rows / (DAYS - 1) / ROWS_PER_CUSTOMER_DAY)
    fraud_rate = max(0.01, FEWEST_FRAUDS / scenario.rows)
    simulation = simulate(seed=seed, days=DAYS, customers=customers, fraud_rate=fraud_rate, end=END)
    for shape, extent in scenario.shapes.items():
        simulation = shape(simulation, extent)
    rows, tomorrow = simulation.transactions, LAST_DAY + timedelta(days=1)
    recent = rows.filter(pl.col("created_at") >= LAST_DAY - timedelta(days=30))
    files = {
        "stored": rows.filter(pl.col("created_at") < LAST_DAY),
        "day": rows.filter(pl.col("created_at") >= LAST_DAY),
    }
    later = {"batch": BATCH, "single": scenario.live_rows, "lists": 10 * scenario.live_rows, "upload": BATCH}
    for hour, (name, count) in enumerate(later.items()):
        drawn = recent.sample(count, with_replacement=True, seed=seed + hour)
        files[name] = _anew(drawn, name, tomorrow + timedelta(hours=hour), timedelta(hours=1))
    for name, part in files.items():
        part = pl.concat([rows.clear(), part], how="diagonal")
        replace(simulation, transactions=part).write(folder / name)
    labels = files["batch"].select("id", fraud=(pl.int_range(pl.len()) % 100 == 0).cast(pl.Int8))
    labels.write_csv(folder / "labels.csv")
    return {name: part.height for name, part in files.items()}


SCENARIOS = {
    "10k": Scenario(10_000, retrains=True),
    "1m": Scenario(1_000_000),
    "10m": Scenario(10_000_000),
    "hub": Scenario(1_320_000, {with_one_shop: 1_000_000}),
    "wide": Scenario(100_000, {with_columns: 400}),
    "ring": Scenario(50_000, {with_ring: 5_000}),
    "alerts": Scenario(10_000, {with_strangers: 100_000}, threshold=1e-12),
}
QUICK = Scenario(
    4_000, {with_one_shop: 500, with_columns: 5, with_ring: 50, with_strangers: 50}, 0.01, live_rows=20, repeats=1
)
