"""Challengers against the live model, promotion, rollback, and damaged files. `flat` is far worse than `trees`."""

import shutil
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from accounts.models import AuditEntry
from graphml.errors import InputError
from graphml.progress import silent
from investigations.queues.actions import save_queue
from scoring.events.labels import add_labels
from scoring.features.columns import stored_columns
from scoring.features.history import current_history
from scoring.models import Evaluation, Promotion, TrainedModel, Transaction
from scoring.registry import trained_models
from scoring.registry.evaluations import evaluate
from tests.investigations.queues.backlog import set_budget
from tests.scoring.files import store_file
from tests.scoring.registry.lab import HELD_BACK
from tests.scoring.serving.shop import simulation

REASON = "The device feed is down. <b>Flat</b> needs none."


@pytest.mark.slow
def test_a_challenger_is_judged_on_rows_that_neither_was_fitted_on_at_the_teams_budget(lab):
    set_budget(None, 3)
    save_queue(None, name="Large", min_amount=5000, budget=1)
    live = lab.train("trees", promote=True)
    last_fitted = datetime.fromisoformat(live.metrics["fitted_until"]) + timedelta(days=3)
    TrainedModel.objects.update(metrics=live.metrics | {"fitted_until": last_fitted.isoformat()})
    challenger = lab.train("flat")  # which was fitted on fewer days than the live one now claims

    unseen = Transaction.objects.filter(time__gt=last_fitted).order_by("seq")
    rows = pl.DataFrame(list(unseen.values("seq", "time", "external_id")))
    labelled = simulation().transactions.filter(pl.col("is_fraud") == 1)["id"]
    rows = rows.with_columns(fraud=pl.col("external_id").is_in(labelled.implode()), day=pl.col("time").dt.date())
    result = lab.record(challenger)["comparison"]["result"]
    assert (result["rows"], result["frauds"], result["budget"]) == (len(rows), rows["fraud"].sum(), 4)
    for side, trained in (("challenger", challenger), ("live", live)):
        with current_history() as history:
            scores = trained_models.load(trained).score(history, rows["seq"].to_numpy(), stored_columns)
        top = rows.with_columns(score=scores).sort("score", descending=True).group_by("day").head(4)
        assert result[side]["caught"] == pytest.approx(top["fraud"].sum(), abs=0.99)  # ties share a place
    assert result["verdict"] == "worse"
    assert lab.record(challenger)["evaluation"]["report"]["test"]["rows"] > len(rows)

    lab.routine("registry")
    assert lab.work("evaluate") == 0
    set_budget(None, 9)
    lab.routine("registry")
    assert lab.work("evaluate") == 2
    assert lab.record(challenger)["comparison"]["result"]["budget"] == 10

    cleared = rows.filter(~pl.col("fraud"))["seq"][: 2 * result["frauds"]]
    add_labels(None, cleared, True, "a late batch of chargebacks")
    lab.routine("registry")
    lab.work("evaluate")
    assert lab.record(challenger)["comparison"]["result"]["frauds"] == 3 * result["frauds"]


@pytest.mark.slow
def test_the_first_model_with_labels_is_compared_on_all_rows_after_its_own(lab, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("graphml.training.examples.FEWEST_OF_EACH", 10**6)
        stand_in = lab.train("trees", promote=True)
    challenger = lab.train("trees")
    assert stand_in.name == "unusual" and stand_in.held_out_after > challenger.held_out_after
    result = lab.record(challenger)["comparison"]["result"]
    assert result["rows"] == Transaction.objects.filter(time__gt=challenger.held_out_after).count()


@pytest.mark.slow
def test_a_worse_model_needs_a_reason_which_is_kept_and_rolling_back_needs_none(lab):
    good = lab.train("trees", promote=True)
    worse = lab.train("flat", promote=True)
    assert "needs a written reason. It is worse" in lab.call("get", "models/training")["not_promoted"]
    assert "It was not promoted" in lab.page("/models/") and "Promote anyway" in lab.page(f"/models/{worse.pk}/")
    for body, cause in [
        ({}, "written reason"),
        ({"reason": " \n"}, "written reason"),
        ({"reason": "x" * 2001}, "limit"),
    ]:
        assert cause in lab.call("post", f"models/{worse.pk}/promote", body, 400)["detail"]
    assert lab.browser.post(f"/models/{worse.pk}/promote/").status_code == 400
    assert trained_models.live_model() == good

    def scorer(row):
        answer = lab.call("post", "transactions", lab.later.row(row, named=True))
        assert lab.call("get", f"transactions/{answer['id']}")["model"] == answer["model"]
        return answer["model"]

    assert scorer(0) == good.pk
    lab.browser.post(f"/models/{worse.pk}/promote/", {"reason": REASON})
    assert scorer(1) == worse.pk
    logged = AuditEntry.objects.filter(action="model.promoted").first().details
    assert (logged["reason"], logged["verdict"]) == (REASON, "worse")
    assert lab.record(good)["comparison"]["verdict"] == "better"

    card = b"".join(lab.api.get(f"models/{worse.pk}/card").streaming_content).decode()
    report = lab.record(worse)["evaluation"]["report"]
    facts = [worse.checksum, "&lt;b&gt;Flat", "It is worse", "learning_rate", f"{report['scores']['flat']['ap']:.3f}"]
    assert [fact for fact in facts if fact not in card] == []
    assert "<b>Flat" not in card + lab.page(f"/models/{worse.pk}/") and "http" not in card.replace("http-equiv", "")
    assert AuditEntry.objects.first().action == "model.card_exported"

    for _ in range(2):  # a double click
        lab.browser.post(f"/models/{worse.pk}/rollback/")
    assert (scorer(2), Promotion.objects.count()) == (good.pk, 3)
    assert "none to go back to" in lab.call("post", f"models/{good.pk}/rollback", status=400)["detail"]
    lab.work("score")
    assert lab.call("get", f"transactions/{lab.later['id'][1]}")["model"] == good.pk


@pytest.mark.slow
def test_a_challenger_for_a_changed_mapping_is_compared_with_the_model_of_the_old_one(lab):
    live = lab.train("trees", promote=True)
    before = lab.record(live)["evaluation"]["report"]["scores"]["trees"]["budget"]["frauds"]
    changed = simulation().mapping.replace("[entities]\n", '[entities]\ntill = { type = "till" }\n')
    simulation().transactions[:-HELD_BACK].with_columns(till="payee").write_csv(lab.folder / "tills.csv")
    store_file(lab.folder / "tills.csv", changed, accept_change=True)
    record = lab.record(lab.train("trees"))
    assert "till" in record["mapping"]["entities"] and "Changed since" in lab.page(f"/models/{live.pk}/")
    assert record["comparison"]["result"]["live"]["caught"] == before > 0


@pytest.mark.slow
def test_the_command_keeps_a_worse_model_aside_until_it_is_given_a_reason(lab):
    def train(*options):
        call_command("train", "--promote", "--model", *options)
        return TrainedModel.objects.latest("pk")

    first, again = train("trees"), train("trees")
    assert (trained_models.live_model(), again.promotions.get().comparison["verdict"]) == (again, "level")
    with pytest.raises(CommandError, match=r"It is worse(.|\n)*ringtrace promote \d+ --reason"):
        train("flat")
    kept = TrainedModel.objects.get(name="flat")
    assert (trained_models.live_model(), kept.state) == (again, "challenger")
    train("flat", "--reason", REASON)
    with pytest.raises(CommandError, match="has not been compared"):
        call_command("promote", kept.pk)
    flat = trained_models.live_model()
    call_command("promote", again.pk)
    for earlier in (flat, again, first):
        call_command("promote", "--back")
        assert trained_models.live_model() == earlier
    with pytest.raises(CommandError, match="none to go back to"):
        call_command("promote", "--back")


@pytest.mark.slow
def test_a_damaged_model_file_leaves_the_live_model_in_place(lab, settings):
    old, live, new = lab.train("flat", promote=True), lab.train("trees", promote=True), lab.train("flat")
    for damaged in (old, new):
        trees = settings.MEDIA_ROOT / damaged.folder / "trees.txt"
        trees.write_bytes(trees.read_bytes()[:-100])
    refused = [
        lab.call("post", f"models/{new.pk}/promote", {"reason": REASON}, 400),
        lab.call("put", f"models/{new.pk}/shadow", status=400),
        lab.call("post", f"models/{live.pk}/rollback", status=400),
    ]
    assert all("trees.txt is damaged" in answer["detail"] for answer in refused)
    page = lab.page(f"/models/{new.pk}/")
    assert "trees.txt is damaged" in page and ">Promote</button>" not in page and "Promote…" not in page

    shutil.rmtree(settings.MEDIA_ROOT / live.folder)
    answer = lab.call("post", "transactions", lab.later.row(0, named=True))
    assert (answer["model"], answer["degraded"], trained_models.live_model()) == (live.pk, False, live)
    assert "can’t be loaded again" in lab.page("/models/")  # noqa: RUF001

    trained_models._loaded.clear()  # as after a restart
    assert lab.train("flat", promote=True).is_live


@pytest.mark.slow
def test_an_outage_of_the_live_models_files_lets_no_worse_model_through_afterwards(lab, settings):
    folder = settings.MEDIA_ROOT / lab.train("trees", promote=True).folder
    judged = lab.train("flat")
    folder.rename(away := folder.with_name(f"{folder.name}-away"))
    unjudged = lab.train("flat")
    with pytest.raises(InputError, match="could not be compared"):
        evaluate(silent, judged.pk)
    away.rename(folder)
    for trained, cause in [(judged, "It is worse"), (unjudged, "not been compared")]:
        assert cause in lab.call("post", f"models/{trained.pk}/promote", status=400)["detail"]
    Evaluation.objects.update(at=timezone.now() - timedelta(hours=2))
    lab.routine("registry")
    lab.work("evaluate")
    assert lab.record(unjudged)["comparison"]["verdict"] == "worse"


def test_a_wrong_storage_is_named_before_any_training(lab, settings):
    settings.STORAGES = settings.STORAGES | {"default": {"BACKEND": "absent.Storage"}}
    assert "RINGTRACE_STORAGE" in lab.call("post", "models/training", status=400)["detail"]


@pytest.mark.slow
def test_a_model_reaches_another_process_through_a_storage_that_has_no_local_files(lab, settings):
    settings.STORAGES = settings.STORAGES | {"default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}}
    trained = lab.train("flat", promote=True)
    assert not (settings.MEDIA_ROOT / trained.folder).exists()
    trained_models._loaded.clear()
    lab.work("score")
    assert np.ptp(trained.scores.values_list("probability", flat=True)) > 0.1


@pytest.mark.slow
def test_a_fault_in_the_report_does_not_cost_the_model(lab, monkeypatch):
    monkeypatch.setattr("graphml.evaluation.held_out.build_report", lambda *arguments: 1 / 0)
    trained = lab.train("flat", promote=True)
    assert trained.is_live and "ZeroDivisionError" in lab.page(f"/models/{trained.pk}/")
    monkeypatch.undo()
    assert lab.call("post", f"models/{trained.pk}/evaluate", status=202)["is_being_evaluated"]
    lab.work("evaluate")
    assert Evaluation.objects.get().report["scores"]["flat"]["ap"] > 0
