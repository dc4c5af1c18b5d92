from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from graphml.errors import InputError
from graphml.progress import silent
from investigations.alerts.assignment import take_alert, take_next_alert
from investigations.alerts.decisions import decide_alert, decide_alerts, undo_decision
from investigations.alerts.later_labels import later_labels
from investigations.alerts.manual_alerts import open_alert_on
from investigations.cases.actions import close_case, open_case
from investigations.errors import StaleError
from investigations.models import Alert, Case, Decision
from scoring.decisions.lists import add_value_to_list
from scoring.imports.labels import import_labels
from scoring.imports.take_back import take_back_import, undo_import
from scoring.models import Fact, FeedEvent, Import
from tests.desk import audited, entity_of, ids_in, labels, seq_of


def report(desk, id, fraud, known_at=None):
    """A label from outside, such as a chargeback."""
    path = desk.folder / "chargebacks.csv"
    path.write_text(f"id,fraud,known_at\n{id},{int(fraud)},{(known_at or timezone.now()).isoformat()}\n")
    import_labels(None, path, silent)


@pytest.mark.parametrize("verdict", ["fraud", "legitimate", "inconclusive"])
def test_a_verdict_labels_the_work_as_of_now_but_not_known_fraud_or_what_was_left_out(desk, verdict):
    known = desk.pay("known", device="farm", fraud_known=0)
    excepted, *others = desk.ring("farm", day=1)
    desk.run()
    before = timezone.now()
    desk.decide(excepted, verdict, "checked", left_out=[seq_of(excepted)])
    assert labels() == {known: "fraud"} | ({} if verdict == "inconclusive" else dict.fromkeys(others, verdict))
    assert not Fact.objects.filter(source__startswith="alert", known_at__lt=before).exists()
    details = {"verdict": verdict, "reason": "checked", "transactions": 2, "left_out": 1}
    details |= {"typology": "account_farm"} if verdict == "fraud" else {}
    assert audited("alert.decided")[0].details == details | {"decision": Decision.objects.get().pk}
    assert FeedEvent.objects.get(kind="verdict").data["transactions"] == others
    with pytest.raises(StaleError, match="already decided"):
        desk.decide(excepted, "fraud")


def test_a_verdict_never_covers_transactions_that_the_analyst_has_not_seen(desk):
    id = desk.pay("u")
    desk.run()
    seen = desk.alert_of(id)
    desk.pay("u", day=1)
    desk.run()
    with pytest.raises(StaleError, match="has changed"):
        decide_alert(desk.ana, seen, "fraud", "Checked", seen.revision)
    assert (labels(), desk.alert_of(id).holder, audited("alert.taken")) == ({}, None, [])


@pytest.mark.parametrize(
    ("verdict", "reason", "choices", "cause"),
    [
        ("maybe", "x", {}, "one of"),
        ("fraud", " ", {}, "reason is empty"),
        ("fraud", "x" * 1001, {}, "limit"),
        ("fraud", "a\0b", {}, "null"),
        ("fraud", "x", {"left_out": [999]}, "999 is not in alert"),
        ("fraud", "x", {"left_out": [1]}, "apply to none"),
        ("fraud", "x", {"roles": {999: "mule"}}, "999 is no payer or payee"),
        ("fraud", "x", {"roles": {1: "boss"}}, "no role 'boss'"),
    ],
)
def test_a_bad_decision_is_refused_with_its_cause(desk, verdict, reason, choices, cause):
    id = desk.pay("u")
    desk.run()
    with pytest.raises(InputError, match=cause):
        desk.decide(id, verdict, reason, **choices)
    assert not Decision.objects.exists()


def test_a_bulk_verdict_decides_all_or_none(desk):
    ids = [desk.pay(user) for user in "abc"]
    desk.run()
    seen = {alert.pk: alert.revision for alert in Alert.objects.order_by("pk")}
    held = take_alert(desk.bob, Alert.objects.get(pk=max(seen)))
    with pytest.raises(StaleError, match="bob has already taken"):
        decide_alerts(desk.ana, seen, "legitimate", "Payroll")
    assert labels() == {}
    assert [each.alert_id for each in decide_alerts(held.holder, seen, "legitimate", "Payroll")] == list(seen)
    assert labels() == dict.fromkeys(ids, "legitimate")


@pytest.mark.parametrize("verdict", ["fraud", "legitimate", "inconclusive"])
def test_undo_retracts_the_labels_reopens_the_alert_and_keeps_the_record(desk, verdict):
    members = desk.ring("farm")
    desk.run()
    before = desk.alert_of(members[0])
    decision = desk.decide(members[0], verdict).decisions.get()
    ahead = timezone.now() + timedelta(hours=1)
    desk.pay("later", 0.01, time=ahead.isoformat())  # the data's own clock passes the verdict's date
    undo_decision(desk.ana, decision, "Wrong key")
    desk.run()
    alert = desk.alert_of(members[0])
    assert labels() == {}
    assert (alert, alert.state, alert.verdict, alert.holder) == (before, "open", "", desk.ana)
    assert (alert.size, alert.expected_loss) == (3, before.expected_loss)
    assert [entry.details["reason"] for entry in audited("alert.decision_undone")] == ["Wrong key"]
    assert FeedEvent.objects.get(kind="verdict.reversed").data["transactions"] == members
    with pytest.raises(StaleError, match="already undone"):
        undo_decision(desk.ana, decision)
    desk.decide(members[0], "legitimate")
    assert labels() == dict.fromkeys(members, "legitimate")
    assert [each.undone_by for each in Decision.objects.order_by("pk")] == [desk.ana, None]


def test_only_whoever_manages_queues_undoes_a_colleagues_verdict(desk):
    id = desk.pay("u")
    desk.run()
    decision = desk.decide(id, "fraud").decisions.get()
    with pytest.raises(PermissionDenied):
        undo_decision(desk.bob, decision)
    assert undo_decision(desk.pia, decision).is_open


@pytest.mark.parametrize("subject", [{"device": "farm"}, {"user": "solo"}])
def test_undo_takes_in_an_alert_raised_since_on_the_same_subject(desk, subject):
    def pay(number, day):
        return desk.pay(**{"user": f"u{number}", "day": day} | subject)

    first = [pay(number, 0) for number in range(3)]
    desk.run()
    decided = desk.decide(first[0], "legitimate")
    later = pay(3, 1)
    desk.run()
    newer = take_alert(desk.bob, desk.alert_of(later))
    assert newer != decided
    alert = undo_decision(desk.ana, decided.decisions.get())
    newer.refresh_from_db()
    assert (ids_in(alert), alert.size, alert.holder, newer.merged_into) == ({*first, later}, 4, desk.bob, decided)


def test_a_later_chargeback_overrides_a_verdict_and_outlasts_its_undoing(desk):
    charged, backdated, agreed = desk.ring("farm")
    desk.run()
    decision = desk.decide(charged, "legitimate").decisions.get()
    report(desk, charged, fraud=True)
    report(desk, backdated, fraud=True, known_at=decision.made_at - timedelta(days=1))
    report(desk, agreed, fraud=False)
    assert labels() == {charged: "fraud", backdated: "fraud", agreed: "legitimate"}
    assert [(each.id, each.overrides) for each in later_labels(decision)] == [(charged, True), (backdated, True)]
    assert [fact.value for fact in Fact.objects.filter(transaction=seq_of(charged))] == ["legitimate", "fraud"]
    undo_decision(desk.ana, decision)
    assert labels() == {charged: "fraud", backdated: "fraud", agreed: "legitimate"}


def test_a_chargeback_contradicts_a_verdict_until_its_import_is_taken_back(desk):
    id = desk.pay("u")
    desk.run()
    decision = desk.decide(id, "legitimate").decisions.get()
    report(desk, id, fraud=True, known_at=decision.made_at - timedelta(days=1))
    assert [(each.label, each.source) for each in later_labels(decision)] == [("fraud", "labels file")]
    record = Import.objects.get(kind="labels")
    take_back_import(None, record, "the wrong file")
    undo_import(silent, record.pk)
    assert (later_labels(decision), labels()) == ([], {id: "legitimate"})


def test_a_chargeback_that_was_reversed_no_longer_contradicts_the_verdict(desk):
    id = desk.pay("u")
    desk.run()
    decision = desk.decide(id, "legitimate").decisions.get()
    report(desk, id, fraud=True)
    report(desk, id, fraud=False)
    assert later_labels(decision) == []


@pytest.mark.parametrize("first", ["fraud", "legitimate"])
def test_a_verdict_can_be_given_again_when_a_payment_came_between_it_and_its_undoing(desk, first):
    members = desk.ring("farm")
    desk.run()
    decided = desk.decide(members[0], first)
    desk.pay("today", 0.01, time=timezone.now().isoformat())
    desk.run()
    undo_decision(desk.ana, decided.decisions.get())
    desk.run()
    alert = desk.alert_of(members[0])
    assert (alert, alert.size, alert.ring.members.count()) == (decided, 3, 3)
    assert desk.decide(members[0], "fraud").decisions.get(undone_at=None).transaction_ids() == members


def test_an_undo_does_not_bring_forward_a_label_that_the_export_dates_later(desk):
    id = desk.pay("u", fraud_known=30)
    desk.run()
    assert undo_decision(desk.ana, desk.decide(id, "legitimate").decisions.get()).size == 1


def test_a_chargeback_counts_at_once_and_a_verdict_on_nothing_else_confirms_it(desk):
    id = desk.pay("u")
    desk.run()
    take_alert(desk.ana, desk.alert_of(id))
    report(desk, id, fraud=True)  # years after the newest transaction
    with pytest.raises(InputError, match="is known fraud"):
        desk.decide(id, "legitimate")
    assert desk.decide(id, "fraud").decisions.get().transaction_ids() == [id]


def test_an_alert_with_no_transaction_gets_no_verdict_and_leaves_the_queue(desk):
    desk.pay("u")
    desk.run()
    unseen = add_value_to_list(desk.ana, "user", "unseen", "block", "A tip").entity
    alert = open_alert_on(desk.ana, entity=unseen, reason="The police ask")
    with pytest.raises(StaleError, match="withdrawn"):
        decide_alert(desk.ana, alert, "fraud", "Checked", alert.revision)
    assert (Decision.objects.exists(), Alert.objects.get(pk=alert.pk).state) == (False, "withdrawn")


@pytest.mark.slow
def test_the_verdict_after_an_undo_keeps_the_exceptions_and_roles_unless_it_names_others(desk, api, client):
    excepted, member, *others = desk.ring("farm", 4)
    desk.run()
    victim = {"entity": entity_of("farm2"), "role": "victim"}
    choices = {"left_out": [seq_of(excepted)], "left_out_members": [entity_of("farm1")], "roles": [victim]}

    def decide_and_undo(**body):
        alert = desk.alert_of(member)
        body |= {"verdict": "fraud", "reason": "Checked", "revision": alert.revision}
        api(desk.ana).post(f"alerts/{alert.pk}/decide", body)
        decision = alert.decisions.get(undone_at=None)
        undo_decision(desk.ana, decision)
        return decision.transaction_ids(), decision.roles.get(entity=victim["entity"]).role

    assert decide_and_undo(**choices) == decide_and_undo() == (others, "victim")
    client.force_login(desk.ana)
    page = client.get(f"/alerts/{desk.alert_of(member).pk}/").text
    fields = {"left_out": seq_of(excepted), "left_out_member": entity_of("farm1"), "role": f"{victim['entity']}:victim"}
    assert [name for name, value in fields.items() if f'type="hidden" name="{name}" value="{value}"' not in page] == []
    assert decide_and_undo(left_out_members=[]) == ([member, *others], "victim")


def test_undo_reopens_a_closed_case(desk):
    id = desk.pay("u")
    desk.run()
    case = open_case(desk.ana, desk.decide(id, "fraud"))
    close_case(desk.ana, case, case.revision, "Refunded")
    alert = undo_decision(desk.ana, Decision.objects.get())
    assert (Case.objects.get().status, audited("case.reopened")[0].actor) == ("open", desk.ana)

    # An earlier release left such cases closed.
    Case.objects.update(status="closed")
    Alert.objects.update(taken_at=timezone.now() - timedelta(days=1))
    assert take_next_alert(desk.ana) == alert
