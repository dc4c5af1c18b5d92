import html
import os
import subprocess
import sys

import polars as pl
import pytest

from graphml.clock import to_datetime
from graphml.data.mapping import load_mapping
from graphml.explain.methods import AttributionMethod
from graphml.models.model import Model
from graphml.progress import silent
from investigations.explanations import explain_alerts, request_explanation, score_without, top_reason
from investigations.models import Alert, Explanation
from investigations.queues.next_alert import within_budget
from investigations.rings.job import update_stored_rings
from scoring.events.benign import mark_benign
from scoring.events.log import last_seq
from scoring.imports.transactions import ingest
from scoring.models import Entity, Score, TrainedModel, Transaction
from scoring.registry import promotion, trained_models
from scoring.serving.batch import score_pending
from scoring.sources.mappings import current_version
from tests.graphml.company import company, last_week_start, saved_folder, simulation, without_labels
from tests.investigations.queues.backlog import set_budget
from tests.needs import REPOSITORY

# A network is slow to train, and is stored like any other model.
pytestmark = [pytest.mark.slow, pytest.mark.embedded_only]


def scored_by(name, folder):
    """The top score of each alert in the simulated company's last week, in the queue's order."""
    transactions, mapping = simulation().write(folder)
    ingest(None, [transactions], load_mapping(mapping), silent, lambda report: None)
    model = without_labels() if name == "unusual" else Model.load(saved_folder(name))
    files = dict(zip(("folder", "checksum"), trained_models.store_files(model), strict=True))
    fitted = {"mapping": current_version(), "cutoff": last_seq(), "fit_until": to_datetime(last_week_start())}
    promotion.promote(None, TrainedModel.objects.create(name=name, **fitted, **files))
    score_pending(silent)
    update_stored_rings()
    return [Alert.objects.get(pk=pk).top_score for pk in within_budget()]


def send_again(ids, folder, suffix):
    """Copies of transactions, which arrive late."""
    copies = simulation().transactions.filter(pl.col("id").is_in(list(ids)))
    copies.with_columns(pl.col("id") + suffix).write_csv(folder / "late.csv")
    ingest(None, [folder / "late.csv"], None, silent, lambda report: None)


def test_requests_come_first_then_the_budget_and_each_uses_the_history_of_its_score(desk, tmp_path):
    scores = scored_by("ensemble", tmp_path)
    set_budget(desk.pia, 2)
    ahead = [Alert.objects.get(pk=pk).top_score_id for pk in within_budget()]
    asked = Score.objects.exclude(pk__in=ahead).earliest("probability")
    request_explanation(desk.ana, asked)
    ready = Explanation.objects.filter(state="ready").values_list("score", flat=True)
    seen = []
    explain_alerts(lambda step, done: seen.append(set(ready.all())))
    assert seen[:3] == [set(), {asked.pk}, {asked.pk, ahead[0]}]
    assert set(ready.all()) == {asked.pk, *ahead}

    first, score = Explanation.objects.get(score=ahead[0]), Score.objects.get(pk=ahead[0])
    assert top_reason(score.pk) == first.reasons[0]["text"]
    assert first.attributions
    # Late transactions with their labels, and a benign mark, are beyond the score's cutoff.
    send_again(
        Transaction.objects.filter(pk__in=first.transactions).values_list("external_id", flat=True), tmp_path, "-late"
    )
    mark_benign(desk.ana, Entity.objects.get(pk=first.links[0]["entity"]), "A hotel")
    for method in (AttributionMethod.GNNEXPLAINER, AttributionMethod.INTEGRATED_GRADIENTS):
        assert request_explanation(desk.ana, score, method).state == "waiting"
        explain_alerts()
        again = Explanation.objects.get(score=score)
        assert (again.state, again.method, again.reasons) == ("ready", method, first.reasons)
        assert (again.attributions == first.attributions) == (method == first.method)
    assert again.links == first.links
    assert score_without(desk.auditor, score).before == pytest.approx(scores[0].probability)


def test_a_what_if_foretells_the_score_after_a_benign_mark_by_page_and_api(desk, tmp_path, api, client):
    score = scored_by("trees", tmp_path)[0]
    ana, path = api(desk.ana), f"explanations/{score.pk}"
    assert ana.get(path).json()["state"] == "none"
    assert ana.post(path, {}).status_code == 202
    set_budget(desk.pia, 1)
    explain_alerts()
    (found,) = ana.get(f"explanations?transaction={score.transaction.external_id}").json()["results"]
    assert (found["state"], found["method"], found["attributions"]) == ("ready", "", [])
    link = found["links"][0]
    assert link["transaction"] == score.transaction.external_id
    answer = ana.post(f"{path}/what-if", {"links": [{key: link[key] for key in ("transaction", "link")}]}).json()
    assert answer == {"before": pytest.approx(score.probability), "after": link["score_without"]}
    for body, cause in (
        ({"entities": [10**12]}, "no entity"),
        ({"links": [{"transaction": "nothing", "link": "device"}]}, "No stored transaction"),
        ({"links": [{"transaction": link["transaction"], "link": "colour"}]}, "has no link"),
    ):
        assert cause in ana.post(f"{path}/what-if", body).json()["detail"]

    client.force_login(desk.auditor)
    page = html.unescape(client.get(f"/explanations/{score.pk}/").text)
    assert all(reason["text"] in page for reason in found["reasons"])
    assert client.get(f"/explanations/{score.pk}/what-if/?without=x").status_code == 400

    foretold = ana.post(f"{path}/what-if", {"entities": [link["entity"]]}).json()["after"]
    assert ana.put(f"benign/{link['entity']}", {"reason": "A hotel"}).json()["marked_by"] == "ana"
    assert [mark["entity"] for mark in ana.get("benign").json()["results"]] == [link["entity"]]
    trained = TrainedModel.objects.get()
    trained.pk, trained.is_live = None, False
    trained.save()
    promotion.promote(None, trained, "The same model again.")
    score_pending(silent)
    assert Score.objects.get(transaction=score.transaction, model=trained).probability == pytest.approx(foretold)
    assert foretold < score.probability
    assert ana.delete(f"benign/{link['entity']}").status_code == 204
    assert ana.get("benign").json()["results"] == []


@pytest.mark.parametrize("name", ["flat", "unusual"])
def test_a_model_without_history_or_without_labels_explains_and_answers_a_what_if(desk, tmp_path, client, name):
    scored_by(name, tmp_path)
    score = Score.objects.latest("probability")
    request_explanation(desk.ana, score)
    set_budget(desk.pia, 1)
    explain_alerts()
    found = Explanation.objects.get(score=score)
    assert (found.state, found.error, found.method) == ("ready", "", "")
    client.force_login(desk.ana)
    assert found.top_reason and found.top_reason in html.unescape(client.get(f"/explanations/{score.pk}/").text)
    before, after = score_without(desk.ana, score, list(score.transaction.entities.values()))
    assert (before, after == before) == (pytest.approx(score.probability, abs=1e-6), name == "flat")


def test_pages_what_ifs_and_brief_reasons_need_no_torch(tmp_path):
    company()[0].history.save(tmp_path)
    script = """
import sys
from collections import defaultdict
from pathlib import Path
import django, polars
django.setup()
import ringtrace.urls
from graphml.explain.reasons import brief_reasons
from graphml.explain.whatif import WhatIf
from graphml.history.index import History
from graphml.models.model import Model
model, columns = Model.load(Path(sys.argv[2])), lambda seqs: polars.DataFrame({"feature:x": [None] * len(seqs)})
history = History.load(Path(sys.argv[1]), model.schema)
what_if = WhatIf(model, history, history.seqs[-1], columns)
assert what_if.without(entities=history.entities[-1].tolist()) != what_if.score
brief_reasons(model, history, history.seqs[-1:], columns, defaultdict(lambda: "a name"))
assert "torch" not in sys.modules
"""
    command = [sys.executable, "-c", script, tmp_path, saved_folder("ensemble")]
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    subprocess.run(command, cwd=REPOSITORY, env=environment, check=True)


def test_a_failure_is_kept_with_its_cause_and_can_be_tried_again(desk):
    desk.pay("u")
    desk.pay("v")
    desk.run()
    explain_alerts()  # the desk's model has no files
    failed = Explanation.objects.filter(state="failed").exclude(error="")
    assert failed.count() == 2
    assert request_explanation(desk.ana, failed[0].score).state == "waiting"
