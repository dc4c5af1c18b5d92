import pytest

from graphml.data.mapping import load_mapping
from graphml.data.simulator import SMALL, simulate
from graphml.progress import silent
from investigations.explanations import explain_alerts, request_explanation
from investigations.models import Explanation
from investigations.policy import set_budget
from investigations.queue import open_alerts
from investigations.rings import update_stored_rings
from scoring.imports.transactions import ingest
from scoring.labels import add_labels
from scoring.models import Transaction
from scoring.scores import score_pending
from scoring.training import train_here


def scored_by(name, folder):
    transactions, mapping = simulate(**SMALL).write(folder)
    ingest(None, [transactions], load_mapping(mapping), silent, lambda report: None)
    train_here(silent, True, name)
    score_pending(silent)
    update_stored_rings()
    return [alert.top_score for alert in open_alerts()]


@pytest.mark.django_db(transaction=True)
def test_requests_come_first_then_the_budget_and_each_uses_the_history_of_its_score(desk, tmp_path):
    scores = scored_by("sage", tmp_path)
    set_budget(desk.pia, 2)
    request_explanation(desk.ana, scores[-1])
    ready = Explanation.objects.filter(state="ready").values_list("score", flat=True)
    seen = []
    explain_alerts(lambda step, done: seen.append(set(ready.all())))
    assert seen == [set(), {scores[-1].pk}, {scores[-1].pk, scores[0].pk}]
    assert set(ready.all()) == {scores[-1].pk, scores[0].pk, scores[1].pk}

    first = Explanation.objects.get(score=scores[0]).links
    assert first
    assert all(link["link"] in Transaction.objects.get(pk=link["transaction"]).entities for link in first)
    # An earlier transaction that arrives late, and new labels, are beyond the score's cutoff.
    simulation = simulate(**SMALL).transactions
    copied = {Transaction.objects.get(pk=link["transaction"]).external_id for link in first}
    late = simulation.filter(simulation["id"].is_in(copied))
    late.with_columns(id=late["id"] + "-late").write_csv(tmp_path / "late.csv")
    ingest(None, [tmp_path / "late.csv"], None, silent, lambda report: None)
    add_labels(None, [link["transaction"] for link in first], fraud=False, source="test")
    Explanation.objects.filter(score=scores[0]).delete()
    explain_alerts()
    assert Explanation.objects.get(score=scores[0]).links == first


@pytest.mark.django_db(transaction=True)
def test_a_model_without_a_network_is_no_failure(desk, tmp_path):
    scored_by("trees", tmp_path)
    explain_alerts()
    assert set(Explanation.objects.values_list("state", flat=True)) == {"no_network"}


def test_a_failure_is_kept_with_its_cause_and_can_be_tried_again(desk):
    desk.pay("u")
    desk.pay("v")
    desk.run()
    explain_alerts()  # the desk's model has no files
    failed = Explanation.objects.filter(state="failed").exclude(error="")
    assert failed.count() == 2
    assert request_explanation(desk.ana, failed[0].score).state == "waiting"
