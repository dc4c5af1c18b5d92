from datetime import timedelta
from decimal import Decimal
from importlib import import_module

import numpy as np
import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from graphml.progress import silent
from investigations.queues.actions import set_threshold
from investigations.queues.alert_list import listed_alerts
from investigations.rings.job import update_stored_rings
from scoring.decisions.amount_limit import amount_limit
from scoring.events.log import last_seq
from scoring.models import TrainedModel
from scoring.serving.batch import score_pending
from tests.desk import START
from tests.scoring.files import store_file, write
from tests.scoring.serving.shop import simulation

REASON = "far outside what the model has seen"


def fitted(desk):
    desk.store()
    TrainedModel.objects.update(cutoff=last_seq(), fit_until=START + timedelta(days=1), is_live=True)
    return TrainedModel.objects.get()


def test_freaks_fraud_declines_and_later_rows_do_not_move_the_limit_nor_that_of_the_upgrade(desk):
    desk.pay("freak", amount="900000000")
    for _ in range(5):
        desk.pay("honest", amount="50", currency="EUR")
        desk.pay("thief", amount="1000000", fraud_known=0)
        desk.pay("trier", amount="1000000", result="failed")
        desk.pay("later", amount="1000000", day=2)
    assert amount_limit(fitted(desk)) == 1000
    migration = import_module("scoring.migrations.0008_scope_stored_entries")
    migration.limit_amounts(MigrationLoader(connection).project_state().apps, None)
    assert TrainedModel.objects.get().amount_limit == 1000


def test_honest_amounts_with_a_heavy_tail_are_seldom_over_the_limit(desk):
    amounts = 10 * (1 + np.random.default_rng(0).pareto(0.8, 20_000))
    for amount in amounts[:1000]:
        desk.pay("firm", None, amount=f"{amount:.2f}")
    assert np.mean(amounts[1000:] > amount_limit(fitted(desk))) < 0.002


def test_an_amount_that_is_amended_past_the_limit_raises_an_alert_ahead_of_likelier_small_ones(desk):
    grown, small = desk.pay("ann", 0.00001), desk.pay("bob", 0.9)
    desk.run()
    TrainedModel.objects.update(amount_limit=1000)
    assert desk.alert_of(grown) is None
    desk.amend([grown], amount=Decimal(5000), base_amount=5000)
    desk.run()
    assert REASON in desk.alert_of(grown).summary
    assert desk.alert_of(grown).expected_loss > desk.alert_of(small).expected_loss


@pytest.mark.slow
def test_a_huge_amount_is_reviewed_and_raises_an_alert_whether_it_comes_live_or_in_a_file(trained_shop, desk):
    shop, limit = trained_shop, trained_shop.go_live().amount_limit
    set_threshold(None, 0.99)
    assert shop.admin.put("thresholds", {"review_rate": 0, "block_rate": 0}).status_code == 200
    rows = [{name: cell or "" for name, cell in row.items()} | {shop.mapping.label: ""} for row in shop.rows[:3]]
    at_limit, live, filed = (
        row | {"amount": f"{limit + more:.2f}"} for row, more in zip(rows, (-1, 1, 1), strict=True)
    )
    answers = shop.send([at_limit, live])
    store_file(write(shop.folder / "late.csv", [filed]), simulation().mapping)
    score_pending(silent)
    update_stored_rings()
    answers.append(shop.look_up(filed[shop.mapping.id]))
    assert [answer["decision"] for answer in answers] == ["allow", "review", "review"]
    for answer in answers[1:]:
        assert REASON in answer["reasons"][0] and answer["score"] < 0.99
        assert REASON in listed_alerts([desk.alert_of(answer["id"]).pk], [])[0].top_reason
