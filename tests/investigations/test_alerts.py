from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.utils import timezone

from graphml.errors import InputError
from investigations.alerts import decide_alert, release_alert, take_alert, take_next_alert
from investigations.cases import add_note, add_to_case, open_case
from investigations.models import Alert, Policy
from investigations.policy import set_budget, set_threshold
from investigations.queue import open_alerts, todays_budget
from scoring.models import Fact
from tests.desk import audited, seq_of


def labels():
    return dict(Fact.objects.filter(source__startswith="alert").values_list("transaction__external_id", "value"))


def test_the_next_alert_is_the_largest_expected_loss_that_nobody_holds(desk):
    likely, large = desk.pay("u", 0.9, amount="100"), desk.pay("v", 0.3, amount="1000")
    desk.run()
    taken = [take_next_alert(analyst) for analyst in (desk.ana, desk.bob, desk.ana)]
    assert taken == [desk.alert_of(large), desk.alert_of(likely), None]
    assert [entry.actor for entry in audited("alert.taken")] == [desk.ana, desk.bob]


@pytest.mark.django_db(transaction=True)
def test_analysts_who_ask_at_once_never_get_the_same_alert(desk):
    for number in range(12):
        desk.pay(f"u{number}")
    desk.run()

    def take(analyst):
        try:
            return take_next_alert(analyst).pk
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(take, [desk.ana, desk.bob] * 6))) == 12


def test_a_held_alert_is_its_holders_until_released(desk):
    id = desk.pay("u")
    desk.run()
    seen_by_bob = desk.alert_of(id)
    take_alert(desk.ana, desk.alert_of(id))
    for attempt in (take_alert, open_case, lambda actor, alert: desk.decide(id, "fraud", actor=actor)):
        with pytest.raises(InputError, match="ana has already taken"):
            attempt(desk.bob, seen_by_bob)
    with pytest.raises(PermissionDenied):
        release_alert(desk.bob, seen_by_bob)
    release_alert(desk.pia, seen_by_bob)
    assert take_alert(desk.bob, seen_by_bob).holder == desk.bob


@pytest.mark.parametrize("verdict", ["fraud", "legitimate", "inconclusive"])
def test_a_verdict_labels_the_work_but_not_known_fraud_or_what_was_left_out(desk, verdict):
    desk.pay("known", device="farm", fraud_known=0)
    victims, *others = desk.ring("farm", day=1)
    desk.run()
    desk.decide(victims, verdict, "checked", left_out=[seq_of(victims)])
    assert labels() == ({} if verdict == "inconclusive" else dict.fromkeys(others, verdict))
    assert audited("alert.decided")[0].details == {
        "verdict": verdict,
        "reason": "checked",
        "transactions": 2,
        "left_out": 1,
    }
    with pytest.raises(InputError, match="already decided"):
        desk.decide(victims, "fraud")


def test_a_verdict_never_covers_transactions_that_the_analyst_has_not_seen(desk):
    id = desk.pay("u")
    desk.run()
    seen = desk.alert_of(id)
    desk.pay("u", day=1)
    desk.run()
    with pytest.raises(InputError, match="have joined"):
        decide_alert(desk.ana, seen, "fraud", "", seen.revision)
    assert (labels(), desk.alert_of(id).holder, audited("alert.taken")) == ({}, None, [])


@pytest.mark.parametrize(
    ("verdict", "reason", "cause"), [("maybe", "", "one of"), ("fraud", "x" * 1001, "limit"), ("fraud", "a\0b", "null")]
)
def test_a_bad_decision_is_refused_with_its_cause(desk, verdict, reason, cause):
    id = desk.pay("u")
    desk.run()
    with pytest.raises(InputError, match=cause):
        desk.decide(id, verdict, reason)


def test_decisions_use_up_the_budget_until_midnight_in_the_mappings_zone(desk):
    desk.timezone = "Pacific/Auckland"
    ids = [desk.pay(user) for user in "abcd"]
    desk.run()
    set_budget(desk.pia, 2)
    for id, left in zip(ids, [1, 0, 0], strict=False):
        desk.decide(id, "inconclusive")
        assert todays_budget().left == left
    assert open_alerts().count() == 1
    midnight = timezone.now().astimezone(ZoneInfo(desk.timezone)).replace(hour=0, minute=0, second=0, microsecond=0)
    for shift, left in [(0, 0), (1, 2)]:
        Alert.objects.filter(state="decided").update(decided_at=midnight - timedelta(seconds=shift))
        assert todays_budget().left == left


@pytest.mark.parametrize(
    ("change", "value"),
    [*((set_threshold, bad) for bad in (0, 1.1, float("nan"))), (set_budget, 0), (set_budget, 10**9)],
)
def test_a_setting_out_of_range_is_refused(desk, change, value):
    with pytest.raises(InputError):
        change(desk.admin, value)
    assert (Policy.current().threshold, Policy.current().daily_budget) == (0.25, 20)


def test_a_case_takes_its_alerts_and_an_alert_starts_one_case(desk):
    first, second = desk.pay("u"), desk.pay("v")
    desk.run()
    case = open_case(desk.ana, desk.alert_of(first))
    with pytest.raises(InputError, match="already in case"):
        open_case(desk.ana, desk.alert_of(first))
    with pytest.raises(PermissionDenied):
        add_to_case(desk.bob, case, desk.alert_of(second))
    add_to_case(desk.ana, case, desk.alert_of(second))
    assert (case.title, [alert.holder for alert in case.alerts.all()]) == ("User u", [desk.ana, desk.ana])


def test_each_action_checks_the_role_itself(desk):
    id = desk.pay("u")
    desk.run()
    alert = desk.alert_of(id)
    case, auditor = open_case(desk.ana, alert), desk.auditor
    for attempt in [
        lambda: take_next_alert(auditor),
        lambda: take_alert(auditor, alert),
        lambda: release_alert(auditor, alert),
        lambda: desk.decide(id, "inconclusive", actor=auditor),
        lambda: open_case(auditor, alert),
        lambda: add_to_case(auditor, case, alert),
        lambda: add_note(auditor, case, "a note"),
        lambda: set_budget(desk.ana, 5),
        lambda: set_threshold(desk.pia, 0.5),
    ]:
        with pytest.raises(PermissionDenied):
            attempt()
