import csv
import io

import pytest

from investigations.activity import to_activity_rows, total
from investigations.alert_generation.context import read_alert_context
from investigations.alerts.block_offer import block_offer
from investigations.alerts.detail import evidence_of, members_of
from investigations.alerts.manual_alerts import open_alert_on_rows
from investigations.alerts.members import CoverageChoices, Membership
from investigations.graph.exports import export_links, export_transactions
from investigations.graph.params import GraphParams, TableParams
from investigations.graph.render import render_graph
from investigations.graph.transaction_table import TransactionTable
from investigations.models import AlertItem
from investigations.queues.overview import overview
from investigations.queues.pipeline_status import pipeline_status
from investigations.rings.job import update_stored_rings
from investigations.transactions import load_rows
from scoring.events.amendments import TAKEN_BACK, amend
from scoring.events.log import locked_log
from scoring.models import LABEL, Fact, FeedEvent, ScoringCursor, TrainedModel
from scoring.sources.mappings import installation_schema
from tests.api import ApiClient
from tests.desk import entity_of
from tests.investigations.three_sources import (
    ORDERS,
    SIGN_INS,
    TRANSFERS,
    alert_of,
    at,
    flag,
    row,
    score,
    store_orders,
    store_transfers,
)
from tests.scoring import several_sources as files


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_one_alert_has_a_payers_money_from_every_source(takeover, desk):
    alert = takeover.anns_alert()
    assert (alert, alert.at_stake, alert.expected_loss) == (alert_of(TRANSFERS, "1"), 14_100, 7050)
    ann, mo = members_of(Membership(alert))
    assert (ann.payments, ann.paid, mo.received) == (2, 14_100, 14_000)
    assert "worth EUR 7,000.00 and USD 100.00" in evidence_of(Membership(alert))[0]
    params = GraphParams(alert=alert.pk, follow=entity_of("ann"))
    assert render_graph(desk.ana, params)["route"]["summary"].startswith("USD 14,000.00 followed through 1 payment")
    links = {line["to"]: line for line in rows_of(export_links(desk.ana, params))}
    assert [links["mo"][name] for name in ("link", "amount", "transactions", "events")] == ["paid", "14000.0", "1", "0"]
    assert [links["rig"][name] for name in ("link", "amount", "transactions", "events")] == ["used", "", "0", "1"]
    takeover.decide(alert)
    assert overview(1).results.total.caught == 14_100


def test_an_alerts_table_has_the_events_that_led_up_to_it_in_their_place(takeover, desk):
    params = TableParams(alert=takeover.anns_alert().pk)
    table = TransactionTable(desk.ana, params)
    assert [(entry.source, entry.money, entry.kind, entry.standing) for entry in table[:]] == [
        (TRANSFERS, "EUR 7,000.00", "", "fresh"),
        (ORDERS, "USD 100.00", "", "fresh"),
        (SIGN_INS, "", "password reset", "context"),
    ]
    assert table.size_in_words == "2 transactions and 1 sign-in event"
    assert TransactionTable(desk.ana, TableParams(entity=entity_of("ann"))).size_in_words == (
        "3 transactions and 2 sign-in events"
    )
    assert rows_of(export_transactions(desk.ana, params))[-1]["amount"] == ""
    served = ApiClient(desk.ana).get("rows", {"alert": params.alert}).json()["results"][-1]
    assert (served["source"], served["amount"], served["entities"]["device"]["name"]) == (SIGN_INS, None, "rig")


@pytest.mark.slow
def test_a_device_that_only_sign_ins_share_is_drawn_told_and_offered_for_blocking(takeover, desk):
    # A week later and after other sign-ins, so that those from the rig are in the alert only as ties.
    users = ("ann", "ben", "cal")
    files.store_sign_ins(desk.folder, *(files.sign_in(f"again-{user}", at(6), user, f"new-{user}") for user in users))
    orders = [files.order(f"late-{user}", at(7), user, card="one-card") for user in users]
    store_orders(desk.folder, *orders)
    score(ORDERS, *(each["id"] for each in orders), probability=0.9)
    update_stored_rings()
    alert = alert_of(ORDERS, "late-ann")
    assert (alert.kind, alert.size) == ("ring", 3)
    drawing = render_graph(desk.ana, GraphParams(alert=alert.pk))
    names = {node["id"]: node["name"] for node in drawing["nodes"]}
    on_rig = [(names[edge["source"]], edge["kind"]) for edge in drawing["edges"] if names[edge["target"]] == "rig"]
    assert sorted(on_rig) == [("ann", "uses"), ("ben", "uses"), ("cal", "uses")]
    assert {"phone-ann", "new-ann"}.intersection(names.values()) == {"new-ann"}
    assert "3 users share device rig in 3 sign-in events." in evidence_of(Membership(alert))
    decision = takeover.decide(alert)
    assert {each.party.name: each.here for each in block_offer(decision).candidates}["rig"] == 3
    assert not Fact.objects.filter(name=LABEL, transaction__source__name=SIGN_INS).exists()


def test_a_victims_payment_after_a_sign_in_from_the_rings_device_is_no_own_purchase(takeover, desk):
    files.store_sign_ins(desk.folder, files.sign_in("home", at(0, 200), "ann", "phone-ann"))
    store_orders(desk.folder, files.order("own", at(0, 210), "ann"))
    stolen = {(ORDERS, "1"), (TRANSFERS, "1"), (ORDERS, "2")}
    rows = load_rows(row(*each).seq for each in [*stolen, (ORDERS, "own")])
    alert = open_alert_on_rows(desk.ana, rows, read_alert_context([each.seq for each in rows]), "A complaint")
    victims = CoverageChoices(roles={entity_of("ann"): "victim", entity_of("ben"): "victim"})
    assert {
        (each.source.name, each.external_id) for each in Membership(alert).coverage("fraud", victims).covered
    } == stolen
    offer = block_offer(takeover.decide(alert, roles=victims.roles))
    assert {each.party.name for each in offer.candidates if each.suggested} == {"rig", "192.0.2.7"}


def test_an_earlier_sign_in_is_honest_use_only_if_an_honest_payment_followed(takeover, desk):
    files.store_sign_ins(desk.folder, files.sign_in("probe", at(-3), "dee", "rig", "192.0.2.7"))
    files.store_sign_ins(desk.folder, files.sign_in("neighbour", at(-3), "eve", "laptop", "192.0.2.7"))
    store_orders(desk.folder, files.order("honest", at(-3, 5), "eve"))
    offer = block_offer(takeover.decide(takeover.anns_alert()))
    assert {each.party.name: each.honest_first for each in offer.candidates} == {"rig": False, "192.0.2.7": True}


def test_the_device_of_a_payee_who_is_no_culprit_is_not_offered_for_blocking(takeover, desk):
    files.store_sign_ins(desk.folder, files.sign_in("mo", at(0, 80), "mo", "phone-mo"))
    decision = takeover.decide(takeover.anns_alert())
    offered = {each.party.name for each in block_offer(decision).candidates}
    assert "rig" in offered and "phone-mo" not in offered


def test_an_alert_on_an_event_has_no_money_and_its_verdict_labels_that_event_alone(takeover, desk):
    alert = flag(SIGN_INS, "1")
    assert (alert.summary, alert.size, alert.event_count, alert.has_money) == ("1 sign-in event", 1, 1, False)
    assert evidence_of(Membership(alert)) == ["1 sign-in event to review, made on 1 March 2019."]
    (ann,) = members_of(Membership(alert))
    assert (ann.payments, ann.paid, ann.events) == (0, 0, 1)
    shown = TransactionTable(desk.ana, TableParams(alert=alert.pk))[:]
    assert [(entry.source, entry.standing) for entry in shown] == [(ORDERS, "context"), (SIGN_INS, "fresh")]
    takeover.decide(alert)
    assert [fact.transaction for fact in Fact.objects.filter(name=LABEL)] == [row(SIGN_INS, "1")]
    published = FeedEvent.objects.get(kind="verdict").data
    assert (published["transactions"], published["other_sources"]) == ([], {SIGN_INS: ["1"]})


@pytest.mark.slow
def test_the_api_finds_an_id_in_the_source_named_or_else_in_the_first(takeover, desk):
    api = ApiClient(desk.ana)
    score(ORDERS, "2", probability=0.1)
    score(TRANSFERS, "1", probability=0.2)
    assert api.get("explanations", {"transaction": "1"}).json()["results"] == []
    (found,) = api.get("explanations", {"transaction": "1", "source": TRANSFERS}).json()["results"]
    assert (found["score"], found["source"]) == (0.2, TRANSFERS)
    assert api.post("alerts", {"transaction": "2", "reason": "A complaint"}).status_code == 201
    assert api.post("alerts", {"transaction": "3", "transaction_source": SIGN_INS, "reason": "A call"}).json()["events"]
    outside = {"source": "screening", "type": "hit", "transaction": "1"}
    for extra in ({"transaction_source": TRANSFERS}, {}):
        assert api.post("alerts", outside | extra).status_code == 201
    held = set(AlertItem.objects.values_list("transaction__source__name", "transaction__external_id"))
    assert held == {(ORDERS, "2"), (SIGN_INS, "3"), (TRANSFERS, "1"), (ORDERS, "1")}
    refused = api.post("alerts", outside | {"transaction_source": "logins"})
    assert (refused.status_code, "logins" in refused.json()["detail"]) == (400, True)


def test_a_row_of_another_source_is_no_correction_of_its_namesake(takeover, desk):
    score(ORDERS, "3")
    update_stored_rings()
    takeover.decide(alert_of(ORDERS, "3"), "inconclusive")
    with locked_log() as log:
        amend(log, [(row(ORDERS, "3").seq, {"voided": True})], TAKEN_BACK)
    twin = files.transfer("3", at(0, 190), "cal", "", "300")
    store_transfers(desk.folder, twin)
    update_stored_rings()
    assert not AlertItem.objects.filter(transaction=row(TRANSFERS, "3")).exists()


def test_the_queue_waits_for_the_scores_of_each_source_that_has_a_model(takeover):
    takeover.anns_alert()
    TrainedModel.objects.update(is_live=True)
    for source, id in [(ORDERS, "3"), (TRANSFERS, "1")]:
        ScoringCursor.objects.update_or_create({"scored_to": row(source, id).seq}, source=row(source, id).source)
    assert pipeline_status().stage == "Scoring transactions"
    ScoringCursor.objects.filter(source__name=TRANSFERS).update(scored_to=row(TRANSFERS, "t2").seq)
    assert pipeline_status().stage == ""


def test_amounts_of_a_source_that_names_no_currency_are_in_the_base_currency(desk):
    store_orders(desk.folder, files.order("1", at(0), "ann", "100"))
    files.store_transfers(desk.folder, files.transfer("1", at(0, 5), "ann", "mo", "40"))
    rows = load_rows([row(ORDERS, "1").seq, row(TRANSFERS, "1").seq])
    assert total(to_activity_rows(rows, installation_schema())) == "USD 140.00"


def test_sign_ins_that_come_after_their_orders_tie_them_into_a_ring_and_the_queue_says_so(desk):
    users = ["ann", "ben", "cal"]
    store_orders(desk.folder, *(files.order(user, at(0, 10 * n + 5), user) for n, user in enumerate(users)))
    score(ORDERS, *users, probability=0.9)
    update_stored_rings()
    assert alert_of(ORDERS, "ann").ring_id is None
    files.store_sign_ins(
        desk.folder, *(files.sign_in(user, at(0, 10 * n), user, "rig") for n, user in enumerate(users))
    )
    update_stored_rings()
    (alert,) = {alert_of(ORDERS, user) for user in users}
    assert alert.ring_id and "3 users share one device" in alert.summary
