"""Marketplace rows through the API of a running installation, embedded or shared."""

import json
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import pytest
import redis

from graphml.clock import DAY
from graphml.data.mapping import load_mapping
from graphml.evaluation.dataset import read_dataset
from graphml.progress import silent
from graphml.training.train import train_model
from tests import needs
from tests.installation import PATIENCE, Installation, http
from tests.ringtrace.flow import part
from tests.services.conftest import database_url, postgresql, redis_url  # noqa: F401

STORED, SENT = 5_000, 5_000
LIST_SIZES = [1] * 60 + [10] * 4 + [150] * 2 + [1_000, 1_100]  # half of what is sent
PROMOTE = """
from pathlib import Path
from graphml.models.model import Model
from scoring.events import clock
from scoring.events import log
from scoring.registry import promotion, trained_models
from scoring.models import TrainedModel
folder, checksum = trained_models.store_files(Model.load(Path({!r})))
fitted = dict(mapping_id=1, cutoff=log.last_seq(), fit_until=clock.newest_time() - trained_models.RECENT)
trained = TrainedModel.objects.create(name="ensemble", folder=folder, checksum=checksum, **fitted)
promotion.promote(None, trained, "The same weights each time.")
"""
SCORED_BY_THE_SECOND = "SELECT id FROM scoring_score WHERE model_id = 2 LIMIT 100"

pytestmark = pytest.mark.slow


class Caller:
    def __init__(self, server, key):
        self.url, self.headers = f"{server.url}/api/v1/", {"Authorization": f"Bearer {key}"}
        self.headers["Content-Type"] = "application/json"

    def call(self, route, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        # Each on a new connection, which any of the web processes may take.
        request = urllib.request.Request(self.url + route, data, self.headers, method=method)
        with http.open(request, timeout=PATIENCE) as response:
            return json.load(response)

    def send(self, rows):
        """Rows in time order, each request followed by its labels. Returns the answers."""
        answers = []
        for size in LIST_SIZES:
            some, rows = rows[:size], rows[size:]
            # A list spans days. A label that a later row of it knows in the file has to come with it.
            afterwards = pl.col("label_at") > pl.col("placed_at").max()
            labels = some.filter(afterwards).select(id="order_id", fraud=pl.col("is_fraud") == 1, known_at="label_at")
            objects = json.loads(
                some.with_columns(pl.when(~afterwards).then(pl.col("is_fraud", "label_at"))).write_json()
            )
            answers += self.call("transactions", objects) if size > 1 else [self.call("transactions", objects[0])]
            assert self.call("labels", json.loads(labels.write_json()))["stored"] == labels.height > 0.9 * size
        return answers


def embedded_so_far(installation):
    """The results of the embedding job's runs that computed something."""
    results = installation.query("SELECT CAST(result AS text) FROM jobs_job WHERE kind = 'embed' AND state = 'done'")
    return {text for (text,) in results if text and json.loads(text)}


def as_a_file(rows, mapping):
    with TemporaryDirectory() as folder:
        rows.write_parquet(Path(folder, "rows.parquet"))
        return read_dataset(Path(folder, "rows.parquet"), mapping)


@cache
def scored_from_a_file():
    """The rows, a model of the first ones, and its scores for the others. Training is slow, so it is done once."""
    data = needs.shared("data/marketplace")
    # A tenth of the users, so that these few rows span weeks, and labels and outcomes become known among them.
    rows = pl.read_parquet(data / "transactions.parquet").filter(pl.col("user").str.ends_with("7"))[: STORED + SENT]
    mapping = load_mapping(data / "mapping.toml")
    dataset = as_a_file(rows, mapping)
    history = dataset.history
    times = {"known_by": history.now() + 100 * DAY, "fit_until": int(history.times[STORED])}
    model = train_model(history, dataset.columns, mapping, name="ensemble", progress=silent, **times)
    return rows, model, model.score(history, history.seqs[STORED:], dataset.columns)


def check_live_scores_are_the_files(installation, folder, break_cache):
    """Across a killed server, an embedding refresh, a promotion and the loss of the cache."""
    mapping = needs.shared("data/marketplace/mapping.toml")
    rows, model, expected = scored_from_a_file()
    rows[:STORED].write_parquet(folder / "first.parquet")
    installation.run("ingest", folder / "first.parquet", "--mapping", mapping)
    model.save(folder / "model")
    installation.run("shell", "-c", PROMOTE.format(str(folder / "model")))
    key = installation.run("apikey", "checkout", "--role", "service", "admin").stdout.strip()
    early, late = rows[-SENT : -SENT // 2], rows[-SENT // 2 :]

    with installation.serve() as server:
        before = server.wait_for(lambda: embedded_so_far(installation), "the embeddings were computed")
        answers = Caller(server, key).send(early)
        for process in [web := part(server, "web"), *web.children(recursive=True)]:
            process.kill()
    with installation.serve() as server:
        caller = Caller(server, key)
        server.wait_for(lambda: embedded_so_far(installation) - before, "the embeddings were refreshed")
        assert caller.call("transactions", json.loads(early[-3:].write_json())) == answers[-3:]
        with ThreadPoolExecutor(1) as pool:
            promotion = pool.submit(installation.run, "shell", "-c", PROMOTE.format(str(folder / "model")))
            answers += caller.send(late)
            promotion.result()
        server.wait_for(lambda: len(installation.query(SCORED_BY_THE_SECOND)) >= 100, "the new model had scored")
        assert "Traceback" not in server.output
        break_cache()
        check_a_burst(installation, server, caller, rows, model)
        web = part(server, "web")
        loaded = {Path(each.path).name for child in web.children(recursive=True) for each in child.memory_maps()}
        assert any("onnxruntime" in name for name in loaded)
        assert not any("torch" in name for name in loaded)

    assert model.has_network and np.ptp(expected) > 0.3
    assert [answer["id"] for answer in answers] == rows["order_id"][-SENT:].to_list()
    np.testing.assert_allclose([answer["score"] for answer in answers], expected, rtol=0, atol=1e-4)


def check_a_burst(installation, server, caller, rows, model):
    """Twelve cards on a device in one instant, each sent three times at once. Each sees those stored before it."""
    like = rows[-1].drop("is_fraud", "label_at", "status", "status_at")
    names = pl.Series([f"burst{number}" for number in range(12)])
    cards = like[[0] * 12].with_columns(order_id=names, card=names, user=pl.lit("burst"), device=pl.lit("burst"))
    burst = [row for row in json.loads(cards.write_json()) for _ in range(3)]
    stored = installation.count("scoring_transaction")
    caller.call("thresholds", {"review_rate": 0.999, "block_rate": 0}, "PUT")
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda each: caller.call("transactions", each), burst))
    assert answers[0::3] == answers[1::3] == answers[2::3]
    assert {answer["model"] for answer in answers} == {2}
    assert installation.count("scoring_transaction") == stored + 12

    newest = installation.query("SELECT external_id FROM scoring_transaction ORDER BY seq DESC LIMIT 12")
    order = [names.index_of(name) for (name,) in reversed(newest)]
    dataset = as_a_file(pl.concat([rows, cards[order]], how="diagonal"), model.mapping)
    expected = model.score(dataset.history, dataset.history.seqs[-12:], dataset.columns)
    np.testing.assert_allclose([answers[3 * at]["score"] for at in order], expected, rtol=1e-4)
    assert abs(expected[4] / expected[0] - 1) > 0.01

    seq = caller.call(f"transactions/{next(each['id'] for each in answers if each['decision'] == 'review')}")["seq"]
    alerted = f"SELECT alert_id FROM investigations_alertitem WHERE transaction_id = {seq}"
    server.wait_for(lambda: installation.query(alerted), "the alert")


def test_rows_sent_live_get_the_scores_of_the_file(tmp_path):
    installation = Installation(tmp_path / "home")
    check_live_scores_are_the_files(installation, tmp_path, (installation.home / "embeddings.sqlite3").unlink)


def test_so_do_those_sent_to_two_web_processes_that_outlast_redis(database_url, redis_url, tmp_path):  # noqa: F811
    def stop_redis():
        server = redis.Redis.from_url(redis_url, retry=None)
        assert len(server.keys("ringtrace:*")) > 1000
        server.shutdown(nosave=True)

    shared = {"DATABASE_URL": database_url, "REDIS_URL": redis_url, "RINGTRACE_WEB_PROCESSES": 2}
    check_live_scores_are_the_files(Installation(tmp_path / "home", **shared), tmp_path, stop_redis)
