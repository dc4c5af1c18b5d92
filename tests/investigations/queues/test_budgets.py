import pytest

from investigations.alerts.assignment import take_alert, take_next_alert
from investigations.models import Alert, Draw, Pick
from investigations.queues.actions import save_queue, set_threshold
from investigations.queues.below_the_line import draw_samples
from investigations.queues.budgets import midnight, todays_budgets
from investigations.queues.missed_fraud import missed_fraud
from investigations.queues.next_alert import within_budget
from tests.investigations.queues.backlog import alert, decide, fill


def test_decisions_use_up_the_budget_until_midnight_in_the_mappings_zone(desk, wait):
    desk.timezone = "Asia/Kolkata"
    ids = fill(desk, 5, budget=2, sample_share=0)
    for pk, above in zip(ids, [ids[1:2], [], []], strict=False):
        decide(desk, pk)
        assert within_budget() == above
    wait(hours=6, minutes=29)
    assert within_budget() == []
    wait(minutes=1)
    assert within_budget() == ids[3:]


@pytest.mark.slow
def test_hours_become_alerts_at_the_pace_of_earlier_days(desk, wait):
    for pk in fill(desk, 20, budget=1.5, budget_unit="hours", minutes_per_alert=6):
        take_alert(desk.ana, alert(pk))
        wait(minutes=2)
        decide(desk, pk)
    assert todays_budgets()[0].daily == 15
    wait(days=1)
    assert todays_budgets()[0].daily == 45


def test_the_sample_comes_out_of_the_budget_from_below_the_line_and_stands_for_the_day(desk, wait):
    ids = fill(desk, 30, budget=10, sample_share=0.2)
    (budget,) = draw_samples()
    assert (budget.ranked, len(budget.picks), Draw.objects.get().population) == (ids[:8], 2, 22)
    assert [pick.probability for pick in Pick.objects.all()] == pytest.approx([2 / 22] * 2, rel=0.01)
    assert within_budget() == [pk for pk in ids if pk in (*ids[:8], *budget.picks)]

    decide(desk, budget.picks[0])
    set_threshold(desk.admin, 0.4)
    desk.pay("late", amount="1")
    desk.run()
    wait(hours=11)
    assert (draw_samples()[0].picks, draw_samples()[0].ranked) == (budget.picks[1:], ids[:8])
    wait(hours=1)
    tomorrows = draw_samples()[0].picks
    assert (len(tomorrows), budget.picks[1] in tomorrows, Pick.objects.count()) == (2, True, 3)


def test_nothing_is_sampled_while_everything_fits(desk):
    ids = fill(desk, 4, budget=4)
    assert (draw_samples()[0].ranked, Pick.objects.count(), missed_fraud(midnight()).share) == (ids, 0, None)


@pytest.mark.slow
def test_the_sample_is_spread_through_the_days_work(desk, wait):
    fill(desk, 20, budget=8, sample_share=0.25)
    served = [decide(desk, take_next_alert(desk.ana).pk).sampled for _ in range(9)]
    assert served == [False, False, False, True] * 2 + [False]


def test_missed_fraud_is_estimated_from_the_verdicts_on_the_sample_alone(desk, wait):
    ids = fill(desk, 24, budget=8, sample_share=0.5)
    picks = draw_samples()[0].picks
    decide(desk, ids[0], "fraud")
    assert (missed_fraud(midnight()).picked, missed_fraud(midnight()).share) == (4, None)
    decide(desk, picks[0], "fraud")
    decide(desk, picks[1], "legitimate")
    missed = missed_fraud(midnight())
    assert (missed.reviewed, missed.confirmed, missed.below_line) == (2, 1, 20)
    assert missed.alerts == pytest.approx((10, 0.25, 19.75), abs=0.1)
    assert missed.money.estimate == pytest.approx(sum(range(977, 997)) / 2, rel=0.02)


def test_a_queue_that_was_sampled_on_fewer_days_still_counts_in_full(desk, wait):
    fill(desk, 20, budget=3)
    small, start = save_queue(None, name="Small", max_amount=991, budget=3), midnight()
    for queues in (2, 1):
        for budget in draw_samples()[:queues]:
            decide(desk, budget.picks[0], "fraud")
        wait(days=1)
    assert (missed_fraud(start, small).below_line, missed_fraud(start).alerts.estimate) == (7.5, 15)


def test_a_sampled_alert_that_joins_a_ring_is_answered_by_the_rings_verdict(desk, wait):
    fill(desk, 4, budget=3)
    (pick,) = draw_samples()[0].picks
    payer = alert(pick).entity.value
    ring = [desk.pay(user, device="farm") for user in (payer, "x", "y")]
    desk.run()
    heir = desk.alert_of(ring[0])
    assert (alert(pick).state, draw_samples()[0].picks) == (Alert.State.MERGED, [heir.pk])
    decide(desk, heir.pk, "fraud")
    assert missed_fraud(midnight()).confirmed == 1
