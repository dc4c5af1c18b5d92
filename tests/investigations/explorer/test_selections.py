import pytest
from django.core.exceptions import PermissionDenied

from graphml.errors import InputError
from investigations.alert_generation.triggers import raise_alerts
from investigations.alerts.assignment import take_alert
from investigations.cases.queries import alerts_of
from investigations.explorer.selections import MOST_CHOSEN, label_rows, put_in_case, undo_labelling
from investigations.models import Alert, Case, Labelling, Trigger
from tests.desk import ids_in, labels, seq_of


def seqs(*ids):
    return [seq_of(id) for id in ids]


def test_labelling_passes_over_what_others_decided_or_hold_and_is_undone_once(desk):
    plain, gone, hit = (desk.pay(user, 0.01) for user in "abc")
    free, held, passed = (desk.pay(user) for user in "def")
    charged_back = desk.pay("g", 0.01, fraud_known=0)
    desk.run()
    take_alert(desk.bob, desk.alert_of(held))
    desk.decide(passed, "legitimate")
    desk.take_back(gone)
    raise_alerts(Trigger(key="watch", source="watch list", type="Watched", reason="It is watched."), seqs(hit))
    chosen, before = seqs(plain, gone, hit, free, held, passed, charged_back), labels()

    labelling, outcome = label_rows(desk.ana, chosen, "fraud", "Card tests")
    desk.run()
    assert labels() == before | {plain: "fraud", free: "fraud"}
    assert (outcome.done, sorted(outcome.passed_over.values())) == (2, [1] * 5)
    assert "1 was in an alert that bob holds" in str(outcome)
    assert [desk.alert_of(id).state for id in (free, held, hit)] == ["withdrawn", "open", "open"]
    with pytest.raises(InputError, match=r"Nothing was labelled.*3 were already labelled fraud"):
        label_rows(desk.ana, chosen, "fraud", "Card tests")
    assert Labelling.objects.count() == 1

    with pytest.raises(PermissionDenied):
        undo_labelling(desk.bob, labelling)
    undo_labelling(desk.ana, labelling)
    desk.run()
    assert labels() == before
    assert desk.alert_of(free).is_open
    with pytest.raises(InputError, match="ana has already undone"):
        undo_labelling(desk.pia, labelling)


def test_a_labelling_corrects_an_earlier_one_but_no_chargeback(desk):
    mistaken, charged_back = desk.pay("a", 0.01), desk.pay("b", 0.01, fraud_known=0)
    desk.run()
    label_rows(desk.ana, seqs(mistaken), "fraud", "Card tests")
    correction, outcome = label_rows(desk.bob, seqs(mistaken, charged_back), "legitimate", "A real customer")
    assert labels() == {mistaken: "legitimate", charged_back: "fraud"}
    assert str(outcome) == "Passed over: 1 was reported as fraud, as by a chargeback."
    undo_labelling(desk.bob, correction)
    assert labels() == {mistaken: "fraud", charged_back: "fraud"}


def test_rows_of_many_payers_make_one_alert_in_a_case_and_bring_their_own_alerts(desk):
    loose, later = [desk.pay(f"u{number}", 0.01) for number in range(5)], desk.pay("v", None)
    free, held, decided, passed = (desk.pay(user) for user in "abcd")
    desk.run()
    take_alert(desk.bob, desk.alert_of(held))
    desk.decide(decided, "fraud")
    desk.decide(passed, "legitimate")
    chosen = seqs(*loose, free, held, decided, passed)

    case, outcome = put_in_case(desk.ana, chosen, "Card tests")
    desk.run()
    assert sorted(map(ids_in, alerts_of(case)), key=sorted) == [{*loose, passed}, {free}, {decided}]
    assert (case.title, outcome.done, dict(outcome.passed_over)) == ("Card tests", 8, {"in an alert that bob holds": 1})
    alert = desk.alert_of(passed)
    assert (alert.state, alert.holder, alert.size, alert.at_stake) == ("open", desk.ana, 6, 600)

    alerts = Alert.objects.count()
    with pytest.raises(InputError, match=f"8 were already in case {case.pk}"):
        put_in_case(desk.ana, chosen, "Card tests")
    with pytest.raises(PermissionDenied):
        put_in_case(desk.bob, seqs(later), "One more", case)
    assert (Alert.objects.count(), Case.objects.count()) == (alerts, 1)
    put_in_case(desk.ana, seqs(later), "One more", case)
    assert desk.alert_of(later) in alerts_of(case)
    desk.decide(passed, "fraud")
    assert labels() == dict.fromkeys([*loose, passed, decided], "fraud")


def test_a_choice_is_refused_if_it_is_empty_too_large_or_unknown(desk):
    desk.pay("a")
    desk.run()
    for chosen, cause in [
        ([], "No transaction"),
        (range(MOST_CHOSEN + 1), "5,000 can be"),
        ([999], "no transaction.* 999"),
    ]:
        with pytest.raises(InputError, match=cause):
            label_rows(desk.ana, chosen, "fraud", "Why")
        with pytest.raises(InputError, match=cause):
            put_in_case(desk.ana, chosen, "Why")


def test_undoing_a_label_of_legitimate_returns_the_rows_to_their_alerts(desk):
    own, ring = [desk.pay("ann"), desk.pay("ann")], desk.ring("farm", size=4)
    desk.run()
    labelling, _ = label_rows(desk.ana, seqs(own[0], ring[0]), "legitimate", "A mistake")
    desk.run()
    assert desk.alert_of(own[0]) is None
    undo_labelling(desk.ana, labelling)
    desk.run()
    alerts = [desk.alert_of(own[1]), desk.alert_of(ring[1])]
    assert [(ids_in(alert), alert.size) for alert in alerts] == [(set(own), 2), (set(ring), 4)]
