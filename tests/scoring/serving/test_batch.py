"""Training, promotion and the scoring cursor, on the simulator's small setting."""

import shutil
from datetime import timedelta

import numpy as np
import pytest
from django.core.exceptions import PermissionDenied
from django.db.models import Max

from accounts.models import AuditEntry, User
from graphml.data.mapping import parse_mapping
from graphml.data.simulator import SMALL, simulate
from graphml.errors import InputError
from graphml.evaluation.dataset import read_dataset
from graphml.progress import silent
from jobs.models import Job
from jobs.runner import run_next
from scoring.management.commands.train import describe
from scoring.models import Score, TrainedModel, Transaction
from scoring.registry import promotion, trained_models
from scoring.registry.evaluations import NOTHING_HELD_OUT
from scoring.registry.model_card import export_card
from scoring.registry.training import start_training, train, train_here
from scoring.serving import batch
from scoring.serving.batch import score_pending
from tests.scoring.files import row, store, store_file

pytestmark = pytest.mark.django_db(transaction=True)
SIMULATION = simulate(**SMALL)
ROWS = SIMULATION.transactions


@pytest.fixture
def send(tmp_path):
    def send(rows):
        rows.write_csv(tmp_path / "rows.csv")
        store_file(tmp_path / "rows.csv", SIMULATION.mapping)
        return tmp_path / "rows.csv"

    return send


def scored(model):
    return sorted(model.scores.values_list("transaction__external_id", flat=True))


def last_week():
    start = Transaction.objects.aggregate(newest=Max("time"))["newest"] - timedelta(days=7)
    return sorted(Transaction.objects.filter(time__gte=start).values_list("external_id", flat=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["trees", pytest.param("ensemble", marks=[pytest.mark.slow, pytest.mark.embedded_only])]
)
def test_stored_scores_are_those_that_the_engine_gives_from_the_file(send, name, monkeypatch):
    monkeypatch.setattr(batch, "ROWS_PER_STEP", 170)
    send(ROWS[:-200])
    trained = train_here(silent, promote=True, name=name)
    score_pending(silent)
    send(ROWS[-300:-100])
    dataset = read_dataset(send(ROWS), parse_mapping(SIMULATION.mapping))

    stored = dict(Score.objects.values_list("transaction__external_id", "probability"))
    seqs = np.flatnonzero(dataset.ids.is_in(list(stored))) + 1
    expected = trained_models.load(trained).score(dataset.history, seqs, dataset.columns)
    assert len(stored) == Score.objects.count() > 400 and np.ptp(expected) > 0.3
    np.testing.assert_allclose([stored[name] for name in dataset.ids[seqs - 1]], expected, atol=1e-5)


@pytest.mark.slow
def test_the_first_model_scores_the_last_week_and_then_every_new_row_even_a_late_one(send):
    late, also_late = ROWS["id"][5], ROWS["id"][6]
    send(ROWS[7:])
    trained = train_here(silent, promote=False, name="trees")
    send(ROWS[5])
    assert not Score.objects.exists()
    promotion.promote(None, trained)
    assert run_next("score", score_pending)
    assert scored(trained) == sorted([late, *last_week()])

    before = list(Score.objects.order_by("pk").values())
    send(ROWS[6])
    assert score_pending(silent) == {"scored": 0}
    assert list(Score.objects.order_by("pk").values())[:-1] == before
    assert Score.objects.latest("pk").transaction.external_id == also_late
    assert Job.objects.filter(kind="rings", state="queued").count() == 1


@pytest.mark.slow
def test_a_successor_rescores_the_last_week_even_when_promoted_in_the_middle_of_scoring(send, monkeypatch):
    monkeypatch.setattr(batch, "ROWS_PER_STEP", 100)
    send(ROWS)
    first, second = train_here(silent, True, "flat"), train_here(silent, False, "trees")
    score_pending(lambda step, done: done and promotion.promote(None, second))
    assert (len(scored(first)), scored(second)) == (100, last_week())
    assert trained_models.live_model() == second
    assert AuditEntry.objects.filter(action="model.promoted").first().details["previous"] == first.pk


@pytest.mark.slow
def test_a_training_job_that_runs_twice_gives_one_model(send):
    send(ROWS)
    admin = User.objects.create(username="root", roles=["admin"])
    job = start_training(admin, promote=True, name="flat")
    for _ in range(2):
        Job.objects.filter(pk=job.pk).update(state="queued")
        assert run_next("train", train)
    assert Job.objects.get(pk=job.pk).result == {"model": TrainedModel.objects.get(is_live=True).pk}
    actions = AuditEntry.objects.filter(actor=admin).order_by("number").values_list("action", flat=True)
    assert list(actions) == ["training.started", "model.trained", "model.promoted"]


@pytest.mark.slow
def test_a_damaged_model_is_not_promoted(send, settings):
    send(ROWS)
    trained = train_here(silent, promote=False, name="flat")
    folder = settings.MEDIA_ROOT / trained.folder
    for damage, cause in [
        (lambda: (folder / "trees.txt").write_text("tree"), "trees.txt is damaged"),
        ((folder / "trees.txt").unlink, "trees.txt can't be read"),
        (lambda: (folder / "model.json").write_text("{}"), "model.json is damaged"),
        (lambda: shutil.rmtree(folder), "files are missing"),
    ]:
        damage()
        with pytest.raises(InputError, match=f"{cause}.* Restore files/{trained.folder}"):
            promotion.promote(None, trained)
    assert trained_models.live_model() is None


def test_a_day_of_rows_without_labels_still_gets_a_model_that_says_so(tmp_path):
    store(tmp_path, *(row(number, amount=number, user=number % 7) for number in range(1, 51)))
    trained = train_here(silent, promote=True, name="trees")
    assert (trained.name, score_pending(silent)) == ("unusual", {"scored": 50})
    assert trained.metrics["notes"][0] in describe(trained)
    card = export_card(None, trained).getvalue().decode()
    assert "It is no probability" in card and NOTHING_HELD_OUT in card


def test_a_training_that_cannot_be_done_fails_its_job_with_the_cause(tmp_path):
    store(tmp_path, row("a"), mapping='time = "time"\namount = "amount"')
    with pytest.raises(InputError, match="entities"):
        train_here(silent, promote=True, name="sage")
    assert "entities" in Job.objects.get(kind="train", state="failed").error


def test_only_an_admin_trains_and_promotes():
    approver = User(roles=["approver"])
    for action in (
        lambda: start_training(approver, promote=False),
        lambda: promotion.promote(approver, TrainedModel()),
    ):
        with pytest.raises(PermissionDenied):
            action()
