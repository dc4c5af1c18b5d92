from datetime import timedelta

import pytest
from django.utils import timezone

from investigations.alerts.assignment import take_alert
from investigations.alerts.decisions import undo_decision
from investigations.alerts.handle_time import record_handle_time
from investigations.models import Alert, Queue
from investigations.queues.actions import save_queue
from investigations.queues.overview import overview
from tests.desk import seq_of
from tests.investigations.queues.backlog import decide, fill


def test_the_backlog_is_split_by_age_and_by_how_near_its_deadline_is(desk, wait):
    for pk, hours in zip(fill(desk, 5), [1, 47, 49, 73, 24 * 40], strict=True):
        Alert.objects.filter(pk=pk).update(created_at=timezone.now() - timedelta(hours=hours))
    oldest = save_queue(None, name="Last", max_amount=997, deadline_hours=8000)
    found = overview(30)
    assert [band.alerts for band in found.ages] == [1, 2, 1, 0, 1]
    assert (found.backlog.open, found.backlog.at_stake, found.backlog.overdue, found.backlog.due_soon) == (
        5,
        4990,
        1,
        1,
    )
    assert [(each.name, each.open) for each in found.queues] == [("Last", 1), ("General", 4)]
    assert [band.alerts for band in overview(30, oldest).ages] == [0, 0, 0, 0, 1]


def test_money_caught_counts_confirmed_transactions_and_only_timed_work_gives_a_rate(desk, wait):
    caught, victims_own = desk.pay("a", amount="300"), desk.pay("a", amount="5000")
    desk.pay("a", amount="7000", result="declined")
    honest, unclear, untimed, undone = (desk.pay(user, amount="40") for user in "bcde")
    desk.run()
    for id, verdict, minutes, options in [
        (caught, "fraud", 60, {"left_out": [seq_of(victims_own)]}),
        (honest, "legitimate", 20, {}),
        (unclear, "inconclusive", 10, {}),
    ]:
        take_alert(desk.ana, desk.alert_of(id))
        for _ in range(minutes // 10):
            wait(minutes=10)
            record_handle_time(desk.ana, desk.alert_of(id))
        desk.decide(id, verdict, **options)
    wait(days=1)
    desk.decide(untimed, "fraud", actor=desk.bob)
    undo_decision(desk.ana, desk.decide(undone, "fraud").decisions.get())

    results = overview(7).results
    total = results.total
    assert (total.decided, total.precision, total.caught) == (4, 2 / 3, 340)
    assert (total.caught_per_hour, total.minutes_per_alert) == pytest.approx((200, 30))
    assert [(each.name, each.caught, each.timed) for each in results.by_analyst] == [("ana", 300, 3), ("bob", 40, 0)]
    assert [(day.fraud, day.legitimate) for day in results.by_day[-3:]] == [(0, 0), (1, 1), (1, 0)]
    assert (overview(1).results.total.caught, overview(1).results.total.caught_per_hour) == (40, None)


def test_seconds_of_work_give_no_hourly_rate(desk, wait, client):
    id = desk.pay("a", amount="9000")
    desk.run()
    take_alert(desk.ana, desk.alert_of(id))
    wait(seconds=3)
    desk.decide(id, "fraud")
    results = overview(1).results
    for tally in (results.total, *results.by_analyst, *results.by_pattern):
        assert (tally.caught, tally.timed, tally.caught_per_hour) == (9000, 1, None)
    client.force_login(desk.pia)
    assert "Shown after an hour" in client.get("/overview/").text


def test_the_curve_adds_up_expected_loss_from_the_top_of_the_backlog(desk):
    decide(desk, fill(desk, 7, budget=2, sample_share=0, minutes_per_alert=30)[0])
    curve = {point.multiple: point for point in overview(30, Queue.in_use()[0]).budget_curve}
    assert [(curve[m].alerts, curve[m].hours, curve[m].expected_loss) for m in (0, 0.5, 1, 2)] == [
        (0, 0, 0),
        (1, 0.5, 499.5),
        (2, 1, 998.5),
        (4, 2, 1995),
    ]
    assert curve[4].share == 1
