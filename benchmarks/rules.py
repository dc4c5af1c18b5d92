"""Rules and the explorer over HTTP: explorer pages, a backtest beside DuckDB, and payments with and without rules.

Run `python -m benchmarks.rules`, after `pip install duckdb`. See docs/benchmarks.md.
"""

import argparse
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode, urlsplit

import duckdb
import numpy as np
import polars as pl

from benchmarks.client import LeanClient, UserClient
from benchmarks.scale.commands import own_process, run_jobs
from benchmarks.scale.scenarios import LEARNT_LATER, Scenario, write_files
from benchmarks.timing import each_in_seconds, p50_p99_ms
from graphml.data.simulator import Simulation
from tests.installation import Installation, wait_until

HUB = "Everything Store"
FILES = "simulated"  # a folder in the home
WARM_UP = 300
TURN = 20  # payments to one server, before the other gets them
LIST = 100

BACKTEST = 'count(by=payer, within="1d") >= 3 and total(amount, by=payee, within="7d") > 5000.005'
# Times are whole seconds plus a tie-breaker, so half a second less leaves out the rows that are exactly that old.
SAME_IN_SQL = """
SELECT count(*), count(*) FILTER (is_fraud = 1), count(*) FILTER (is_fraud = 0) FROM (
    SELECT is_fraud FROM read_parquet(?)
    QUALIFY count(*) OVER (PARTITION BY payer ORDER BY micros RANGE 86399500000 PRECEDING) >= 3
    AND sum(amount) OVER (PARTITION BY payee ORDER BY micros RANGE 604799500000 PRECEDING) > 5000.005
)
"""
WALKS = "tied_to_fraud(payer)", "cluster_size(payer) > 100", "cluster_size(payer) > 100 and amount > 500"
PAGES = {
    "no filter": {},
    "a filter, grouped by payee": {"when": 'amount > 20 and channel == "web"', "group": "payee"},
    "a window, sorted by amount": {"when": 'count(by=card, within="7d") >= 2', "sort": "-amount"},
}
# No cheap test spares a window or a fact: each is worked out for every payment.
RULES = [
    *(f'count(by={key}, within="{within}") > 99' for key in ("payer", "card", "ip") for within in ("10m", "1h", "1d")),
    *(f'total(amount, by={key}, within="7d") > 50000' for key in ("payer", "card", "device")),
    *(f'distinct(card, by={key}, within="1d") > 4' for key in ("device", "phone", "address")),
    'distinct(card, by=ip, within="1h") > 8',
    *(f'count(by=payee, within="{within}") > 1000000' for within in ("1h", "30d")),
    'distinct(payer, by=payee, within="7d") > 20 and amount > 9000',
    'distinct(payer, by=device, within="30d") > 12',
    'distinct(payee, by=payer, within="1h") > 8',
    'total(amount, by=payee, within="1d", where=amount < 0) < -5000',
    'total(amount, by=payer, within="3d", where=9000 <= amount < 10000) > 25000',
    'total(amount, by=payer, on=payee, within="1d") > 20000',
    'count(by=card, within="1h", where=result == "declined") >= 3',
    'count(by=payee, within="10m", where=amount < 2) > 20',
    'count(by=(payer, payee), within="1d") > 6',
    'count(by=category, within="1h", where=channel == "web") > 5000',
    'total(amount, by=payer, within="30d", where=kind == "transfer") > 100000',
    'count(within="1m") > 1000',
    "age(payer) < 1 and amount > 5000",
    "idle(payer) > 60 and amount > 5000",
    "known_fraud(device) > 2",
    "tied_to_fraud(payer) and cluster_size(payer) > 1000",
    "tied_to_ring(payer) or cluster_size(payer) > 2000",
    *(f'category == "{name}" and amount > 8000' for name in ("travel", "home", "electronics", "groceries", "gaming")),
    *(f'channel == "{name}" and amount > 9000 and hour < 5' for name in ("web", "app", "store")),
    *(f"score > {score} and amount > 3000" for score in (0.5, 0.9)),
    'kind == "transfer" and amount % 1000 == 0 and amount > 20000',
    'in_range(ip, "203.0.113.0/24", "192.0.2.0/24")',
    'starts_with(device, "emulator", "headless")',
    'contains(payee, "casino", "crypto") and amount > 500',
    'is_blank(device) and channel == "web" and amount > 5000',
]


def with_busy_shop(simulation: Simulation, every: int) -> Simulation:
    is_sale = pl.col("kind") == "card payment"
    payee = pl.when(is_sale & (is_sale.cum_sum() % every == 0)).then(pl.lit(HUB)).otherwise("payee")
    return replace(simulation, transactions=simulation.transactions.with_columns(payee=payee))


def fill(home: Path, rows: int, seed: int) -> None:
    """An installation with a live model, whose last week is scored."""
    write_files(Scenario(rows, {with_busy_shop: 5}), seed, home / FILES)
    stored = home / FILES / "stored"
    ingest = ["ingest", stored / "transactions.csv", "--mapping", stored / "mapping.toml"]
    for command in (ingest, ["train"], ["promote", 1]):
        with Installation(home).start(*command) as running:
            if running.process.wait():
                raise SystemExit(f"`ringtrace {command[0]}` failed:\n{running.output}")


def wait_for_jobs(installation: Installation) -> None:
    wait_until(lambda: not installation.query("SELECT 1 FROM jobs_job WHERE finished_at IS NULL"), "the jobs", 1)


@contextmanager
def served_copy(home: Path) -> Iterator[tuple[Installation, UserClient, LeanClient]]:
    with TemporaryDirectory() as folder:
        installation = Installation(shutil.copytree(home, f"{folder}/home", ignore=shutil.ignore_patterns(FILES)))
        user = UserClient(installation, "ana", "analyst", "admin")
        with installation.serve() as server:
            user.log_in(server.url)
            wait_for_jobs(installation)
            yield installation, user, LeanClient(urlsplit(server.url).port, user.key)


def settle(home: Path) -> None:
    """Does what a worker would after an import, so that no copy of the home has to."""
    installation = Installation(home)
    installation.python("from scoring.conditions.store import renew_snapshot; renew_snapshot()")
    with own_process(installation.environment) as worker:
        worker.submit(run_jobs).result()


def explorer(user: UserClient, repeats: int) -> Iterator[tuple[str, Any]]:
    for name, query in PAGES.items():
        first, *seconds = each_in_seconds(user.show, [f"/explorer/?{urlencode(query)}"] * (repeats + 1))
        yield f"explorer, {name}: first and median s", [round(first, 2), round(median(seconds), 2)]


def backtests(client: LeanClient, stored: Path, repeats: int) -> Iterator[tuple[str, Any]]:
    """The two sides take turns, and must agree."""

    def backtest(when: str) -> tuple[float, bytes]:
        return client.send("/api/v1/rules/backtest", json.dumps({"when": when}).encode())

    seconds = pl.col("created_at").str.to_datetime(time_zone="UTC").dt.epoch("us")
    rows = pl.read_csv(stored, infer_schema_length=None)
    rows = rows.with_columns(micros=seconds + pl.int_range(pl.len()).over("created_at"))
    ours, theirs, answers = [], [], set()
    with TemporaryDirectory() as folder, duckdb.connect() as database:
        rows.write_parquet(parquet := f"{folder}/rows.parquet")
        for _ in range(repeats + 1):
            took, answer = backtest(BACKTEST)
            ours.append(took)
            answers.add(tuple(map(json.loads(answer).get, ("hits", "frauds", "legitimate"))))
            theirs += each_in_seconds(
                lambda sql: answers.add(database.execute(sql, [parquet]).fetchone()), [SAME_IN_SQL]
            )
    assert len(answers) == 1, f"The backtest and DuckDB disagree: {answers}"
    yield "backtest: hits, frauds and legitimate", answers.pop()
    for name, (first, *later) in {"backtest": ours, f"DuckDB {duckdb.__version__}": theirs}.items():
        yield f"{name}: first and median s", [round(first, 2), round(median(later), 2)]
    for when in WALKS:
        yield f"backtest of {when}: s", round(backtest(when)[0], 1)
    yield "backtest: times as fast as DuckDB", round(median(theirs[1:]) / median(ours[1:]), 2)


def payments(clients: list[LeanClient], day: pl.DataFrame, singles: int) -> Iterator[tuple[str, Any]]:
    """A server without rules and one with them take turns with the same payments."""

    def in_turns(bodies: list[bytes], turn: int) -> np.ndarray:
        seconds: list[list[float]] = [[], []]
        for first in range(0, len(bodies), turn):
            for side in (0, 1) if first // turn % 2 else (1, 0):
                seconds[side] += [clients[side].send("/api/v1/transactions", each)[0] for each in bodies[first:][:turn]]
        return np.array(seconds)

    alone, listed = day[: WARM_UP + singles], day[WARM_UP + singles :][: 20 * LIST]
    seconds = in_turns(alone.write_ndjson().encode().splitlines(), TURN)[:, WARM_UP:]
    at_hub = (alone["payee"] == HUB).to_numpy()[WARM_UP:]
    lists = in_turns([part.write_json().encode() for part in listed.iter_slices(LIST)], 1)
    for name, sides in {
        "payment": seconds[:, ~at_hub],
        "at the hub": seconds[:, at_hub],
        f"list of {LIST}": lists,
    }.items():
        without, with_rules = map(p50_p99_ms, sides)
        yield f"{name}, no rules: p50 and p99 ms", without.round(2).tolist()
        yield f"{name}, {len(RULES)} rules: p50 and p99 ms", with_rules.round(2).tolist()
        yield f"{name}: share that rules add to the p50", round(with_rules[0] / without[0] - 1, 2)


def measure(home: Path, repeats: int, singles: int) -> Iterator[tuple[str, Any]]:
    with served_copy(home) as (installation, user, client):
        yield "transactions", installation.count("scoring_transaction")
        yield from explorer(user, repeats)
        yield from backtests(client, home / FILES / "stored" / "transactions.csv", repeats)
        yield "load", round(os.getloadavg()[0], 1)
    day = pl.read_csv(home / FILES / "day" / "transactions.csv", infer_schema=False).drop(LEARNT_LATER)
    with served_copy(home) as (_, _, plain), served_copy(home) as (installation, user, ruled):
        for number, when in enumerate(RULES):
            user.api("rules", {"name": f"Rule {number}", "when": when, "action": "review", "state": "live"})
        yield from payments([plain, ruled], day, singles)
        assert not installation.query("SELECT error FROM scoring_ruleperiod WHERE failed_at IS NOT NULL")
        yield "rules' hits", installation.count("scoring_rulehit")
        yield "load", round(os.getloadavg()[0], 1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.rules", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--keep", type=Path, help="a home that is filled if it is missing, and kept for the next run")
    parser.add_argument("--repeats", type=int, default=9, help="of each page and backtest")
    parser.add_argument("--singles", type=int, default=3_000, help="timed payments to each server")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        home = options.keep or Path(folder, "home")
        if not home.exists():
            fill(home, options.rows, options.seed)
        settle(home)
        for name, figure in measure(home, options.repeats, options.singles):
            print(f"{name}: {figure}", flush=True)


if __name__ == "__main__":
    main()
