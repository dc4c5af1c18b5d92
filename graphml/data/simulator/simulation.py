"""The entry point, `simulate`, and its result."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TypedDict

import numpy as np
import polars as pl

from graphml.data.simulator import holders
from graphml.data.simulator.export import MAPPING, export
from graphml.data.simulator.fraud import fraud_rows
from graphml.data.simulator.legitimate import legitimate_rows
from graphml.data.simulator.population import Population
from graphml.errors import InputError

TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"


class SimulationSize(TypedDict):
    days: int
    customers: int
    fraud_rate: float


SMALL: SimulationSize = {"days": 60, "customers": 450, "fraud_rate": 0.08}
"""About 4,000 rows, with enough known fraud to train on."""


@dataclass(frozen=True)
class Simulation:
    transactions: pl.DataFrame  # as a user would export them
    mapping: str  # TOML
    rings: pl.DataFrame  # the truth about rings: id, ring, pattern
    frauds: pl.Series  # the id of every fraud, lone or in a ring, known by the end or not

    def write(self, folder: Path, with_holders: bool = False) -> tuple[Path, Path]:
        """`with_holders` adds a side table of names and addresses, and the mapping's keys for it."""
        folder.mkdir(parents=True, exist_ok=True)
        transactions, mapping = folder / "transactions.csv", folder / "mapping.toml"
        self.transactions.write_csv(transactions, datetime_format=TIME_FORMAT, float_precision=2)
        mapping.write_text(self.mapping + (holders.holder_keys() if with_holders else ""), encoding="utf-8")
        if with_holders:
            holders.holders(self.transactions).write_csv(folder / "holders.csv")
        return transactions, mapping


def simulate(
    *, seed: int = 0, days: int = 90, customers: int = 3200, fraud_rate: float = 0.028, end: date = date(2026, 1, 1)
) -> Simulation:
    """Simulate the `days` before midnight UTC at the start of `end`: about 0.14 rows a customer a day."""
    if days < 1 or customers < 50 or not 0 <= fraud_rate <= 0.5:
        raise InputError("A simulation needs at least 1 day, at least 50 customers, and a fraud rate from 0 to 0.5.")
    population = Population(seed, days, customers)
    legitimate = legitimate_rows(population)
    fraud, patterns = fraud_rows(population, len(legitimate) * fraud_rate / (1 - fraud_rate))
    rows = np.concatenate([legitimate, fraud])
    rows = rows[(rows["day"] >= 0) & (rows["day"] < days)]
    rows = rows[np.argsort(rows["day"], kind="stable")]

    transactions = export(population, rows, end)
    truth = transactions.select("id", ring=pl.Series(rows["ring"].copy()), fraud=pl.Series(rows["fraud"].copy()))
    pattern = pl.col("ring").replace_strict(dict(enumerate(patterns, 1)), return_dtype=pl.String)
    rings = truth.filter(pl.col("ring") > 0).select("id", "ring", pattern=pattern)
    return Simulation(transactions, MAPPING, rings, truth.filter("fraud")["id"])
