"""Splits, labels, benign marks and second looks, from the job to the page and the API."""

import re

import pytest
from django.db import connection
from django.urls import reverse

from graphml.rings import region, update
from investigations.alerts.assignment import take_alert
from investigations.alerts.manual_alerts import open_alert_on
from investigations.cases.actions import add_note, open_case
from investigations.models import Alert, Ring, RingEvent
from investigations.queues.actions import save_queue
from investigations.rings.job import update_stored_rings
from scoring.events.benign import mark_benign, unmark_benign
from scoring.models import Answer, Entity, Transaction
from tests.desk import START, audited, ids_in, seq_of


def open_alerts():
    return list(Alert.objects.filter(state="open").order_by("pk"))


def members(ring):
    return set(Ring.objects.get(pk=ring).members.values_list("transaction__external_id", flat=True))


def page(client, desk, alert):
    client.force_login(desk.ana)
    response = client.get(f"/alerts/{alert.pk}/", follow=True)
    assert response.status_code == 200
    return " ".join(response.text.split())


def bridged(desk):
    """Two farms, and one user who is on both devices."""
    a, b = desk.ring("a", 5), desk.ring("b", 4)
    return [*a, desk.pay("bridge", device="a")], [*b, desk.pay("bridge", device="b")]


@pytest.mark.slow
def test_a_split_is_recorded_and_both_halves_keep_the_holder_the_case_and_its_notes(desk, client):
    a, b = bridged(desk)
    desk.run()
    (alert,) = open_alerts()
    case = open_case(desk.ana, alert)
    note = add_note(desk.ana, case, "called the bank")
    mark_benign(desk.ana, Entity.objects.get(value="bridge"), "our own test account")
    update_stored_rings()

    kept, offshoot = open_alerts()
    assert (kept, ids_in(kept), ids_in(offshoot)) == (alert, set(a), set(b))
    assert (members(kept.ring_id), members(offshoot.ring_id), offshoot.ring.split_from) == (set(a), set(b), alert.ring)
    assert (offshoot.holder, set(case.alerts.all()), case.notes.get()) == (desk.ana, {kept, offshoot}, note)
    assert (kept.size, offshoot.size, kept.ring.size, offshoot.pattern) == (6, 5, 6, "account farm")
    assert audited("ring.split")[0].details == {"into": offshoot.ring_id, "transactions": 5}
    assert all("split off" in page(client, desk, each) for each in (kept, offshoot))

    unmark_benign(desk.ana, Entity.objects.get(value="bridge"))
    update_stored_rings()
    assert (open_alerts(), ids_in(alert)) == ([alert], {*a, *b})
    assert f"Ring {offshoot.ring_id} merged into ring {alert.ring_id}" in page(client, desk, alert)


def test_a_ring_too_large_to_regroup_splits_when_its_bridge_is_marked_benign(desk, monkeypatch):
    for module in (region, update):
        monkeypatch.setattr(module, "MOST_MEMBERS", 8)
    a, b = bridged(desk)
    desk.run()
    assert Ring.objects.get().size == 11
    mark_benign(desk.ana, Entity.objects.get(value="bridge"), "our own test account")
    update_stored_rings()
    assert [ids_in(alert) for alert in open_alerts()] == [set(a), set(b)]


def test_decided_members_stay_where_their_verdict_is(desk):
    a, b = bridged(desk)
    desk.run()
    desk.decide(a[0], "fraud", "one crew")
    mark_benign(desk.ana, Entity.objects.get(value="bridge"), "our own test account")
    update_stored_rings()
    assert (members(Ring.objects.get().pk), open_alerts()) == ({*a, *b}, [])


def test_a_benign_identifier_takes_its_ring_apart_and_leaves_each_payer_an_alert(desk, client):
    guests = [*desk.ring("wifi"), desk.pay("low", 0.01, device="wifi")]
    desk.run()
    (alert,) = open_alerts()
    mark_benign(desk.ana, Entity.objects.get(value="wifi"), "a hotel")
    desk.pay("next guest", device="wifi", day=1)
    desk.run()
    assert ([each.kind for each in open_alerts()], desk.alert_of(guests[-1])) == (["payer"] * 4, None)
    assert (Ring.objects.get().size, RingEvent.objects.latest("pk").kind) == (0, "shrank")
    assert "has come apart" in page(client, desk, alert)


def hotel_guests(desk):
    guests = [desk.pay(f"guest{n}", device="wifi", amount=amount) for n, amount in enumerate(["250", "500", "150"])]
    guests.append(desk.pay("low", 0.01, device="wifi"))
    desk.run()
    return guests, desk.alert_of(guests[0])


def mark_wifi(desk, act=mark_benign):
    act(desk.ana, Entity.objects.get(value="wifi"), "a hotel")
    update_stored_rings()


def test_a_held_ring_comes_apart_at_once_and_says_where_its_money_went(desk, client, api):
    guests, alert = hotel_guests(desk)
    case = open_case(desk.ana, alert)
    mark_wifi(desk)

    parts = [desk.alert_of(guests[place]) for place in (1, 0, 2)]
    assert (Ring.objects.get().size, set(open_alerts()), desk.alert_of(guests[3])) == (0, set(parts), None)
    assert all((each.holder, each.cases.get()) == (desk.ana, case) for each in parts)
    found = api(desk.ana).get(f"alerts/{alert.pk}").json()
    shares = [(share["alert"], share["at_stake"]) for share in found["split_into"]]
    assert shares == [(parts[0].pk, 500), (parts[1].pk, 250), (parts[2].pk, 150), (None, 100)]
    assert found["merged_into"] == parts[0].pk
    text = page(client, desk, alert)
    assert re.findall(r">(\d+)%<", text) == ["50", "25", "15", "10"] and "become part of" not in text
    verdict = {"verdict": "fraud", "reason": "One crew", "revision": alert.revision}
    late = client.post(reverse("decide_alert", args=[alert.pk]), verdict)
    assert (late.status_code, "One crew" in late.text, "become part of" in late.text) == (409, True, False)

    mark_wifi(desk, unmark_benign)
    (again,) = open_alerts()
    assert (ids_in(again), again.holder) == (set(guests), desk.ana)


def test_a_complaints_transaction_stays_in_an_alert_when_its_ring_comes_apart(desk):
    guests, _ = hotel_guests(desk)
    open_alert_on(desk.ana, transaction=Transaction.objects.get(external_id=guests[3]), reason="Not mine")
    mark_wifi(desk)
    kept = desk.alert_of(guests[3])
    assert (kept.kind, kept.state, kept.opened_for) == ("payer", "open", "Not mine")


def test_a_held_ring_that_comes_apart_with_nothing_suspicious_left_is_withdrawn(desk):
    guests, alert = hotel_guests(desk)
    take_alert(desk.ana, alert)
    desk.scores = dict.fromkeys(guests, 0.01)
    desk.run()
    mark_wifi(desk)
    assert Alert.objects.get().state == "withdrawn"


def test_a_label_that_lay_ahead_clears_a_member_when_its_time_comes(desk):
    ring = desk.ring("farm")
    cleared = desk.pay("x", device="farm", fraud="0", label_at=START.replace(day=5).isoformat())
    alone = desk.pay("y", fraud="0", label_at=START.replace(day=5).isoformat())
    desk.run()
    assert [ids_in(alert) for alert in open_alerts()] == [{*ring, cleared}, {alone}]
    desk.pay("honest", 0.01, day=6)
    desk.run()
    (alert,) = open_alerts()
    assert (ids_in(alert), members(alert.ring_id), alert.size) == (set(ring), set(ring), 3)


def test_frauds_that_the_model_missed_become_a_ring_as_their_labels_arrive(desk):
    missed = [desk.pay(user, 0.01, device="farm", fraud_known=3) for user in "ab"]
    caught = desk.pay("c", device="farm")
    desk.run()
    assert not Ring.objects.exists()
    desk.pay("honest", 0.01, day=4)
    desk.run()
    assert members(desk.alert_of(caught).ring_id) == {*missed, caught}


def test_what_the_api_held_gets_an_alert_below_the_threshold(desk):
    held = desk.pay("u", 0.1)
    desk.store()
    Answer.objects.create(transaction_id=seq_of(held), decision="review", held=True, reasons=[])
    desk.run()
    desk.scores = {held: 0.05}
    desk.run()
    assert [ids_in(alert) for alert in open_alerts()] == [{held}]


@pytest.mark.slow
@pytest.mark.parametrize("verdict", ["fraud", "legitimate"])
def test_a_ring_raised_again_shows_what_changed(desk, client, api, verdict):
    old = desk.ring("farm", 4)
    desk.run()
    desk.decide(old[0], verdict, "looked at it")
    desk.pay("elsewhere", 0.01, day=1)
    desk.run()
    assert not open_alerts()
    new = desk.pay("<b>late</b>", 0.05, device="farm", shop="s1", day=1, amount="12.5")
    desk.run()
    desk.scores = {new: 0.04}
    desk.run()

    (alert,), earlier = open_alerts(), desk.alert_of(old[0])
    text = page(client, desk, alert)
    assert "Raised again" in text and "1 new transaction</a> for USD 12.50" in text and "<b>late" not in text
    assert "Raised again</span>" not in page(client, desk, earlier)
    ring = api(desk.auditor).get(f"rings/{alert.ring_id}").json()
    changes = ring["changes"]
    assert (changes["since"]["id"], changes["since"]["verdict"]) == (earlier.pk, verdict)
    assert [each["value"] for each in changes["new_entities"]] == ["<b>late</b>"]
    assert {each["value"] for each in changes["familiar_entities"]} == {"farm", "s1"}
    assert [event["kind"] for event in ring["events"]] == ["raised again", "grew", "opened"]
    assert [(each["id"], each["implicated"]) for each in ring["transactions"]][-2:] == [(old[-1], False), (new, True)]


def test_the_api_lists_rings_and_an_id_outlasts_a_merge(desk, api):
    desk.ring("a"), desk.ring("b"), desk.ring("c", day=2)
    desk.run()
    a, b, c = Ring.objects.order_by("pk").values_list("pk", flat=True)
    desk.pay("bridge", device="a", day=1), desk.pay("bridge", device="b", day=1)
    desk.run()

    def listed(query=""):
        return [(ring["id"], ring["size"]) for ring in api(desk.ana).get(f"rings?{query}").json()["results"]]

    assert listed() == listed("pattern=account farm") == [(c, 3), (a, 8)]
    assert listed("active_since=2019-03-03T00:00:00Z") == [(c, 3)]
    assert (listed(f"party={Entity.objects.get(value='b1').pk}"), listed("pattern=cycle")) == ([(a, 8)], [])
    assert api(desk.ana).get("rings?pattern=square").status_code == 400
    assert (api(desk.ana).get(f"rings/{b}").json()["merged_into"], api(desk.ana).get("rings/0").status_code) == (a, 404)
    roles = {party["value"]: party["role"] for party in api(desk.ana).get(f"rings/{a}").json()["parties"]}
    assert (roles["bridge"], roles["a0"], roles["s1"]) == ("organiser", "mule", "bystander")


def database_work(job):
    """The steps of SQLite's virtual machine, or the rows that PostgreSQL returns and writes."""
    work = []

    def count_rows(execute, sql, params, many, context):
        result = execute(sql, params, many, context)
        work.append(max(context["cursor"].rowcount, 1))
        return result

    if connection.vendor == "sqlite":
        connection.connection.set_progress_handler(lambda: work.append(1), 10)
        job()
        connection.connection.set_progress_handler(None, 0)
    else:
        with connection.execute_wrapper(count_rows):
            job()
    return sum(work)


@pytest.mark.slow
def test_the_databases_work_follows_the_changeset_and_not_the_history(desk):
    def steps_for_one_more(name):
        desk.ring(name)
        desk.run()
        desk.pay(f"{name} late", device=name), desk.pay(f"{name} alone"), desk.pay(f"{name} honest", 0.01)
        desk.pay("", shop="", device="", day=len(Alert.objects.filter(kind="day")) * -1)
        desk.store()
        return database_work(update_stored_rings)

    for number in range(40):
        desk.pay(f"first {number}", 0.01)
    desk.store()
    save_queue(None, None, name="Watched", column="entity:user", values=["someone"])
    small = steps_for_one_more("small")
    for number in range(60):
        desk.ring(f"ring {number} ")
        desk.pay(f"alone {number}"), desk.pay(f"known {number}", None, day=-2, fraud_known=-1)
        for _ in range(10):
            desk.pay(f"honest {number}", 0.01)
    assert steps_for_one_more("large") < 1.2 * small
