"""Homes that hold rows from the future, and recalibrations that can't be done."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from django.db.models import Max

from graphml.clock import to_micros
from graphml.progress import silent
from investigations.models import Alert, Policy, RingCursor
from investigations.rings.job import update_stored_rings
from monitoring.jobs import monitor, notify
from monitoring.models import Monitor, Shift
from monitoring.notices.inbox import notices_of
from scoring.events.clock import future_rows, newest_time
from scoring.features.history import current_history
from scoring.models import Score, Thresholds, Transaction
from scoring.registry import promotion, trained_models
from scoring.serving.batch import score_pending
from tests.desk import START, misdate

FUTURE = datetime(2062, 5, 1, tzinfo=UTC)
RATES = {"review_rate": 0.02, "block_rate": 0.01}


def let_them_move_now(patch):
    patch.setattr("scoring.events.clock.timezone", SimpleNamespace(now=lambda: FUTURE))


def run_jobs():
    score_pending(silent)
    update_stored_rings()
    monitor(silent)


@pytest.mark.slow
@pytest.mark.parametrize("promotions", [1, 2])
def test_a_home_whose_now_was_in_2062_mends_itself(trained_shop, monkeypatch, promotions):
    shop, stored = trained_shop, Transaction.objects.count()
    models = [shop.add_model() for _ in range(promotions)]
    misdate(Transaction.objects.order_by("seq").values_list("seq", flat=True)[:25], FUTURE)
    newest = Transaction.objects.filter(time__lt=FUTURE).aggregate(newest=Max("time"))["newest"]
    with monkeypatch.context() as earlier_release:
        let_them_move_now(earlier_release)
        for trained in models:
            trained.fit_until = FUTURE - trained_models.RECENT
            trained.save()
            promotion.promote(None, trained, "The same model each time.")
            run_jobs()
        assert trained.scores.count() == 25 and shop.admin.put("thresholds", RATES).status_code == 400
        assert RingCursor.objects.get().now == FUTURE and Shift.objects.filter(last_day__gt=newest.date()).exists()
    alerts = Alert.objects.count()

    run_jobs()
    week = Transaction.objects.filter(time__range=(newest - trained_models.RECENT, newest))
    assert not week.exclude(scores__model=trained).exists()
    assert Alert.objects.count() > alerts
    assert shop.admin.put("thresholds", RATES).status_code == 200
    assert shop.admin.get("thresholds/preview?review_rate=0.1&block_rate=0").json()["transactions"] == week.count()
    trained.refresh_from_db()
    assert newest_time() == RingCursor.objects.get().now == trained.fit_until == newest
    assert Monitor.current().newest <= newest.date() + timedelta(1)
    assert not Shift.objects.filter(last_day__gt=Monitor.current().newest).exists()
    assert (Transaction.objects.count(), future_rows().count()) == (stored, 25)
    scores = Score.objects.count()
    run_jobs()
    assert Score.objects.count() == scores


def test_a_threshold_that_was_lowered_while_now_was_in_2062_reaches_the_recent_scores(desk, monkeypatch):
    low = desk.pay("u", 0.2)
    for number in range(25):
        desk.pay(f"f{number}", None)
    desk.store()
    misdate(Transaction.objects.exclude(external_id=low).values_list("seq", flat=True), FUTURE)
    with monkeypatch.context() as earlier_release:
        let_them_move_now(earlier_release)
        desk.run()
        Policy.objects.update(threshold=0.1)
        desk.run()
        assert desk.alert_of(low) is None
    desk.run()
    assert desk.alert_of(low).is_open


def test_the_history_ignores_them_too(desk):
    for number in range(26):
        desk.pay(f"u{number}", None)
    desk.store()
    misdate(Transaction.objects.exclude(external_id="t1").values_list("seq", flat=True), FUTURE)
    with current_history() as history:
        assert history.now() == to_micros(newest_time()) == to_micros(START + timedelta(seconds=1))


@pytest.mark.slow
def test_a_recalibration_that_fails_is_told_until_it_succeeds(trained_shop, client, monkeypatch):
    shop, _ = trained_shop, trained_shop.go_live()
    answer = shop.admin.put("thresholds", RATES).json()
    assert (answer["blocking_suspended"], answer["problem"]) == (False, None)
    client.force_login(shop.admin_user)
    with monkeypatch.context() as little_traffic:
        little_traffic.setattr("scoring.decisions.thresholds.FEWEST_SCORES", 10**6)
        promotion.promote(None, new := shop.add_model(), "The same model again.")
        notify(silent)
        assert shop.admin.get("thresholds").json()["blocking_suspended"] and not notices_of(shop.admin_user)
        score_pending(silent)
        notify(silent)
        notify(silent)
        (notice,) = notices_of(shop.admin_user)
        answer, page = shop.admin.get("thresholds").json(), client.get(notice.link).text
        assert answer["blocking_suspended"] and answer["problem"] == f"{notice.title} {notice.text}"
        assert notice.title.startswith("Blocking is suspended") and "a rate needs at least" in notice.text
        assert answer["problem"] in page
    score_pending(silent)
    assert Thresholds.objects.get().model == new
    assert shop.admin.get("thresholds").json()["problem"] is None and "suspended" not in client.get(notice.link).text
