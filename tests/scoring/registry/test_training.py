"""Following and cancelling a training, and starting one with no user."""

import fcntl
import json
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from django.utils import timezone

from graphml.progress import silent
from investigations.queues.pipeline_status import pipeline_status
from jobs.models import Job
from jobs.runner import run_next
from scoring.models import TrainedModel
from scoring.registry.schedule import current_schedule, keep_models_current, set_schedule
from scoring.registry.training import cancel_training, request_retraining, train
from tests.installation import Installation, is_alive, wait_until
from tests.ringtrace.flow import part
from tests.scoring.files import MAPPING, row, store, write


@pytest.mark.slow
@pytest.mark.parametrize("step", ["Evaluating the model", "Saving the model"])
def test_a_training_shows_its_losses_and_a_cancelled_one_leaves_no_model(lab, step, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    seen = {}

    def cancel_at(progress, now, done):
        if now == step and not seen:
            seen.update(lab.call("get", "models/training"), page=lab.page("/models/training/"))
            lab.browser.post("/models/training/cancel/")
        progress(now, done)

    lab.call("post", "models/training", {"name": "flat", "promote": True}, 202)
    run_next("train", lambda progress, **params: train(partial(cancel_at, progress), **params))
    (first, *_, last) = seen["losses"]["trees"]
    assert last[0] < first[0] and "Log loss of trees" in seen["page"]
    after = lab.call("get", "models/training")
    assert (after["state"], after["error"]) == ("cancelled", "Cancelled by boss.")
    assert not TrainedModel.objects.exists() and not pipeline_status().working and lab.work("train") == 0
    assert not list(settings.MEDIA_ROOT.rglob("model.json"))
    assert "No training" in lab.call("post", "models/training/cancel", status=400)["detail"]


def test_a_second_click_on_cancel_spares_the_next_training_in_line(lab):
    first = lab.call("post", "models/training", {"name": "flat"}, 202)
    lab.call("post", "models/training", {"name": "trees"}, 202)
    lab.browser.post("/models/training/cancel/", {"created_at": first["created_at"]})
    lab.call("post", "models/training/cancel", {"created_at": first["created_at"]}, 400)
    assert list(Job.objects.filter(kind="train").order_by("pk").values_list("state", flat=True)) == [
        "cancelled",
        "queued",
    ]


@pytest.mark.slow
def test_a_retraining_without_a_user_makes_one_challenger_and_only_from_new_data(lab):
    live = lab.train("flat", promote=True)
    assert request_retraining("drift") is None
    lab.store(lab.later)
    assert request_retraining("device is empty.") and request_retraining("drift") is None
    assert lab.work("train") == 1
    newest = TrainedModel.objects.latest("pk")
    assert (newest.name, newest.state, newest.origin) == ("flat", "challenger", "monitoring (device is empty)")
    assert TrainedModel.objects.get(is_live=True) == live


@pytest.mark.django_db
def test_the_schedule_keeps_its_hour_over_a_clock_change_and_makes_up_missed_turns_once(tmp_path, monkeypatch):
    store(tmp_path, row("a"), mapping=f'timezone = "Europe/Berlin"\n{MAPPING}')

    def trainings_started_at(*moment):
        monkeypatch.setattr(timezone, "now", lambda: datetime(*moment, tzinfo=UTC))
        keep_models_current(silent)
        keep_models_current(silent)
        started = list(Job.objects.filter(kind="train", state="queued").values_list("params", flat=True))
        if started:
            cancel_training(None)
        return started

    assert not trainings_started_at(2025, 3, 24, 12)
    set_schedule(None, 7, 4, "trees")
    assert not trainings_started_at(2025, 3, 25, 2, 59)
    assert trainings_started_at(2025, 3, 25, 3) == [{"name": "trees", "promote": False, "cause": "the schedule"}]
    assert set_schedule(None, 7, 4, "trees").next_at == datetime(2025, 4, 1, 2, tzinfo=UTC)
    assert len(trainings_started_at(2025, 4, 20, 12)) == 1
    assert current_schedule().next_at == datetime(2025, 4, 22, 2, tzinfo=UTC)


def test_a_schedule_is_set_refused_and_removed_through_the_api_and_the_page(lab):
    for body, cause in [({"every_days": 0}, "1 to 365"), ({"hour": 24}, "0 to 23"), ({"name": "best"}, "name")]:
        assert cause in lab.call("put", "models/schedule", {"every_days": 7, "hour": 2} | body, 400)["detail"]
    lab.browser.post("/models/schedule/", {"every_days": 3, "hour": 0})
    found = lab.call("get", "models/schedule")
    assert timedelta() < datetime.fromisoformat(found.pop("next_at")) - timezone.now() <= timedelta(days=1)
    assert found == {"every_days": 3, "hour": 0, "name": ""} and "every 3 days" in lab.page("/models/")
    lab.call("delete", "models/schedule", status=204)
    lab.call("get", "models/schedule", status=404)


@pytest.mark.slow
def test_a_gpu_worker_trains_at_low_priority_ends_a_cancelled_process_and_saves_to_the_shared_storage(tmp_path):
    storage = json.dumps({"OPTIONS": {"location": str(tmp_path / "shared")}})
    installation = Installation(tmp_path / "home", RINGTRACE_STORAGE=storage)
    (tmp_path / "mapping.toml").write_text(MAPPING)
    rows = write(tmp_path / "rows.csv", [row(number, amount=number) for number in range(1, 51)])
    installation.run("ingest", rows, "--mapping", tmp_path / "mapping.toml")

    def call(code):
        installation.run("shell", "--no-imports", "-c", f"from scoring.registry.training import *; {code}")

    def states():
        return [state for (state,) in installation.query("SELECT state FROM jobs_job WHERE kind = 'train' ORDER BY id")]

    call("start_training(None, True, 'trees')")
    with (
        (installation.home / "snapshot.lock").open("w") as snapshot,
        installation.start("worker", "--queue", "gpu") as worker,
    ):
        fcntl.flock(snapshot, fcntl.LOCK_EX)  # the training can't load the history, and so reports nothing
        worker.wait_for(lambda: "running" in states(), "training")
        process = part(worker, "celery_app.job_process")
        assert process.nice() >= 10
        call("cancel_training(None)")
        wait_until(lambda: not is_alive(process), "the training's process to end")
        fcntl.flock(snapshot, fcntl.LOCK_UN)
        call("start_training(None, True, 'flat')")
        worker.wait_for(lambda: states() == ["cancelled", "done"], "the next training")
    ((folder,),) = installation.query("SELECT folder FROM scoring_trainedmodel WHERE is_live")
    assert (tmp_path / "shared" / folder / "model.json").exists() and not (installation.home / "files").exists()
