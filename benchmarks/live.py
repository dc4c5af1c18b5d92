"""Live scoring over HTTP, beside endpoints that only store the row, in one run. See docs/benchmarks.md.

It imports all of a data set but its last rows, trains, starts `ringtrace serve` with its worker, and sends those rows.
"""

import argparse
import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from graphml.data.mapping import load_mapping

RINGTRACE = [sys.executable, "-m", "ringtrace"]
WARM_UP = 100
LIST = 1_000
ROUTES = ("bare", "store-only", "transactions")


class Client:
    def __init__(self, port: int, key: str) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port)
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def seconds(self, route: str, body: bytes) -> float:
        start = time.perf_counter()
        self._connection.request("POST", f"/api/v1/{route}", body, self._headers)
        response = self._connection.getresponse()
        answer = response.read()
        elapsed = time.perf_counter() - start
        assert response.status == 200 and b'"degraded":true' not in answer, answer[:500]
        return elapsed


def ringtrace(*arguments: object) -> str:
    return subprocess.run([*RINGTRACE, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


@contextmanager
def serving(*command: str, **environment: str) -> Iterator[int]:
    """Runs a command that takes a port as its last argument."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with subprocess.Popen([*command, str(port)], stdout=subprocess.DEVNULL, env=os.environ | environment) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield port
        finally:
            server.terminate()


def single_rows(clients: list[Client], bodies: list[bytes]) -> dict[str, Any]:
    """The three endpoints take turns, so that they meet the same disk and the same background jobs."""
    seconds: dict[str, list[float]] = {route: [] for route in ROUTES}
    for first in range(0, len(bodies), len(ROUTES) * WARM_UP):
        for place, (route, client) in enumerate(zip(ROUTES, clients, strict=True)):
            turn = bodies[first + place * WARM_UP :][:WARM_UP]
            seconds[route] += [client.seconds(route, body) for body in turn]
    ms = {route: np.percentile(times[WARM_UP:], [50, 99]) * 1000 for route, times in seconds.items()}
    figures = {f"{route} p50, p99 ms": values for route, values in ms.items()}
    figures |= {f"times {route}": ms["transactions"] / ms[route] for route in ROUTES[:2]}
    return {name: values.round(2).tolist() for name, values in figures.items()}


def lists(port: int, key: str, bodies: list[bytes], senders: int) -> int:
    """Transactions a second. The first few lists warm each web process up."""

    def send(some: list[bytes]) -> float:
        with ThreadPoolExecutor(senders) as pool:
            start = time.perf_counter()
            list(pool.map(lambda body: Client(port, key).seconds("transactions", body), some))
            return time.perf_counter() - start

    send(bodies[:4])
    return round(LIST * len(bodies[4:]) / send(bodies[4:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with transactions.parquet and mapping.toml")
    parser.add_argument("--model", default="ensemble")
    parser.add_argument("--singles", type=int, default=2_000, help="timed requests to each endpoint")
    parser.add_argument("--lists", type=int, default=20, help="timed lists, for one sender and again for two")
    parser.add_argument("--settle", type=float, default=30, help="seconds for the jobs that run at the start")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the trained home for the next run (SQLite)")
    options = parser.parse_args()

    mapping, rows = load_mapping(options.data / "mapping.toml"), pl.read_parquet(options.data / "transactions.parquet")
    singles, listed = len(ROUTES) * (options.singles + WARM_UP), (options.lists + 4) * LIST
    stored = rows.height - singles - 2 * listed
    # A payment's label and outcome aren't known when it is made.
    sent = json.loads(rows[stored:].drop({column for _, column in mapping.fact_columns()}).write_json())
    in_lists = [json.dumps(sent[first : first + LIST]).encode() for first in range(singles, len(sent), LIST)]

    with TemporaryDirectory() as folder:
        os.environ["RINGTRACE_HOME"] = home = f"{folder}/home"
        if options.keep and options.keep.exists():
            shutil.copytree(options.keep, home)
        else:
            rows[:stored].write_parquet(f"{folder}/stored.parquet")
            ringtrace("ingest", f"{folder}/stored.parquet", "--mapping", options.data / "mapping.toml")
            ringtrace("train", "--promote", "--model", options.model)
            if options.keep:
                shutil.copytree(home, options.keep)
        key, serve = ringtrace("apikey", "benchmark", "--role", "service").strip(), [*RINGTRACE, "serve", "--port"]
        figures: dict[str, Any] = {"stored before": stored, "cores": os.cpu_count()}
        with serving(*serve) as port:
            with serving(sys.executable, str(Path(__file__).with_name("live_baseline.py"))) as baseline:
                time.sleep(options.settle)
                clients = [Client(each, key) for each in (baseline, baseline, port)]
                figures |= single_rows(clients, [json.dumps(row).encode() for row in sent[:singles]])
            figures["a second, one sender"] = lists(port, key, in_lists[: len(in_lists) // 2], senders=1)
        with serving(*serve, RINGTRACE_WEB_PROCESSES="2") as port:
            time.sleep(options.settle)
            figures["a second, two web processes"] = lists(port, key, in_lists[len(in_lists) // 2 :], senders=4)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
