"""Live scoring in one run: in process beside stock PyG, and over HTTP beside endpoints that only store the row.

It imports a data set's first rows, trains, starts `ringtrace serve` with its worker, and sends the rows that follow.
See docs/benchmarks.md.
"""

import argparse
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

import django
import polars as pl
from timing import each_in_ms, p50_p99_ms

from benchmarks.client import LeanClient
from graphml.data.mapping import load_mapping
from tests.installation import free_port

RINGTRACE = [sys.executable, "-m", "ringtrace"]
BASELINE = str(Path(__file__).with_name("live_baseline.py"))
WARM_UP = 100
IN_PROCESS = 500
LIST = 1_000
WARM_UP_LISTS = 2
ROUTES = ("bare", "store-only", "transactions")


def ringtrace(*arguments: object, **environment: str) -> str:
    return subprocess.check_output([*RINGTRACE, *map(str, arguments)], env=os.environ | environment, text=True)


@contextmanager
def serving(*command: str, **environment: str) -> Iterator[int]:
    """Runs a command that takes a port as its last argument."""
    port = free_port()
    with subprocess.Popen([*command, str(port)], stdout=subprocess.DEVNULL, env=os.environ | environment) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield port
        finally:
            server.terminate()


def go_live(kept: Path) -> None:
    """With the model in a folder. If there is none, one is trained and put there."""
    from django.conf import settings

    from graphml.models.model import Model
    from graphml.progress import silent
    from scoring.events import clock, log
    from scoring.features.embedding_job import warm_embeddings
    from scoring.models import TrainedModel
    from scoring.registry import promotion, trained_models
    from scoring.sources import mappings

    if not kept.exists():
        # In a copy of the home, since this one is to have no other model.
        with TemporaryDirectory() as copy:
            shutil.copytree(settings.HOME, copy, dirs_exist_ok=True)
            ringtrace("train", RINGTRACE_HOME=copy)
            shutil.copytree(next(Path(copy, "files", "models").iterdir()), kept)
    model = Model.load(kept)
    folder, checksum = trained_models.store_files(model)
    # With no recent rows to score, the worker has only the live ones to find rings in and to explain.
    fitted = {"mapping": mappings.required_version(), "cutoff": log.last_seq(), "fit_until": clock.newest_time()}
    promotion.promote(None, TrainedModel.objects.create(name=model.name, folder=folder, checksum=checksum, **fitted))
    warm_embeddings(silent)


def in_process(peers: Path | None, arrays: Path) -> dict[str, Any]:
    """The call that a request makes, for each of the newest stored rows. Their own columns come from the database."""
    from speed import write_arrays

    from scoring.features.history import current_history
    from scoring.serving.live_config import current_live_config

    config = current_live_config()
    model, intake = config.model(), config.intake
    assert model is not None
    with current_history() as history:
        seqs = history.seqs[-IN_PROCESS:, None]
        ms = {
            "Ringtrace": each_in_ms(lambda seq: model.score(history, seq, intake.columns, cache=intake.cache), seqs),
            "Ringtrace, no cache": each_in_ms(lambda seq: model.score(history, seq, intake.columns), seqs),
        }
        write_arrays(history, arrays)
    command = [peers, Path(__file__).with_name("live_peer.py"), arrays, str(IN_PROCESS)]
    theirs = json.loads(subprocess.check_output(command)) if peers else {}
    ratios = {f"in process, share of {name}": round(ms["Ringtrace"] / each, 2) for name, each in theirs.items()}
    return {f"in process ms, {name}": round(each, 3) for name, each in (ms | theirs).items()} | ratios


def wait_for_jobs(most_seconds: float) -> None:
    """Until the worker has run those that it starts with, and the web processes have loaded the model."""
    from django.utils import timezone

    from jobs.models import Job

    jobs, deadline = Job.objects.filter(created_at__gte=timezone.now()), time.monotonic() + most_seconds
    time.sleep(min(most_seconds, 8))
    while time.monotonic() < deadline and jobs.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).exists():
        time.sleep(0.5)


def single_rows(clients: list[LeanClient], bodies: list[bytes]) -> dict[str, Any]:
    """The three endpoints take turns with the same rows, so that they meet the same disk and the same machine."""
    seconds: dict[str, list[float]] = {route: [] for route in ROUTES}
    for first in range(0, len(bodies), WARM_UP):
        for route, client in zip(ROUTES, clients, strict=True):
            seconds[route] += [client.send(f"/api/v1/{route}", body)[0] for body in bodies[first : first + WARM_UP]]
    ms = {route: p50_p99_ms(times[WARM_UP:]) for route, times in seconds.items()}
    figures = {f"{route} p50, p99 ms": values for route, values in ms.items()}
    figures |= {f"times {route}": ms["transactions"] / ms[route] for route in ROUTES[:2]}
    return {name: values.round(2).tolist() for name, values in figures.items()}


def amendments(client: LeanClient, bodies: list[bytes]) -> list[float]:
    seconds = [client.send("/api/v1/transactions", body)[0] for body in bodies]
    return p50_p99_ms(seconds[WARM_UP:]).round(2).tolist()


def lists(port: int, key: str, bodies: list[bytes], senders: int) -> int:
    """Transactions a second, after a few lists that are not timed."""

    def send(some: list[bytes]) -> float:
        with ThreadPoolExecutor(senders) as pool:
            start = time.perf_counter()
            list(pool.map(lambda body: LeanClient(port, key).send("/api/v1/transactions", body), some))
            return time.perf_counter() - start

    send(bodies[:WARM_UP_LISTS])
    return round(LIST * len(bodies[WARM_UP_LISTS:]) / send(bodies[WARM_UP_LISTS:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with transactions.parquet, in time order, and mapping.toml")
    parser.add_argument("--peers", type=Path, help="the Python that has pyg-lib and snapml")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the trained model for the next run")
    parser.add_argument("--stored", type=int, default=200_000, help="rows that are imported first")
    parser.add_argument("--singles", type=int, default=1_500, help="timed requests to each endpoint")
    parser.add_argument("--lists", type=int, default=15, help="timed lists, in each of three settings")
    parser.add_argument("--settle", type=float, default=30, help="seconds at most for the jobs that run at a start")
    options = parser.parse_args()

    mapping, rows = load_mapping(options.data / "mapping.toml"), pl.read_parquet(options.data / "transactions.parquet")
    singles, listed = options.singles + WARM_UP, options.lists + WARM_UP_LISTS
    # A payment's label and outcome aren't known when it is made.
    later = rows[options.stored :].drop({column for _, column in mapping.fact_columns()})
    if later.height < singles + 3 * listed * LIST:
        parser.error(f"only {later.height:,} rows follow the stored ones; lower --stored, --singles or --lists")
    alone = later[:singles].write_ndjson().encode().splitlines()
    amended = later[:singles].with_columns(pl.col(mapping.amount.columns[0]) + 1).write_ndjson().encode().splitlines()
    in_lists = [part.write_json().encode() for part in later[singles:][: 3 * listed * LIST].iter_slices(LIST)]

    with TemporaryDirectory() as name:
        folder, figures = Path(name), {"stored before": options.stored, "cores": os.cpu_count()}
        os.environ.update(RINGTRACE_HOME=f"{folder}/home", DJANGO_SETTINGS_MODULE="ringtrace.settings")
        os.environ.update(DATABASE_URL="", REDIS_URL="")
        rows[: options.stored].write_parquet(folder / "stored.parquet")
        ringtrace("ingest", folder / "stored.parquet", "--mapping", options.data / "mapping.toml")
        key, serve = ringtrace("apikey", "benchmark", "--role", "service").strip(), [*RINGTRACE, "serve", "--port"]
        shutil.copytree(folder / "home", folder / "baseline")  # where no job competes for the database
        django.setup()
        go_live(options.keep or folder / "model")
        figures |= in_process(options.peers, folder / "arrays.npz")

        with serving(*serve) as port:
            with serving(sys.executable, BASELINE, RINGTRACE_HOME=f"{folder}/baseline") as baseline:
                wait_for_jobs(options.settle)
                figures |= single_rows([LeanClient(each, key) for each in (baseline, baseline, port)], alone)
            figures["amendments p50, p99 ms"] = amendments(LeanClient(port, key), amended)
            figures["a second, one sender"] = lists(port, key, in_lists[:listed], senders=1)
            figures["a second, four senders"] = lists(port, key, in_lists[listed:-listed], senders=4)
        with serving(*serve, RINGTRACE_WEB_PROCESSES="2") as port:
            wait_for_jobs(options.settle)
            figures["a second, four senders, two web processes"] = lists(port, key, in_lists[-listed:], senders=4)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
