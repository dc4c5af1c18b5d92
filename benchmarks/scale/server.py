"""`ringtrace serve` with its worker, over HTTP: an analyst's work, live payments, an upload and a training."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import polars as pl

from benchmarks.client import LeanClient, UserClient
from benchmarks.scale.recorder import Recorder, resident_bytes
from benchmarks.scale.scenarios import BATCH, LEARNT_LATER, Scenario
from graphml.explain.methods import AttributionMethod
from tests.installation import Installation, Running, wait_until

INSTITUTION = "from ringtrace.demo_reports import *; save_institution(None, INSTITUTION)"
LONGEST_REPEATS_SECONDS = 5


@dataclass
class Visit:
    record: Recorder
    installation: Installation
    server: Running
    analyst: UserClient
    approver: UserClient
    repeats: int

    def often(self, interface: str, step: str, work: Callable[[], object]) -> None:
        deadline = time.monotonic() + LONGEST_REPEATS_SECONDS
        turns = (turn for turn in range(self.repeats) if turn < 3 or time.monotonic() < deadline)
        self.record.median(interface, step, lambda _: work(), turns)

    def once(self, interface: str, step: str, work: Callable[[], object]) -> None:
        self.record.median(interface, step, lambda _: work(), [None])

    def both(self, step: str, page: str, *routes: str) -> None:
        self.often("page", step, lambda: self.analyst.show(page))
        self.often("API", step, lambda: [self.analyst.api(route) for route in routes])

    def value(self, sql: str):
        return self.installation.query(sql)[0][0]

    def wait_for_jobs(self) -> None:
        wait_until(lambda: not self.value("SELECT count(*) FROM jobs_job WHERE finished_at IS NULL"), "the jobs")


def measure_server(record: Recorder, installation: Installation, scenario: Scenario, files: Path) -> None:
    analyst, approver = UserClient(installation, "ana", "analyst", "admin"), UserClient(installation, "pia", "approver")
    installation.python(INSTITUTION)
    start = time.perf_counter()
    with installation.serve() as server:
        record.note("command", "`serve`, until it answers", time.perf_counter() - start, "s")
        visit = Visit(record, installation, server, analyst, approver, scenario.repeats)
        for client in (analyst, approver):
            client.log_in(server.url)
        visit.wait_for_jobs()
        alert = _read(visit, scenario.ring_size)
        _explain(visit, alert["top_score"])
        _report(visit, alert["id"])
        visit.wait_for_jobs()
        _send_payments(visit, files)
        visit.wait_for_jobs()
        visit.once("page", f"upload, check, store and score {BATCH:,} rows", lambda: _upload(visit, files))
        record.note("command", "`serve`: all its processes", 0, peak_bytes=resident_bytes(server.process.pid, True))
        if scenario.retrains:
            with record.once("API", "train, and compare with the live model", server.process.pid):
                analyst.api("models/training", {"promote": False})
                wait_until(lambda: installation.count("scoring_trainedmodel") == 2, "the training", 0.3)


def _read(visit: Visit, ring_size: int) -> dict:
    """Returns the ring's alert."""
    api, open_alerts = visit.analyst.api, "FROM investigations_alert WHERE state = 'open'"
    pk = visit.value(f"SELECT id {open_alerts} AND ring_id IS NOT NULL ORDER BY abs(size - {ring_size}), id LIMIT 1")
    visit.once("page", "a new server's first ring", lambda: visit.analyst.show(f"/alerts/{pk}/"))
    alert, count = api(f"alerts/{pk}"), visit.value(f"SELECT count(*) {open_alerts}")
    visit.record.note("", "open alerts", count)
    visit.both("queue", "/", "alerts")
    last_page = (count - 1) // 50 + 1
    visit.both("queue, last page", f"/?page={last_page}", f"alerts?page={last_page}")
    visit.both("overview", "/overview/", "overview")
    visit.record.note("", "transactions in the ring", api(f"rings/{alert['ring']}")["size"])
    visit.both("ring, with its graph", f"/alerts/{pk}/", f"alerts/{pk}", f"graph?alert={pk}")

    payer = api(f"alerts/{pk}/members")["results"][0]["entity"]
    search = urlencode({"q": visit.value(f"SELECT value FROM scoring_entity WHERE id = {payer['id']}")})
    visit.both("search", f"/search/?{search}", f"search?{search}")
    newest = "SELECT entities FROM scoring_transaction ORDER BY seq DESC LIMIT 1000"
    shop = visit.value(
        f"SELECT entities ->> 'payee' FROM ({newest}) AS newest GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
    )
    visit.both("the busiest shop", f"/entities/{shop}/", f"entities/{shop}", f"rows?entity={shop}")
    return alert


def _explain(visit: Visit, score: int) -> None:
    api, route = visit.analyst.api, f"explanations/{score}"

    def explain(method: str) -> None:
        api(route, {"method": method})
        state = wait_until(lambda: (state := api(route)["state"]) != "waiting" and state, "the explanation")
        if state != "ready":
            raise SystemExit(f"The explanation failed: {api(route)['error']}")

    explain(AttributionMethod.GNNEXPLAINER)  # so that the usual method runs again, in a worker that has loaded torch
    visit.once("API", "ask for an explanation, and get it", lambda: explain(AttributionMethod.INTEGRATED_GRADIENTS))
    visit.both("read it", f"/{route}/", route)
    without = {"entities": [link["entity"] for link in api(route)["links"][:1]]}
    visit.often("API", "what-if", lambda: api(f"{route}/what-if", without))


def _report(visit: Visit, alert: int) -> None:
    api = visit.analyst.api
    case = api("cases", {"alert": alert})["id"]
    verdict = {"verdict": "fraud", "reason": "They act together", "revision": api(f"alerts/{alert}")["revision"]}
    visit.once("API", "decide the ring", lambda: api(f"alerts/{alert}/decide", verdict))
    visit.once("API", "start its report", lambda: api("reports", {"case": case}))
    report = api("reports")["results"][0]
    route = f"reports/{report['id']}"
    visit.both("open the report", f"/{route}/", route)
    subjects = {subject["key"]: {"relationship": "customer"} for subject in api(route)["subjects"]}
    change = {"revision": report["revision"], "activity": {"types": ["8/807"]}, "subjects": subjects}
    report = api(f"{route}/required-text", {"revision": api(route, change, "PATCH")["revision"]})
    report = api(f"{route}/submit", {"revision": report["revision"]})
    visit.approver.api(f"{route}/confirm", {"revision": report["revision"], "sentences": report["unconfirmed"]})
    visit.approver.api(f"{route}/approve", {"revision": report["revision"]})
    for name in ("fincen.xml", "report.pdf"):
        visit.both(f"export {name}", f"/{route}/files/{name}", f"{route}/{name}")


def _send_payments(visit: Visit, files: Path) -> None:
    client = LeanClient(urlsplit(visit.server.url).port, visit.analyst.key)

    def send(body: bytes) -> None:
        _, answer = client.send("/api/v1/transactions", body)
        assert b'"degraded":false' in answer, f"A payment was not scored: {answer[:1000]!r}"

    single, lists = (
        pl.read_csv(files / name / "transactions.csv", infer_schema=False).drop(LEARNT_LATER)
        for name in ("single", "lists")
    )
    first, *bodies = single.write_ndjson().encode().splitlines()
    visit.once("API", "the first live payment", lambda: send(first))
    seconds = visit.record.median("API", "a live payment", send, bodies)
    visit.record.note("API", "a live payment, 99th percentile", float(np.percentile(seconds, 99)), "s")
    bodies = [part.write_json().encode() for part in lists.iter_slices(BATCH // 2)]
    visit.record.median("API", f"a list of {BATCH // 2} payments", send, bodies)


def _upload(visit: Visit, files: Path) -> None:
    with (files / "upload" / "transactions.csv").open("rb") as file:
        page = urlsplit(visit.analyst.post("/data/upload/", {"kind": "transactions"}, files={"file": file}).url).path

    def wait() -> tuple[str, int]:
        finished = "SELECT id FROM jobs_job WHERE finished_at IS NOT NULL"
        sql = f"SELECT state, revision FROM scoring_import WHERE id = {page.split('/')[2]} AND job_id IN ({finished})"
        return wait_until(lambda: visit.installation.query(sql), "the upload")[0]

    visit.analyst.post(f"{page}submit/", {"revision": wait()[1], "start": ""})
    if wait()[0] != "done":
        raise SystemExit("The upload was not imported.")
