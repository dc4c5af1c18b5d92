"""Live scoring and a page while a model trains, beside the same with no training. See docs/benchmarks.md."""

import argparse
import json
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from live import RINGTRACE, ringtrace, serving
from timing import p50_p99_ms

from benchmarks.client import LeanClient
from graphml.data.simulator import simulate
from tests.installation import wait_until

WARM_UP = 20
SESSION = """
from django.test import Client
from accounts.models import User
(client := Client()).force_login(User.objects.get(username="benchmark"))
print(client.cookies.output(attrs=[], header="").strip())
"""


def is_training() -> bool:
    children = (child.as_dict(["cmdline"])["cmdline"] or [] for child in psutil.Process().children(recursive=True))
    return any(command[-2:] == ["celery_app.job_process", "train"] for command in children)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, default=3200, help="of the simulation")
    parser.add_argument("--requests", type=int, default=300, help="timed, with and without the training")
    parser.add_argument("--settle", type=float, default=15, help="seconds for the jobs that run at the start")
    options = parser.parse_args()

    simulation, sent = simulate(customers=options.customers), 2 * (WARM_UP + options.requests)
    rows = iter(json.loads(simulation.transactions[-sent:].write_json()))
    with TemporaryDirectory() as folder:
        os.environ["RINGTRACE_HOME"] = f"{folder}/home"
        simulation.transactions[:-sent].write_parquet(stored := f"{folder}/stored.parquet")
        Path(mapping := f"{folder}/mapping.toml").write_text(simulation.mapping)
        ringtrace("ingest", stored, "--mapping", mapping)
        ringtrace("train", "--promote", "--model", "trees")
        ringtrace("createuser", "benchmark", "--role", "admin")
        key = ringtrace("apikey", "benchmark", "--role", "admin").strip()
        cookie = ringtrace("shell", "--no-imports", "-c", SESSION).strip()
        with serving(*RINGTRACE, "serve", "--port") as port:

            def call(path: str, body: Any = None) -> tuple[float, bytes]:
                """On a new connection, whose opening is timed too."""
                content = None if body is None else json.dumps(body).encode()
                return LeanClient(port, key, Cookie=cookie).send(path, content)

            def measure() -> dict[str, list[float]]:
                turns = range(WARM_UP + options.requests)
                seconds = [(call("/api/v1/transactions", next(rows))[0], call("/")[0]) for _ in turns]
                score, page = (p50_p99_ms(each).round(1).tolist() for each in zip(*seconds[WARM_UP:], strict=True))
                return {"score p50, p99 ms": score, "queue page p50, p99 ms": page}

            time.sleep(options.settle)
            figures: dict[str, Any] = {"stored": simulation.transactions.height - sent, "cores": os.cpu_count()}
            figures["no training"] = measure()
            call("/api/v1/models/training", {"name": "trustmesh"})
            wait_until(lambda: json.loads(call("/api/v1/models/training")[1])["step"].startswith("Training"))
            figures["training"] = measure()
            assert is_training(), "The training ended before the requests did."
            start = time.perf_counter()
            call("/api/v1/models/training/cancel", {})
            wait_until(lambda: not is_training(), "its end", pause=0.02)
            figures["seconds from cancel to the process's end"] = round(time.perf_counter() - start, 2)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
