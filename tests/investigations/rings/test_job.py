import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from investigations.alerts.decisions import take_alert
from investigations.cases.actions import open_case
from investigations.models import Alert, AlertItem, Ring, RingCursor, RingMember
from investigations.queues.actions import set_threshold
from investigations.queues.next_alert import open_alerts
from investigations.rings import job
from investigations.rings.job import update_stored_rings
from jobs.models import Job
from tests.desk import audited, ids_in


def everything():
    return [list(model.objects.order_by("pk").values()) for model in (Ring, RingMember, Alert, AlertItem)]


def test_a_ring_is_one_alert_worth_its_scores_times_its_amounts(desk):
    members = [*desk.ring("farm", score=0.5), desk.pay("x", 0.8, device="farm", amount="10", currency="EUR")]
    attempt = desk.pay("y", 0.9, device="farm", result="declined")
    desk.pay("honest", 0.1)
    desk.run()
    (alert,) = open_alerts()
    assert (alert.kind, ids_in(alert)) == ("ring", {*members, attempt})
    assert (alert.expected_loss, alert.at_stake, alert.size) == (pytest.approx(166), 320, 5)
    assert alert.summary == "4 users paid 4 shops · 5 users share one device · 1 attempt"
    assert Job.objects.filter(kind="explain").exists()


def test_running_again_changes_nothing_and_an_idle_run_is_cheap(desk, django_assert_max_num_queries):
    desk.ring("farm")
    desk.pay("alone")
    desk.run()
    before = everything()
    with django_assert_max_num_queries(8):
        update_stored_rings()
    RingCursor.objects.all().delete()
    update_stored_rings()
    assert everything() == before


def test_a_crash_stores_nothing_and_the_next_run_catches_up(desk, monkeypatch):
    members = desk.ring("farm")
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(job, "update_priorities", lambda *arguments: 1 / 0)
        desk.run()
    assert everything() == [[], [], [], []]
    update_stored_rings()
    assert ids_in(open_alerts().get()) == set(members)


def test_a_ring_keeps_its_id_and_its_alert_as_it_grows(desk):
    first = desk.ring("farm")
    desk.run()
    alert = desk.alert_of(first[0])
    newcomer = desk.pay("late", device="farm", day=1)
    desk.run()
    assert desk.alert_of(newcomer) == alert
    assert desk.alert_of(newcomer).ring_id == alert.ring_id == Ring.objects.get().pk


def test_merging_rings_loses_no_holder_case_or_verdict(desk):
    a, b, c = desk.ring("a"), desk.ring("b"), desk.ring("c")
    desk.run()
    decided = desk.decide(a[0], "fraud", "seen before")
    case = open_case(desk.bob, desk.alert_of(c[0]))
    bridges = [desk.pay("bridge", device=device, day=1) for device in "abc"]
    desk.run()

    (alert,) = open_alerts()
    assert ids_in(alert) == {*b, *c, *bridges}
    assert (alert.holder, list(alert.cases.all())) == (desk.bob, [case])
    assert Alert.objects.get(state="merged").merged_into == alert
    assert (desk.alert_of(a[0]), desk.alert_of(a[0]).reason) == (decided, "seen before")
    assert {ring.current_id for ring in Ring.objects.all()} == {alert.ring_id} == {decided.ring_id}
    assert len(audited("ring.merged")[0].details["absorbed"]) == 2
    assert audited("alert.merged")[0].details == {"into": alert.pk}


def test_a_payer_alert_folds_into_the_ring_that_its_transactions_join(desk):
    early = desk.pay("u", device="farm")
    desk.run()
    payer_alert = take_alert(desk.ana, desk.alert_of(early))
    desk.ring("farm", day=1)
    desk.run()
    (alert,) = open_alerts()
    payer_alert.refresh_from_db()
    assert (payer_alert.kind, payer_alert.merged_into) == ("payer", alert)
    assert (alert.kind, alert.size, alert.holder, alert.created_at) == ("ring", 4, desk.ana, payer_alert.created_at)


@pytest.mark.parametrize("verdict", ["fraud", "legitimate", "inconclusive"])
def test_a_decided_ring_stays_closed_until_something_new_happens(desk, verdict):
    old = desk.ring("farm")
    desk.run()
    decided = desk.decide(old[0], verdict)
    desk.scores = dict.fromkeys(old, 0.99)
    desk.run()
    assert not open_alerts()

    new = desk.pay("late", device="farm", day=1)
    desk.run()
    (alert,) = open_alerts()
    assert (alert.ring_id, ids_in(alert), alert.expected_loss) == (decided.ring_id, {new}, pytest.approx(90))


@pytest.mark.parametrize("verdict", ["legitimate", "inconclusive"])
def test_dismissing_a_ring_does_not_draw_in_a_neighbour_and_raise_it_again(desk, verdict):
    neighbour = desk.pay("farm0", 0.3)
    ring = desk.ring("farm", 5, score=0.3, day=12)
    desk.run()
    assert desk.alert_of(neighbour).kind == "payer"
    desk.decide(ring[0], verdict)
    desk.scores = dict.fromkeys(ring, 0.3)
    desk.run()
    assert [(alert.kind, ids_in(alert)) for alert in open_alerts()] == [("payer", {neighbour})]


def test_a_closed_ring_is_raised_again_when_its_device_returns_months_later(desk):
    old = desk.ring("farm")
    desk.run()
    decided = desk.decide(old[0], "fraud")
    new = desk.pay("late", device="farm", day=90)
    desk.run()
    (alert,) = open_alerts()
    assert (alert.ring_id, ids_in(alert), len(audited("ring.raised_again"))) == (decided.ring_id, {new}, 1)


def test_fraud_known_by_the_newest_transaction_is_context_and_later_labels_are_not(desk):
    desk.ring("old", fraud_known=1)
    desk.pay("alone", fraud_known=1)
    desk.ring("farm", fraud_known=1)
    fresh = desk.pay("u", 0.5, device="farm", day=2, fraud_known=30)  # long past by the wall clock
    desk.run()
    (alert,) = open_alerts()
    assert (ids_in(alert), alert.expected_loss, alert.ring.members.count()) == ({fresh}, 50, 4)
    assert "3 known frauds" in alert.summary


def test_an_untouched_alert_is_withdrawn_once_its_fraud_is_known(desk):
    untouched, held = desk.pay("u", fraud_known=5), desk.pay("v", fraud_known=5)
    desk.run()
    take_alert(desk.ana, desk.alert_of(held))
    desk.pay("honest", None, day=6)
    desk.run()
    assert desk.alert_of(untouched).state == "withdrawn"
    assert [(alert.holder, alert.expected_loss) for alert in open_alerts()] == [(desk.ana, 0)]


def test_an_attempt_that_goes_through_later_puts_its_money_at_stake(desk):
    id = desk.pay("u", result="refused")
    desk.run()
    assert desk.alert_of(id).at_stake == 0
    desk.amend([id], result="completed")
    desk.run()
    assert desk.alert_of(id).at_stake == 100


@pytest.mark.slow
def test_a_flood_is_stored_in_short_steps_with_the_result_of_one(desk, monkeypatch):
    def steps():
        cursors = []
        update_stored_rings(lambda *_: cursors.append(open_alerts().count()))
        return [*cursors, open_alerts().count()]

    monkeypatch.setattr(job, "WRITES_PER_STEP", 10)
    for number in range(25):
        desk.pay(f"u{number}", 0.3 + number / 100), desk.pay(f"v{number}", 0.01)
    desk.store()
    assert steps() == [0, 10, 20, 25]
    set_threshold(desk.admin, 0.9)
    assert steps() == [25, 16, 6, 0]
    set_threshold(desk.admin, 0.2)
    assert steps() == [0, 10, 20, 25]

    ring = desk.ring("farm", 70)
    desk.store()
    assert len(steps()) == 5  # 10, 10, 20 and 30 members
    assert ids_in(desk.alert_of(ring[0])) == set(ring)


def test_more_alerts_take_no_more_queries(desk):
    counts = []
    for size in (1, 2, 12):
        for number in range(size):
            desk.ring(f"{size} {number} "), desk.pay(f"alone {size} {number}")
        desk.store()
        with CaptureQueriesContext(connection) as queries:
            update_stored_rings()
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_only_the_newest_score_counts(desk):
    falls, rises = desk.pay("u", 0.9), desk.pay("v", 0.1)
    desk.run()
    desk.scores = {falls: 0.1, rises: 0.25}
    desk.run()
    assert [ids_in(alert) for alert in open_alerts()] == [{rises}]


def test_the_threshold_moves_both_ways_and_spares_work_in_progress(desk):
    low, middle, held, high = (desk.pay(user, score) for user, score in zip("abcd", [0.1, 0.3, 0.3, 0.9], strict=True))
    also_middle, ring = desk.pay("d", 0.3), desk.ring("farm", score=0.3)
    desk.run()
    take_alert(desk.ana, desk.alert_of(held))
    first = desk.alert_of(middle)

    set_threshold(desk.admin, 0.5)
    update_stored_rings()
    assert [ids_in(alert) for alert in open_alerts()] == [{high}, {held}]

    set_threshold(desk.admin, 0.05)
    update_stored_rings()
    assert [ids_in(alert) for alert in open_alerts()] == [{high, also_middle}, set(ring), {middle}, {held}, {low}]
    assert (desk.alert_of(middle), desk.alert_of(middle).created_at) == (first, first.created_at)


def test_the_threshold_leaves_older_scores_alone(desk):
    desk.pay("old-low", 0.1)
    old = desk.pay("old", 0.3)
    desk.pay("today", 0.01, day=20)
    desk.run()
    for threshold in (0.05, 0.5):
        set_threshold(desk.admin, threshold)
        update_stored_rings()
        assert [ids_in(alert) for alert in open_alerts()] == [{old}]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_each_suspicious_transaction_is_in_one_live_alert(desk, seed, monkeypatch):
    monkeypatch.setattr(job, "WRITES_PER_STEP", 4)
    dice, scores, in_case = random.Random(seed), {}, {}
    for day in range(6):
        for _ in range(10):
            cells = {"device": f"d{dice.randrange(60)}x", "shop": f"s{dice.randrange(40)}x"}
            desk.pay(f"u{dice.randrange(40)}", dice.random(), day=day, **cells)
        desk.scores |= {id: dice.random() for id in dice.sample(sorted(scores), min(len(scores), 4))}
        scores |= desk.scores
        set_threshold(desk.admin, threshold := dice.choice([0.2, 0.5, 0.7]))
        desk.run()

        for id, score in scores.items():
            assert score < threshold or desk.alert_of(id).state in ("open", "decided")
        for id, case in in_case.items():
            assert desk.alert_of(id) in case.alerts.all()
        assert not AlertItem.objects.filter(alert__state="merged")
        for alert in open_alerts():
            assert alert.expected_loss == pytest.approx(100 * sum(scores[id] for id in ids_in(alert)))
            second_look = alert.ring and alert.ring.members.filter(transaction__alert_item__alert__state="decided")
            assert alert.holder or second_look or max(scores[id] for id in ids_in(alert)) >= threshold
        for alert in open_alerts().filter(holder=None).order_by("pk")[:1]:
            if dice.random() < 0.5:
                in_case |= dict.fromkeys(ids_in(alert), open_case(desk.ana, alert))
            else:
                desk.decide(min(ids_in(alert)), "fraud")


def test_one_mistyped_year_does_not_push_the_weeks_work_into_the_past(desk):
    for user in range(30):
        desk.pay(f"honest {user}", 0.01)
    suspicious = desk.pay("alone")
    desk.pay("typo", 0.01, day=1825)
    desk.run()
    assert ids_in(open_alerts().get()) == {suspicious}
