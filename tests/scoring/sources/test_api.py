"""Sending and reading the events of any source."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from scoring.decisions.lists import add_to_list
from scoring.decisions.policy import NO_MODEL
from scoring.models import Entity, Fact, Transaction
from tests.scoring.serving.shop import Shop
from tests.scoring.several_sources import order, sign_in, store_all, store_orders, stored_row, transfer

LATER = "2025-03-02T09:00:00"


@pytest.fixture
def shop(api, tmp_path):
    shop = Shop(api)
    shop.sources = store_all(tmp_path)
    return shop


def send(shop, source, rows, status=200):
    return shop.send(rows, status, f"sources/{source}/events")


def test_sources_are_listed(shop):
    listed = shop.till.get("sources").json()["results"]
    assert [(each["name"], each["is_first"], each["moves_money"], each["model"]) for each in listed] == [
        ("transactions", True, True, None),
        ("sign-ins", False, False, None),
        ("transfers", False, True, None),
    ]
    assert (listed[2]["entities"], listed[2]["newest_time"]) == (
        {"sender": "user", "receiver": "user"},
        "2025-03-01T11:30:00Z",
    )


def test_an_event_needs_no_model_and_a_payment_does(shop):
    answer = {"id": "n", "score": None, "decision": "allow", "reasons": [], "model": None, "degraded": False}
    assert send(shop, "sign-ins", sign_in("n", LATER)) == send(shop, "sign-ins", sign_in("n", LATER)) == answer
    unscored = answer | {"reasons": [NO_MODEL], "degraded": True}
    assert send(shop, "transfers", transfer("n", LATER)) == send(shop, "transactions", order("n", LATER)) == unscored
    assert sorted(Transaction.objects.filter(external_id="n").values_list("source", flat=True)) == [1, 2, 3]


def test_a_list_decides_an_event(shop):
    add_to_list(None, [Entity.objects.get(value="d1").pk], "block", "A farm.")
    answers = send(shop, "sign-ins", [sign_in("a", LATER, device="d1"), sign_in("b", LATER, device="d4")])
    assert [each["decision"] for each in answers] == ["block", "allow"]


def test_an_event_is_read_amended_and_labelled_under_its_own_source(shop):
    send(shop, "sign-ins", sign_in("1", "2025-03-01T09:00:00", "u2", "d7"))
    send(shop, "sign-ins", sign_in("1", LATER, "u2"), 409)
    assert shop.send({"id": "1", "fraud": True}, 200, "sources/sign-ins/labels")["stored"] == 1
    assert Fact.objects.get().transaction == stored_row(shop.sources.sign_ins, "1")
    shop.send({"id": "o2", "fraud": True}, 400, "sources/sign-ins/labels")

    event = shop.till.get("sources/sign-ins/events/1").json()
    assert event["entities"] == {"user": "u2", "device": "d7", "ip": "192.0.2.7"}
    assert [event[name] for name in ("source", "amount", "degraded", "label")] == ["sign-ins", None, False, "fraud"]
    assert [shop.look_up("1")[name] for name in ("source", "amount", "label")] == ["transactions", "10", None]
    assert shop.till.get("transactions/s2").status_code == 404


def test_an_entity_of_any_source_can_be_labelled(shop):
    assert shop.label({"type": "device", "value": "d1", "fraud": True})["stored"] == 1
    assert Fact.objects.get().entity == Entity.objects.get(value="d1")
    assert "card, device, ip, user" in shop.label({"type": "phone", "value": "1", "fraud": True}, 400)["detail"]


def test_an_unknown_source_is_not_found(shop):
    for response in (
        shop.admin.post("sources/logins/events", sign_in("n", LATER)),
        shop.admin.post("sources/logins/events", []),
        shop.admin.post("sources/logins/labels", []),
        shop.admin.post("transactions?source=logins", order("n", LATER)),
        *(shop.admin.get(f"{route}?source=logins") for route in ("models", "thresholds", "models/schedule")),
    ):
        assert response.status_code == 404
        assert "The sources are: transactions, sign-ins, transfers." in response.text
    assert shop.admin.post("sources/a%00/events", order("n", LATER)).status_code == 404


def test_thresholds_and_schedules_are_by_source(shop):
    for route, body in {"thresholds": {"block_from": 0.9}, "models/schedule": {"every_days": 7, "hour": 2}}.items():
        assert shop.admin.put(f"{route}?source=transfers", body).status_code == 200
        assert shop.admin.get(route).status_code == 404
        assert shop.admin.get(f"{route}?source=transfers").json().items() >= body.items()
    assert shop.admin.post("models/training?source=transfers", {"name": "trees"}).status_code == 202
    assert shop.admin.get("models/training").status_code == 404
    assert shop.admin.post("models/training/cancel", {}).status_code == 400
    assert shop.admin.post("models/training/cancel?source=transfers", {}).json()["state"] == "cancelled"


def test_further_sources_cost_a_payment_no_query(api, tmp_path):
    def queries(id):
        shop.send(order(f"before {id}", LATER))
        with CaptureQueriesContext(connection) as captured:
            shop.send(order(id, LATER))
        return len(captured)

    store_orders(tmp_path)
    shop = Shop(api)
    alone = queries("alone")
    store_all(tmp_path)
    assert queries("beside others") == alone
