"""An installation that takes live transactions: a bare one, and one with trees trained on simulated data."""

from functools import cache

import pytest

from accounts.actions import create_user
from graphml.data.mapping import parse_mapping
from graphml.data.simulator import SMALL, simulate
from graphml.progress import silent
from jobs.models import Job
from jobs.runner import current_job
from scoring.models import TrainedModel
from scoring.registry import promotion
from scoring.registry.training import train
from scoring.serving.batch import score_pending
from scoring.sources.mappings import required_version
from tests.scoring.files import row, store, store_file

HELD_BACK = 300


class Shop:
    def __init__(self, api):
        self.admin_user = create_user(None, "boss", ["admin"], "a long enough password")
        self.admin, self.till = api(self.admin_user), api(create_user(None, "till", ["service"], None))

    def send(self, rows, status=200, route="transactions"):
        response = self.till.post(route, rows)
        assert response.status_code == status, response.content
        return response.json()

    def label(self, rows, status=200):
        return self.send(rows, status, "labels")

    def look_up(self, id):
        return self.till.get(f"transactions/{id}").json()


@pytest.fixture
def shop(api, tmp_path):
    """The mapping of tests/scoring/files.py, one stored row and no model."""
    store(tmp_path, row("first"))
    return Shop(api)


@cache
def simulation():
    return simulate(**SMALL)


_trained = {}


class TrainedShop(Shop):
    def __init__(self, api, folder):
        super().__init__(api)
        self.folder, rows = folder, simulation().transactions
        rows[:-HELD_BACK].write_csv(folder / "first.csv")
        store_file(folder / "first.csv", simulation().mapping)
        self.mapping = parse_mapping(simulation().mapping)
        self.rows = rows[-HELD_BACK:].to_dicts()

    def add_model(self):
        """Trained once for all tests: its files outlive each test's database."""
        if not _trained:
            token = current_job.set(Job.objects.create(kind="train", state="done"))
            trained = TrainedModel.objects.get(pk=train(silent, "trees", promote=False)["model"])
            current_job.reset(token)
            _trained.update(
                {name: getattr(trained, name) for name in ("name", "cutoff", "fit_until", "folder", "checksum")}
            )
            return trained
        return TrainedModel.objects.create(mapping=required_version(), **_trained)

    def go_live(self):
        promotion.promote(None, trained := self.add_model(), "The same model each time.")
        score_pending(silent)
        return trained


@pytest.fixture
def trained_shop(api, tmp_path):
    return TrainedShop(api, tmp_path)
