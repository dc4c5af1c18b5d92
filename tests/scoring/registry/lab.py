"""An installation of simulated data, driven through the API, whose jobs run when a test says so."""

from django.test import Client

from accounts.actions import create_user
from celery_app.job_kinds import work_for
from jobs.models import Job
from jobs.runner import run_next
from scoring.models import TrainedModel
from tests.scoring.files import store_file
from tests.scoring.serving.shop import simulation

HELD_BACK = 150


class Lab:
    def __init__(self, api, folder):
        self.folder, self.user = folder, create_user(None, "boss", ["admin"], "a long enough password")
        self.api, self.browser = api(self.user), Client()
        self.browser.force_login(self.user)
        rows = simulation().transactions
        self.store(rows[:-HELD_BACK])
        self.later = rows[-HELD_BACK:]

    def store(self, rows):
        rows.write_csv(self.folder / "rows.csv")
        store_file(self.folder / "rows.csv", simulation().mapping)

    def call(self, method, path, body=None, status=200):
        response = getattr(self.api, method)(path, body)
        assert response.status_code == status, response.content
        return response.json() if response.content else None

    def work(self, kind):
        """Run the jobs of a kind that are queued. Returns how many there were."""
        ran = 0
        while run_next(kind, work_for(kind)):
            ran += 1
        assert not list(Job.objects.filter(kind=kind).exclude(error="").exclude(state="cancelled").values("error"))
        return ran

    def routine(self, kind):
        Job.objects.create(kind=kind)
        self.work(kind)

    def train(self, name, **body):
        self.call("post", "models/training", {"name": name, **body}, 202)
        self.work("train")
        return TrainedModel.objects.get(pk=self.call("get", "models/training")["model"])

    def record(self, trained):
        return self.call("get", f"models/{trained.pk}")

    def page(self, path):
        response = self.browser.get(path)
        assert response.status_code == 200
        return response.text
