"""Each source has a live model of its own. The second source here has the first one's ids and entities."""

from datetime import timedelta

import pytest

from graphml.errors import InputError
from graphml.progress import silent
from scoring.decisions.thresholds import current_thresholds, preview, set_rates
from scoring.events.clock import newest_time
from scoring.models import Score, Shadow, ShadowScore, TrainedModel, Transaction
from scoring.registry import promotion, shadow
from scoring.registry.trained_models import live_models
from scoring.registry.training import train_here
from scoring.serving.batch import score_pending, score_stored
from tests.scoring.files import store_file
from tests.scoring.serving.shop import simulation
from tests.scoring.several_sources import sign_in, store_sign_ins

pytestmark = pytest.mark.slow


def add_wires(shop):
    return store_file(shop.folder / "first.csv", simulation().mapping, source="wires").source


def scored_sources(trained):
    return set(trained.scores.values_list("transaction__source", flat=True))


def test_a_new_source_changes_nothing_for_a_live_model(trained_shop):
    live = trained_shop.go_live()
    seqs = list(live.scores.values_list("transaction", flat=True))
    before, bands = score_stored(live, seqs)["probability"], preview(0.05, 0.01).bands

    add_wires(trained_shop)
    ahead = newest_time() + timedelta(days=30)
    store_sign_ins(trained_shop.folder, *(sign_in(f"s{n}", ahead.isoformat(), f"u{n}") for n in range(30)))
    assert newest_time() == ahead
    assert live_models() == [live] and Score.objects.count() == len(seqs)
    assert score_stored(live, seqs)["probability"].equals(before)
    assert preview(0.05, 0.01).bands == bands
    assert trained_shop.send(trained_shop.rows[0])["model"] == live.pk
    assert trained_shop.send(trained_shop.rows[0], route="sources/wires/events")["model"] is None


def test_a_source_that_runs_ahead_moves_no_other_ones_training(trained_shop):
    before = train_here(silent, False, "trees")
    ahead = (newest_time() + timedelta(days=60)).isoformat()
    store_sign_ins(trained_shop.folder, *(sign_in(f"s{n}", ahead, f"u{n}") for n in range(30)))
    after = train_here(silent, False, "trees")
    assert (after.fit_until, after.metrics["fitted_rows"]) == (before.fit_until, before.metrics["fitted_rows"])


def test_a_source_is_trained_promoted_shadowed_and_rolled_back_by_itself(trained_shop):
    shop, first = trained_shop, trained_shop.go_live()
    wires = add_wires(shop)
    second = train_here(silent, True, "trees", source=wires)
    score_pending(silent)
    assert live_models() == [first, second]
    assert (scored_sources(first), scored_sources(second)) == ({1}, {wires.pk})
    assert second.metrics["fitted_rows"] < Transaction.objects.of_source(wires).count()
    assert shop.send(shop.rows[0], route="sources/wires/events")["model"] == second.pk
    assert [each["id"] for each in shop.admin.get("models?source=wires").json()["results"]] == [second.pk]

    set_rates(None, 0.05, 0.01, wires)
    assert (current_thresholds(), current_thresholds(wires).model) == (None, second)

    third = TrainedModel.objects.get(pk=second.pk)
    third.pk, third.job, third.is_live, third.promoted_at = None, None, False, None
    third.save()
    for challenger in (third, shop.add_model()):
        shadow.start_shadow(None, challenger)
    shop.send(shop.rows[1], route="sources/wires/events")
    assert (Shadow.objects.filter(is_on=True).count(), shadow.score_in_shadow(silent)) == (2, {"scored": 1})
    assert ShadowScore.objects.get().model == third

    promotion.promote(None, third, "The same model again.")
    assert (promotion.predecessor(third), promotion.predecessor(first)) == (second, None)
    promotion.roll_back(None, third)
    assert live_models() == [first, second]


def test_a_broken_model_holds_up_no_other_source(trained_shop):
    first, wires = trained_shop.go_live(), add_wires(trained_shop)
    second = train_here(silent, True, "trees", source=wires)
    TrainedModel.objects.filter(pk=first.pk).update(folder="models/gone")
    simulation().transactions[-5:].write_csv(trained_shop.folder / "later.csv")
    with pytest.raises(InputError, match="files are missing"):
        store_file(trained_shop.folder / "later.csv", None)
    assert second.scores.exists()


def test_events_can_have_a_model_too(trained_shop):
    shop = trained_shop
    lines = [line for line in simulation().mapping.splitlines() if not line.startswith(("amount", "currency"))]
    events = store_file(shop.folder / "first.csv", "\n".join(lines), source="attempts").source
    old = simulation().transactions.row(0, named=True) | {shop.mapping.id: "old"}
    assert not shop.send(old, route="sources/attempts/events")["degraded"]

    trained = train_here(silent, True, "trees", source=events)
    score_pending(silent)
    assert (events.moves_money, trained.amount_limit, scored_sources(trained)) == (False, None, {events.pk})
    assert not trained.scores.filter(transaction__external_id="old").exists()
    assert shop.send(shop.rows[0], route="sources/attempts/events")["model"] == trained.pk

    TrainedModel.objects.update(folder="models/gone")
    assert shop.send(shop.rows[1], route="sources/attempts/events")["degraded"]
