"""Live scoring and a page while a model trains, beside the same with no training. See docs/benchmarks.md."""

import argparse
import http.client
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from live import RINGTRACE, ringtrace, serving

from graphml.data.simulator import simulate

WARM_UP = 20
SESSION = """
from django.test import Client
from accounts.models import User
(client := Client()).force_login(User.objects.get(username="benchmark"))
print(client.cookies.output(attrs=[], header="").strip())
"""


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.02)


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
        headers = {
            "Authorization": f"Bearer {ringtrace('apikey', 'benchmark', '--role', 'admin').strip()}",
            "Cookie": ringtrace("shell", "--no-imports", "-c", SESSION).strip(),
            "Content-Type": "application/json",
        }
        with serving(*RINGTRACE, "serve", "--port") as port:

            def call(path: str, body: Any = None) -> tuple[float, bytes]:
                start, connection = time.perf_counter(), http.client.HTTPConnection("127.0.0.1", port)
                connection.request(
                    "GET" if body is None else "POST", path, None if body is None else json.dumps(body), headers
                )
                answer = (response := connection.getresponse()).read()
                assert response.status in (200, 202) and b'"degraded":true' not in answer, answer[:500]
                return time.perf_counter() - start, answer

            def measure() -> dict[str, list[float]]:
                turns = range(WARM_UP + options.requests)
                seconds = [(call("/api/v1/transactions", next(rows))[0], call("/")[0]) for _ in turns]
                ms = np.percentile(seconds[WARM_UP:], [50, 99], axis=0).T * 1000
                return dict(zip(("score p50, p99 ms", "queue page p50, p99 ms"), ms.round(1).tolist(), strict=True))

            time.sleep(options.settle)
            figures: dict[str, Any] = {"stored": simulation.transactions.height - sent, "cores": os.cpu_count()}
            figures["no training"] = measure()
            call("/api/v1/models/training", {"name": "trustmesh"})
            wait_until(lambda: json.loads(call("/api/v1/models/training")[1])["step"].startswith("Training"))
            figures["training"] = measure()
            assert is_training(), "The training ended before the requests did."
            start = time.perf_counter()
            call("/api/v1/models/training/cancel", {})
            wait_until(lambda: not is_training())
            figures["seconds from cancel to the process's end"] = round(time.perf_counter() - start, 2)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
