from datetime import timedelta
from itertools import product
from urllib.parse import quote

import numpy as np
import pytest
from django.utils import timezone

from graphml.evaluation.dataset import read_dataset
from graphml.progress import silent
from investigations.alerts.decisions import undo_decision
from investigations.models import AlertItem, Decision
from investigations.rings.job import update_stored_rings
from scoring.features.columns import stored_columns
from scoring.features.history import current_history
from scoring.models import Score, Thresholds, TrainedModel
from scoring.registry import promotion, trained_models
from scoring.serving import batch, live
from scoring.serving.batch import score_pending
from scoring.serving.status import ONLY_HISTORY
from tests.desk import audited, seq_of
from tests.scoring.serving.shop import HELD_BACK, simulation


def set_rates(shop, review, block):
    response = shop.admin.put("thresholds", {"review_rate": review, "block_rate": block})
    assert response.status_code == 200, response.content
    return response.json()


@pytest.mark.slow
def test_rows_get_the_scores_of_the_file_and_are_scored_once(trained_shop):
    shop, trained = trained_shop, trained_shop.go_live()
    answers = [*map(shop.send, shop.rows[:20]), *shop.send(shop.rows[20:60]), *shop.send(shop.rows[60:])]
    simulation().transactions.write_csv(shop.folder / "all.csv")
    dataset = read_dataset(shop.folder / "all.csv", shop.mapping)
    expected = trained_models.load(trained).score(dataset.history, dataset.history.seqs[-HELD_BACK:], dataset.columns)
    np.testing.assert_allclose([answer["score"] for answer in answers], expected, atol=1e-9)

    assert {answer["decision"] for answer in answers} == {"allow", "review"}, "nothing is blocked until rates are set"
    assert all(bool(answer["reasons"]) == (answer["decision"] == "review") for answer in answers)
    assert {(answer["model"], answer["degraded"]) for answer in answers} == {(trained.pk, False)}
    assert score_pending(silent) == {"scored": 0}


@pytest.mark.slow
def test_a_row_that_the_score_job_meets_in_mid_request_is_scored_once(trained_shop, monkeypatch):
    shop, keep, score = trained_shop, live.store_replies, batch._scores
    shop.go_live()
    set_rates(shop, 0, 0)

    def job_first(*arguments):
        score_pending(silent)
        return keep(*arguments)

    def request_first(*arguments):
        monkeypatch.setattr(batch, "_scores", lambda *asked: (score(*asked), keep(*arguments))[0])
        return job_first(*arguments)

    for row, race in zip(shop.rows, [job_first, request_first], strict=False):
        monkeypatch.setattr(live, "store_replies", race)
        answer = shop.send(row)
        stored = Score.objects.filter(transaction__external_id=row["id"]).values_list("probability", flat=True)
        assert list(stored) == pytest.approx([answer["score"]])


def test_the_next_row_sees_the_rows_and_the_label_of_the_same_second(trained_shop):
    shop, trained = trained_shop, trained_shop.go_live()
    like = shop.rows[0] | {"device": "kiosk", "is_fraud": None, "status": None}

    def try_card(number, time):
        answer = shop.send(like | {"id": f"try{number}", "card": f"card{number}", "created_at": time.isoformat()})
        model = trained_models.load(trained)
        with current_history() as history:
            inputs = model.inputs.read(history, history.rows_of(np.array([seq_of(answer["id"])])), stored_columns)
        assert answer["score"] == model.blend.probability({"trees": model.members["trees"].forest.logits(inputs)})[0]
        return dict(zip(model.inputs.names, inputs[0].tolist(), strict=True))

    before = timezone.now().replace(microsecond=0) - timedelta(seconds=1)
    seen = [try_card(number, before) for number in range(5)]
    assert [each["device/count_1h"] for each in seen] == [0, 1, 2, 3, 4]
    shop.label({"id": "try0", "fraud": True})
    assert try_card(5, timezone.now().replace(microsecond=0))["device/frauds_30d"] == 1
    assert try_card(6, before)["device/frauds_30d"] == 0


ODD_VALUES = [
    *("", "N/A", "é" * 300, "'; --", "=1+1", "a\tb", "%s", True, -1, 10**40, 1e308, -1e-300, "Infinity", [], [1], {}),
    *("1900-01-01T00:00:00Z", "2199-12-31T23:59:59Z", "9999-12-31", "0001-01-01", "999999999999999"),
]


@pytest.mark.slow
def test_an_odd_value_is_refused_or_scored_and_spoils_no_later_score(trained_shop):
    shop, _ = trained_shop, trained_shop.go_live()
    set_rates(shop, 0.9, 0)  # so that reasons are worded too
    columns = ["id", "created_at", "amount", "category", "payer", "phone", "label_at"]
    for row, (column, value) in zip(shop.rows, [*product(columns, ODD_VALUES), ("id", "usual")], strict=False):
        response = shop.till.post("transactions", row | {"is_fraud": 1, column: value})
        assert response.status_code in (200, 400), (column, value)
        if response.status_code == 200:
            assert 0 < response.json()["score"] < 1, (column, value)
            assert shop.look_up(quote(response.json()["id"]))["score"] == response.json()["score"], (column, value)
    assert response.status_code == 200


@pytest.mark.slow
def test_a_new_model_answers_the_next_request_and_a_retry_still_gets_the_first_answer(trained_shop):
    shop, old = trained_shop, trained_shop.go_live()
    first = shop.send(shop.rows[0])
    new = shop.add_model()
    assert shop.admin.post(f"models/{new.pk}/promote", {"reason": "The same model again."}).json()["is_live"]
    assert shop.send(shop.rows[1])["model"] == new.pk
    score_pending(silent)
    assert shop.send(shop.rows[0]) == first
    assert (first["model"], shop.look_up(first["id"])["model"]) == (old.pk, new.pk)


@pytest.mark.slow
def test_a_promotion_during_a_request_leaves_the_newest_score_to_the_new_model(trained_shop, monkeypatch):
    shop, old, keep = trained_shop, trained_shop.go_live(), live.store_replies
    monkeypatch.setattr(live, "store_replies", lambda *replies: shop.go_live() and keep(*replies))
    answer = shop.send(shop.rows[0])
    assert answer["model"] == old.pk != shop.look_up(answer["id"])["model"]


def test_degraded_rows_are_scored_afterwards_however_old(trained_shop):
    shop, late = trained_shop, simulation().transactions.row(0, named=True) | {"id": "late"}
    answers = shop.send([late, shop.rows[0]])
    trained = shop.add_model()
    TrainedModel.objects.update(cutoff=10**6)  # as if it was trained after they came
    trained.refresh_from_db()
    promotion.promote(None, trained)
    score_pending(silent)
    for answer in answers:
        assert answer["degraded"]
        assert shop.look_up(answer["id"])["score"] is not None


def test_an_imported_row_that_is_too_old_for_a_score_is_not_degraded(trained_shop):
    trained_shop.go_live()
    score_pending(silent)
    old = trained_shop.look_up(simulation().transactions[trained_shop.mapping.id][0])
    assert (old["score"], old["degraded"], old["reasons"]) == (None, False, [ONLY_HISTORY])


def test_a_model_that_cannot_be_loaded_degrades_the_answer(trained_shop):
    shop, trained = trained_shop, trained_shop.go_live()
    TrainedModel.objects.update(folder="models/gone")
    answer = shop.send(shop.rows[0])
    assert (answer["degraded"], answer["decision"]) == (True, "allow")
    TrainedModel.objects.update(folder=trained.folder)
    assert score_pending(silent) == {"scored": 1}


def test_a_request_that_was_cut_short_is_answered_by_its_retry(trained_shop, monkeypatch):
    shop, _ = trained_shop, trained_shop.go_live()
    with monkeypatch.context() as patch:
        patch.setattr(live, "store_replies", lambda *replies: 1 / 0)
        assert "log" in shop.send(shop.rows[0], 500)["detail"]
    answer = shop.send(shop.rows[0])
    assert Score.objects.get(transaction__external_id=answer["id"]).probability == answer["score"]


@pytest.mark.slow
def test_rates_are_met_on_recent_traffic_and_every_held_row_gets_an_alert(trained_shop):
    shop, _ = trained_shop, trained_shop.go_live()
    preview = shop.admin.get("thresholds/preview", {"review_rate": 0.3, "block_rate": 0.02}).json()
    assert not Thresholds.objects.exists()
    assert 0.01 < preview["block"]["share"] <= 0.02
    assert 0.28 < preview["review"]["share"] <= 0.3
    assert sum(preview[band]["transactions"] for band in ("block", "review", "allow")) == preview["transactions"]

    kept = set_rates(shop, 0.3, 0.02)
    assert (kept["review_from"], kept["block_from"]) == (
        preview["review"]["score_from"],
        preview["block"]["score_from"],
    )
    unlabelled = [row | {shop.mapping.label: None} for row in shop.rows]
    answers = shop.send(unlabelled)
    for answer in answers:
        reached = (answer["score"] >= kept["review_from"]) + (answer["score"] >= kept["block_from"])
        assert answer["decision"] == ["allow", "review", "block"][reached]
    update_stored_rings()
    held = {answer["id"] for answer in answers if answer["decision"] != "allow"}
    assert set() < held <= set(AlertItem.objects.values_list("transaction__external_id", flat=True))


@pytest.mark.slow
def test_thresholds_are_recalibrated_weekly_and_on_promotion_and_block_only_for_their_own_model(trained_shop):
    shop, _ = trained_shop, trained_shop.go_live()
    set_rates(shop, 0, 0.5)
    score_pending(silent)
    assert not audited("thresholds.recalibrated")
    Thresholds.objects.update(calibrated_at=timezone.now() - timedelta(days=7, minutes=1), block_from=1)
    score_pending(silent)
    assert Thresholds.objects.get().block_from < 1

    promotion.promote(None, new := shop.add_model(), "The same model again.")
    assert {answer["decision"] for answer in shop.send(shop.rows[:40])} == {"allow", "review"}
    score_pending(silent)
    assert (Thresholds.objects.get().model, len(audited("thresholds.recalibrated"))) == (new, 2)
    assert {answer["decision"] for answer in shop.send(shop.rows[40:80])} == {"allow", "block"}


@pytest.mark.slow
def test_thresholds_that_are_set_as_scores_outlast_a_promotion(trained_shop, client):
    shop, _ = trained_shop, trained_shop.go_live()
    for wrong in ({"review_from": 0.5, "block_from": 0.4}, {"block_from": 0}, {"block_from": 0.5, "block_rate": 0}):
        assert shop.admin.put("thresholds", wrong).status_code == 400
    preview = shop.admin.get("thresholds/preview", {"block_from": 1e-12}).json()
    assert (preview["block"]["share"], preview["review"]["score_from"]) == (1, None)
    client.force_login(shop.admin_user)
    page = client.post("/live/thresholds/", {"review_from": "", "block_from": "1e-12"}, follow=True)
    assert "They are set as scores. Now no score is reviewed" in page.text
    promotion.promote(None, shop.add_model(), "The same model again.")
    assert shop.send(shop.rows[0])["decision"] == "block"
    kept = shop.admin.get("thresholds").json()
    assert [kept[name] for name in ("block_rate", "block_from", "problem")] == [None, 1e-12, None]


@pytest.mark.parametrize("rates", [(0.6, 0.5), (-0.1, 0), ("nan", 0), (0.02, 0)])
def test_rates_need_sense_and_a_live_model(shop, rates):
    response = shop.admin.put("thresholds", dict(zip(["review_rate", "block_rate"], rates, strict=True)))
    assert (response.status_code, "No model is live" in response.json()["detail"]) == (400, rates == (0.02, 0))


@pytest.mark.slow
def test_the_allow_list_overrules_a_score(trained_shop):
    shop, _ = trained_shop, trained_shop.go_live()
    set_rates(shop, 0, 0.99)
    payer = next(link for link in shop.mapping.graph_schema.links if link.role == "payer")
    entry = {"list": "allow", "type": payer.type, "value": shop.rows[0][payer.name], "reason": "our own"}
    assert shop.admin.post("lists", entry).status_code == 201
    assert [answer["decision"] for answer in shop.send(shop.rows[:2])] == ["allow", "block"]


def test_an_analysts_verdict_is_the_final_decision_until_it_is_undone(desk, api):
    members, till = desk.ring("farm"), api(desk.user("till", "service"))
    desk.run()
    assert till.get(f"transactions/{members[0]}").json()["decision"] == "review"
    desk.decide(members[0], "fraud", "a farm")
    assert till.get(f"transactions/{members[0]}").json()["decision"] == "block"
    undo_decision(desk.ana, Decision.objects.get())
    assert till.get(f"transactions/{members[0]}").json()["decision"] == "review"
    assert [event["kind"] for event in till.get("feed").json()["results"]] == ["verdict", "verdict.reversed"]
