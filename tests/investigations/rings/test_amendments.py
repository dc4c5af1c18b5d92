"""Pending results, amendments and voids in rings, alerts and what pages say of them."""

import csv
from decimal import Decimal
from random import Random

import pytest

from graphml.errors import InputError
from investigations.alerts.assignment import take_alert
from investigations.alerts.decisions import current_decision, undo_decision
from investigations.alerts.manual_alerts import open_alert_on
from investigations.cases.actions import open_case
from investigations.cases.queries import cases_with_counts
from investigations.graph.snapshots import save_snapshot
from investigations.models import Alert, AlertItem, Ring, RingMember
from investigations.queues.overview import overview
from investigations.rings import job
from scoring.events.facts import retract_facts
from scoring.events.log import locked_log
from scoring.models import Answer, Fact, Transaction
from tests.desk import entity_of, ids_in, labels, seq_of


def figures(alert):
    alert.refresh_from_db()
    return alert.state, alert.size, alert.at_stake


def ringed():
    return set(RingMember.objects.values_list("transaction__external_id", flat=True))


def test_a_pending_ring_has_money_at_stake_and_is_called_pending_everywhere(desk, client, api):
    ids, paid = desk.ring("farm", shop="corner"), desk.pay("solo")
    desk.store()
    desk.amend(ids, result="pending")
    desk.run()
    alert, ana = desk.alert_of(ids[0]), api(desk.ana)
    assert (alert.at_stake, alert.expected_loss) == (300, pytest.approx(270))
    assert [each["id"] for each in ana.get("alerts").json()["results"]] == [alert.pk, desk.alert_of(paid).pk]
    assert "3 pending" in alert.summary and "paid" not in alert.summary
    client.force_login(desk.ana)
    page = client.get(f"/alerts/{alert.pk}/").text
    assert "USD 300.00 pending" in page and page.count(">Pending<") == 3 and "ttempt" not in page

    assert "USD 300.00 pending" in client.post(f"/alerts/{alert.pk}/coverage/", {"verdict": "fraud"}).text
    shop = ana.get(f"alerts/{alert.pk}/members").json()["results"][0]
    assert (shop["received"], shop["received_pending"]) == (0, 300)
    assert "300 pending" in client.get(f"/alerts/{alert.pk}/members/").text

    rows = ana.get(f"rows?alert={alert.pk}").json()["results"]
    assert {(row["completed"], row["result"]) for row in rows} == {(False, "pending")}
    exported = client.post("/transactions/export.csv", {"alert": alert.pk}).content.decode("utf-8-sig")
    assert {row["completed"] for row in csv.DictReader(exported.splitlines())} == {"pending"}
    money = [edge for edge in ana.get(f"graph?alert={alert.pk}").json()["edges"] if edge["kind"] == "money"]
    sums = [sum(edge[name] for edge in money) for name in ("amount", "attempts", "pending", "pending_amount")]
    assert sums == [0, 0, 3, 300]
    assert [use["amount"] for use in ana.get(f"entities/{entity_of('corner')}").json()["uses"]] == [0]


def test_money_caught_counts_what_was_stopped_after_the_verdict(desk):
    ids = desk.ring("farm", size=4)
    desk.store()
    desk.amend(ids, result="pending")
    desk.amend(ids[:1], result="declined")
    desk.run()
    desk.decide(ids[0], "fraud")
    assert overview(7).results.total.caught == 300
    desk.amend(ids[1:2], result="declined")
    assert overview(7).results.total.caught == 300
    desk.take_back(ids[1])
    assert overview(7).results.total.caught == 200


def test_an_alerts_figures_follow_results_and_amounts(desk):
    first, second, _ = desk.ring("farm")
    desk.run()
    desk.amend([first], result="declined")
    desk.amend([second], amount=Decimal(40), base_amount=40.0)
    desk.run()
    assert figures(alert := desk.alert_of(first)) == ("open", 3, 140) and "1 attempt" in alert.summary


def test_an_alert_that_was_opened_by_hand_follows_them_before_any_model_is_live(desk):
    id = desk.pay("ann", None)
    desk.run()
    alert = open_alert_on(desk.ana, transaction=Transaction.objects.get(), reason="A complaint")
    desk.amend([id], amount=Decimal(40), base_amount=40.0)
    desk.run()
    assert figures(alert) == ("open", 1, 40)


def test_rings_follow_changed_identifiers(desk):
    ids, loner = desk.ring("farm", size=4), desk.pay("loner")
    desk.run()
    desk.amend([loner], **{"entity:device": entity_of("farm")})
    desk.amend(ids[:1], **{"entity:device": None})
    desk.run()
    assert ringed() == ids_in(desk.alert_of(loner)) == {*ids[1:], loner}
    assert desk.alert_of(ids[0]).kind == "payer"


def test_voided_rows_leave_rings_and_alerts_and_come_back_when_restored(desk):
    ids, solo = desk.ring("farm", size=4), desk.pay("solo")
    desk.run()
    ring, payer = desk.alert_of(ids[0]), desk.alert_of(solo)
    desk.take_back(ids[0])
    desk.run()
    assert figures(ring) == ("open", 3, 300) and ringed() == ids_in(ring) == set(ids[1:])
    desk.take_back(*ids[1:], solo)
    desk.run()
    assert (figures(ring)[0], figures(payer)[0], ringed(), Ring.objects.get().size) == (*["withdrawn"] * 2, set(), 0)

    desk.restore(*ids, solo)
    desk.run()
    assert figures(payer) == ("open", 1, 100)
    assert figures(desk.alert_of(ids[0])) == ("open", 4, 400) and ringed() == set(ids)


def test_a_ring_comes_apart_where_a_voided_row_held_it_together(desk):
    ids = [desk.pay("ann", device="left"), desk.pay("ann", device="right"), desk.pay("ben", device="left")]
    desk.run()
    assert ringed() == set(ids)
    desk.take_back(ids[0])
    desk.run()
    assert ringed() == set() and [desk.alert_of(id).kind for id in ids[1:]] == ["payer", "payer"]


def test_a_voided_row_raises_nothing_even_if_it_was_held(desk):
    held, high = desk.pay("ann", 0.1), desk.pay("ben")
    desk.store()
    Answer.objects.create(transaction_id=seq_of(held), decision="review", held=True, reasons=[])
    desk.take_back(held, high)
    desk.run()
    with pytest.raises(InputError, match="taken back"):
        open_alert_on(desk.ana, transaction=Transaction.with_voided.get(external_id=high), reason="A complaint")
    assert not Alert.objects.exists()
    desk.restore(held)
    desk.run()
    assert desk.alert_of(held).is_open


def test_an_alert_in_someones_hands_stays_and_its_verdict_skips_what_was_taken_back(desk):
    ids = desk.ring("farm")
    desk.run()
    alert = take_alert(desk.ana, desk.alert_of(ids[0]))
    desk.take_back(*ids)
    desk.run()
    assert figures(alert) == ("open", 0, 0)
    seen = alert.revision
    desk.restore(ids[0], ids[1])
    desk.run()
    assert figures(alert) == ("open", 2, 200) and alert.revision > seen
    desk.take_back(ids[1])
    desk.run()
    desk.decide(ids[0], "fraud")
    assert labels() == {ids[0]: "fraud"}


def test_known_fraud_that_is_taken_back_is_no_context_any_more(desk):
    known, new = desk.pay("ann", None, fraud_known=0), desk.pay("ann", day=1)
    desk.run()
    assert "1 known fraud" in desk.alert_of(new).summary
    desk.take_back(known)
    desk.run()
    assert "known" not in desk.alert_of(new).summary and desk.alert_of(new).known_nearby == []


def test_an_alert_stops_counting_a_fraud_whose_label_is_withdrawn(desk):
    known, new = desk.pay("ann", None, fraud_known=0), desk.pay("ann", day=1)
    desk.run()
    assert "1 known fraud" in desk.alert_of(new).summary
    label = Fact.objects.get(transaction=seq_of(known), bad=True).seq
    with locked_log() as log:
        retract_facts(log, (label, label), "undoing import 2")
    desk.run()
    assert "known" not in desk.alert_of(new).summary and desk.alert_of(new).known_nearby == []


@pytest.mark.slow
def test_casework_stays_readable_when_every_row_was_taken_back(desk, client, api):
    ids, solo = desk.ring("farm"), desk.pay("solo")
    desk.run()
    ring, payer = desk.decide(ids[0], "fraud"), desk.alert_of(solo)
    case = open_case(desk.ana, ring)
    snapshot = save_snapshot(desk.ana, "The farm", {"alert": ring.pk})
    desk.take_back(*ids, solo)
    desk.run()
    client.force_login(desk.pia)
    marked = [f"/alerts/{ring.pk}/", f"/cases/{case.pk}/", f"/snapshots/{snapshot.pk}/"]
    for path in [*marked, f"/alerts/{payer.pk}/", f"/transactions/{seq_of(solo)}/"]:
        assert ">Taken back<" in client.get(path).text, path
    scopes = [f"alert={ring.pk}", f"case={case.pk}", f"transaction={seq_of(solo)}", f"entity={entity_of('farm')}"]
    others = ["/", "/?show=decided", "/overview/", "/cases/", f"/entities/{entity_of('farm')}/", "/search/?q=farm"]
    others += [f"/alerts/{ring.pk}/members/", f"/decisions/{current_decision(ring).pk}/offer/"]
    for path in [*others, *(f"/graph/?{scope}" for scope in scopes)]:
        assert client.get(path).status_code == 200, path
    for path in [f"alerts/{ring.pk}", f"cases/{case.pk}", f"rings/{ring.ring_id}", f"explanations/{ring.top_score_id}"]:
        assert api(desk.pia).get(path).status_code == 200, path
    drawing = client.get(f"/graph/?alert={ring.pk}").json()
    assert (drawing["nodes"], drawing["notes"]) == ([], ["Taken back, and not drawn: 3 transactions."])
    assert (cases_with_counts().get().at_stake, overview(7).results.total.caught, overview(7).backlog.open) == (0, 0, 0)

    desk.restore(*ids)
    desk.run()
    assert figures(ring) == ("decided", 3, 300) and not Alert.objects.filter(state="open").exists()
    desk.take_back(ids[0])
    assert figures(undo_decision(desk.ana, current_decision(ring))) == ("open", 2, 200)


def test_many_amendments_are_read_in_steps(desk, monkeypatch):
    ids = [desk.pay(f"user{number}") for number in range(7)]
    desk.run()
    desk.take_back(*ids)
    monkeypatch.setattr(job, "WRITES_PER_STEP", 2)
    open_at_each_step = []
    job.update_stored_rings(lambda *_: open_at_each_step.append(Alert.objects.filter(state="open").count()))
    assert open_at_each_step == [7, 5, 3, 1] and not Alert.objects.filter(state="open").exists()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_after_any_amendments_open_alerts_hold_just_the_suspicious_rows_that_stand(desk, monkeypatch, seed):
    random = Random(seed)
    monkeypatch.setattr(job, "WRITES_PER_STEP", random.choice([2, 1000]))
    ids = [desk.pay(f"u{random.randrange(9)}", device=f"shared{number % 4}") for number in range(16)]
    desk.run()
    devices = [None, *(entity_of(f"shared{number}") for number in range(4))]
    for _ in range(8):
        for _ in range(3):
            changes = [{"voided": True}, {"voided": False}, {"entity:device": random.choice(devices)}]
            changes.append({"result": random.choice(["pending", "completed", "declined"])})
            desk.amend(random.sample(ids, 3), **random.choice(changes))
        if random.random() < 0.3 and (alert := Alert.objects.filter(state="open", holder=None).first()):
            take_alert(desk.ana, alert)
        desk.run()
        standing, alerts = Transaction.objects.all(), Alert.objects.filter(state="open")
        assert not standing.exclude(alert_item__alert__state="open").exists()
        assert sum(alert.size for alert in alerts) == standing.count()
        assert sum(alert.at_stake for alert in alerts) == 100 * standing.exclude(result="declined").count()
        assert not RingMember.objects.filter(transaction__voided=True).exists()
        assert sum(ring.size for ring in Ring.objects.filter(merged_into=None)) == RingMember.objects.count()
        assert not AlertItem.objects.filter(transaction__voided=True, alert__state="open", alert__holder=None).exists()
