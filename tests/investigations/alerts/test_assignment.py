from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.utils import timezone

from accounts.actions import set_active, set_roles
from graphml.errors import InputError
from investigations.alerts import assignment
from investigations.alerts.assignment import assign_alert, escalate_alert, release_alert, snooze_alert, take_alert
from investigations.alerts.decisions import current_decision, undo_decision
from investigations.alerts.handle_time import record_handle_time
from investigations.cases.actions import open_case
from investigations.models import Draw
from investigations.queues.actions import save_queue, set_threshold
from tests.desk import audited
from tests.investigations.queues.backlog import alert, decide, fill


def take_next(actor, **options):
    taken = assignment.take_next_alert(actor, **options)
    return taken and taken.pk


def in_hours(hours):
    return timezone.now() + timedelta(hours=hours)


def test_the_next_alert_is_the_largest_expected_loss_that_nobody_holds(desk):
    likely, large = desk.pay("u", 0.9, amount="100"), desk.pay("v", 0.3, amount="1000")
    desk.run()
    taken = [assignment.take_next_alert(analyst) for analyst in (desk.ana, desk.bob, desk.ana)]
    assert taken == [desk.alert_of(large), desk.alert_of(likely), None]
    assert [entry.actor for entry in audited("alert.taken")] == [desk.ana, desk.bob]


def test_every_queues_budget_is_served_before_any_overflow(desk):
    ids = fill(desk, 5, budget=1)
    small = save_queue(desk.pia, name="Small", max_amount=998, budget=1)
    assert [take_next(desk.ana) for _ in range(3)] == [ids[0], ids[3], ids[1]]
    assert [take_next(desk.ana, queue=small) for _ in range(2)] == [ids[4], None]


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_analysts_who_ask_at_once_never_get_the_same_alert(desk):
    ids = fill(desk, 12, budget=6)

    def take(analyst):
        try:
            return take_next(analyst)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        taken = list(pool.map(take, [desk.ana, desk.bob] * 7))
    assert sorted(filter(None, taken)) == sorted(ids)
    assert Draw.objects.count() == 1


def test_a_held_alert_is_its_holders_until_released(desk):
    (seen_by_bob,) = map(alert, fill(desk, 1))
    take_alert(desk.ana, alert(seen_by_bob.pk))
    with pytest.raises(InputError, match="ana has already taken"):
        take_alert(desk.bob, seen_by_bob)
    for act, *more in [(release_alert,), (assign_alert, desk.bob), (snooze_alert, in_hours(1)), (escalate_alert, "x")]:
        for outsider in (desk.bob, desk.auditor):
            with pytest.raises(PermissionDenied):
                act(outsider, seen_by_bob, *more)
    release_alert(desk.pia, seen_by_bob)
    assert take_alert(desk.bob, seen_by_bob).holder == desk.bob


def test_an_assigned_alert_comes_first_to_its_holder_and_to_nobody_else(desk):
    first, second, last = fill(desk, 3)
    assign_alert(desk.ana, alert(last), desk.bob, "You know them")
    assert [take_next(desk.bob), take_next(desk.bob), take_next(desk.ana)] == [last, first, second]
    assert audited("alert.assigned")[0].details == {"to": "bob", "note": "You know them"}
    with pytest.raises(InputError, match="aud may not work"):
        assign_alert(desk.pia, alert(last), desk.auditor)


def test_the_alert_that_an_undo_interrupted_is_the_next_after_it(desk):
    first, second, third = fill(desk, 3)
    decide(desk, first)
    assert take_next(desk.ana) == second
    undo_decision(desk.ana, current_decision(alert(first)))
    decide(desk, first, "fraud")
    assert [take_next(desk.ana), take_next(desk.ana)] == [second, third]


def test_what_was_left_overnight_comes_first_unless_it_is_in_a_case(desk, wait):
    investigated, forgotten, third = fill(desk, 3)
    open_case(desk.ana, alert(investigated))
    assert take_next(desk.ana) == forgotten
    wait(hours=15)
    assert [take_next(desk.ana), take_next(desk.ana)] == [forgotten, third]


def test_alerts_that_were_taken_together_are_worked_through_first(desk, api):
    first, *chosen = fill(desk, 3)
    api(desk.ana).post("alerts/take", {"alerts": chosen})
    assert [take_next(desk.ana) for _ in range(3)] == [*chosen, first]


def test_alerts_go_back_to_the_queue_when_their_holder_can_no_longer_work(desk):
    ids = fill(desk, 3)
    for holder in (desk.bob, desk.pat, desk.pia):
        take_next(holder)
    set_active(desk.admin, desk.bob, False)
    set_roles(desk.admin, desk.pat, ["auditor"])
    assert [take_next(desk.ana) for _ in range(3)] == [*ids[:2], None]
    assert {entry.details["holder"] for entry in audited("alert.released")} == {"bob", "pat"}


def test_an_approver_is_not_given_back_what_they_escalated(desk):
    first, second = fill(desk, 2)
    escalate_alert(desk.pia, alert(first), "My cousin")
    assert [take_next(desk.pia), take_next(desk.pat)] == [second, first]


@pytest.mark.slow
def test_a_snooze_ends_on_time_or_with_a_new_transaction(desk, wait):
    timed, growing = fill(desk, 2)
    due = alert(timed).due_at
    snooze_alert(desk.ana, take_alert(desk.ana, alert(timed)), in_hours(2))
    snooze_alert(desk.ana, alert(growing), in_hours(48))
    desk.pay("stranger", 0.01)
    desk.run()
    assert take_next(desk.ana) is None
    wait(hours=2)
    assert [take_next(desk.bob), take_next(desk.ana), alert(timed).due_at] == [None, timed, due]
    desk.pay("u1")
    desk.run()
    assert [take_next(desk.bob), take_next(desk.ana)] == [None, growing]  # whoever snoozed it holds it
    for hours in (0, 24 * 31):
        with pytest.raises(InputError, match="within 30 days"):
            snooze_alert(desk.ana, alert(timed), in_hours(hours))


def test_an_escalated_alert_waits_for_an_approver_who_may_hand_it_back(desk):
    first, second, third = fill(desk, 3)
    for options, cause in [({"note": " "}, "empty"), ({"note": "x", "to": desk.bob}, "bob is neither")]:
        with pytest.raises(InputError, match=cause):
            escalate_alert(desk.ana, alert(third), **options)
    for pk in (first, third):
        escalate_alert(desk.ana, take_alert(desk.ana, alert(pk)), "A staff account")
    with pytest.raises(InputError, match="escalated"):
        decide(desk, first)
    assert [take_next(desk.pia), take_next(desk.pia), take_next(desk.ana)] == [first, third, second]
    assign_alert(desk.pia, alert(first), desk.ana)
    assert decide(desk, first).verdict == "legitimate"


def test_an_action_on_several_alerts_is_done_to_all_or_to_none(desk):
    ids = fill(desk, 3)
    take_alert(desk.bob, alert(ids[2]))
    for chosen, cause in [(ids, "bob has already"), ([ids[0], 10**30], "no alert"), ([], "Choose from 1")]:
        with pytest.raises(InputError, match=cause):
            assignment.for_each(desk.ana, chosen, lambda each: take_alert(desk.ana, each))
    assert [alert(pk).holder for pk in ids] == [None, None, desk.bob]


def test_an_alert_that_someone_dealt_with_is_not_withdrawn(desk):
    ids = fill(desk, 3)
    snooze_alert(desk.ana, alert(ids[0]), in_hours(1))
    escalate_alert(desk.ana, alert(ids[1]), "Odd")
    set_threshold(desk.admin, 0.99)
    desk.run()
    assert [alert(pk).state for pk in ids] == ["open", "open", "withdrawn"]


def test_handling_time_leaves_out_long_pauses_and_time_on_other_alerts(desk, wait):
    first, second = fill(desk, 2)
    take_alert(desk.ana, alert(first))
    for minutes, pk in [(1, first), (60, first), (2, first), (1, second), (4, second), (1, first)]:
        wait(minutes=minutes)
        record_handle_time(desk.ana, alert(pk))
    wait(seconds=30)
    decide(desk, first)
    assert [alert(pk).handling_seconds for pk in (first, second)] == [210, 240]


@pytest.mark.parametrize("escalated", [0, 1])
def test_an_analysts_alert_that_merges_with_an_escalated_one_waits_for_an_approver(desk, escalated):
    rings = desk.ring("farm"), desk.ring("yard")
    desk.run()
    escalate_alert(desk.bob, desk.alert_of(rings[escalated][0]), "Odd")
    take_alert(desk.ana, desk.alert_of(rings[1 - escalated][0]))
    for _ in range(2):
        desk.pay("farm0", device="yard"), desk.pay("yard0", device="farm")
    desk.run()
    assert desk.alert_of(rings[0][0]) == desk.alert_of(rings[1][0])
    assert take_next(desk.pia) == desk.alert_of(rings[0][0]).pk
