"""A chosen model goes from the Models page to alerts in the queue, on the simulator's small setting."""

from dataclasses import replace

import polars as pl
import pytest
from django.urls import reverse

from graphml.data.simulator import SMALL, simulate
from graphml.models.network_classes import NETWORKS
from graphml.progress import silent
from investigations.alerts.decisions import decide_alert
from investigations.explanations import explain_alerts
from investigations.queues.actions import set_threshold
from investigations.queues.next_alert import open_alerts
from investigations.rings.job import update_stored_rings
from jobs.runner import run_next
from scoring.models import Fact, Score
from scoring.registry.trained_models import live_model
from scoring.registry.training import train
from scoring.serving.batch import score_pending
from tests.investigations.queues.backlog import set_budget
from tests.scoring.files import store_file

pytestmark = pytest.mark.django_db(transaction=True)
SIMULATION = simulate(**SMALL)


@pytest.fixture
def page(desk, client):
    client.force_login(desk.admin)
    return lambda name, *args: client.get(reverse(name, args=args)).content.decode()


@pytest.fixture
def retrain(page, client):
    def retrain(name):
        client.post(reverse("train"), {"name": name, "promote": "on"})
        assert run_next("train", train)
        score_pending(silent)
        update_stored_rings()
        return live_model()

    return retrain


def store(rows, folder):
    rows.write_csv(folder / "rows.csv")
    store_file(folder / "rows.csv", SIMULATION.mapping)


def flag_the_top(rows):
    set_threshold(None, Score.objects.order_by("-probability")[rows].probability)
    update_stored_rings()


@pytest.mark.slow
def test_a_chosen_network_raises_alerts_and_explains_them(page, retrain, tmp_path, monkeypatch):
    monkeypatch.setattr(NETWORKS["sage"], "recipe", replace(NETWORKS["sage"].recipe, epochs=1, largest_epoch=1536))
    store(SIMULATION.transactions, tmp_path)
    assert retrain("sage").name == "sage"
    assert "Train another kind than graph network" in page("models")
    flag_the_top(30)  # so brief a training is sure of nothing
    set_budget(None, 2)
    explain_alerts()
    top = open_alerts()[:2]
    assert [alert.top_score.explanation.state for alert in top] == ["ready", "ready"]
    assert all("by Integrated Gradients" in page("alert", alert.pk) for alert in top)


@pytest.mark.slow
def test_without_labels_pages_say_what_scores_mean_until_verdicts_train_a_model(desk, page, retrain, tmp_path):
    rows = SIMULATION.transactions
    store(rows.with_columns(is_fraud=pl.lit(None, pl.Int8)), tmp_path)
    assert retrain("trees").name == "unusual"
    for text in (page("queue"), page("models"), page("alert", open_alerts()[0].pk)):
        assert "are not probabilities" in text
    assert "there are none" in page("queue") and "Train on them" not in page("queue")

    flag_the_top(150)
    frauds = set(rows.filter(pl.col("is_fraud") == 1)["id"])
    for alert in open_alerts():
        fraud = frauds & set(alert.items.values_list("transaction__external_id", flat=True))
        decide_alert(desk.ana, alert, "fraud" if fraud else "legitimate", "Checked", alert.revision)
    assert "Train on them" in page("queue")
    learnt = retrain("trees")
    assert (learnt.name, learnt.metrics["fitted_rows"]) == ("trees", Fact.objects.filter(name="label").count())
    assert "are not probabilities" not in page("queue")


def test_an_unknown_kind_of_model_is_refused(desk, client):
    client.force_login(desk.admin)
    assert "no model named" in client.post(reverse("train"), {"name": "best"}, follow=True).content.decode()
