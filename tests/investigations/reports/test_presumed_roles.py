"""Victims are not subjects by default, whatever the alert is on."""

import pytest

from investigations.cases.actions import open_case
from investigations.reports import workflow
from investigations.reports.conflicts import CaseChanges
from investigations.reports.contents import Contents
from tests.desk import entity_of

ACCOUNTS = """
user = { type = "account", role = "payer" }
shop = { type = "account", role = "payee" }
device = { type = "device" }
"""
CARDS = """
user = { type = "card", role = "payer" }
shop = { type = "shop", role = "payee" }
"""


def with_a_past(desk, *users):
    for user in users:
        for day in range(3):
            desk.pay(user, 0.01, device=f"phone of {user}", day=day)


def parties(desk, id, reason="Checked", **choices):
    """The names of the subjects and of the victims."""
    desk.run()
    case = open_case(desk.ana, desk.alert_of(id))
    desk.decide(id, "fraud", reason, **choices)
    report = workflow.start_report(desk.ana, case)
    sheet = Contents(report).sheet
    assert not CaseChanges(report).is_outdated
    assert {each.entity for each in Contents(report).details.subjects} == {each.party.id for each in sheet.subjects}
    return {each.party.name for each in sheet.subjects}, {each.party.name for each in sheet.victims}


@pytest.mark.parametrize(
    ("past", "device", "verdict", "expected"),
    [
        (True, "thief", {}, (set(), {"ann"})),
        (True, "phone of ann", {}, (set(), set())),
        (True, "phone of ann", {"typology": "scam"}, (set(), {"ann"})),
        (True, "thief", {"typology": "identity_fraud"}, ({"ann"}, set())),
        (False, "thief", {}, ({"ann"}, set())),
        (False, "thief", {"typology": "account_takeover"}, (set(), {"ann"})),
        (False, "thief", {"reason": "The account was taken over"}, (set(), {"ann"})),
    ],
)
def test_a_single_payer(desk, past, device, verdict, expected):
    with_a_past(desk, *["ann"] * past)
    assert parties(desk, desk.pay("ann", device=device, day=30), **verdict) == expected


def test_a_role_that_the_analyst_chose_holds(desk):
    with_a_past(desk, "ann")
    id = desk.pay("ann", device="new", day=30)
    desk.store()
    assert parties(desk, id, roles={entity_of("ann"): "mule"}) == ({"ann"}, set())


def test_a_cards_holder_is_no_subject_even_on_its_first_use(desk):
    desk.entities = CARDS
    assert parties(desk, desk.pay("tok_1")) == (set(), set())


def test_a_taken_over_account_that_pays_many_is_no_organiser(desk):
    desk.entities = ACCOUNTS
    with_a_past(desk, "ann")
    ids = [desk.pay("ann", device="thief", shop=f"mule{number}", day=30) for number in range(5)]
    subjects, victims = parties(desk, ids[0])
    assert desk.alert_of(ids[0]).pattern == "fan-out"
    assert (subjects, victims) == ({f"mule{number}" for number in range(5)}, {"ann"})


def test_a_customer_who_paid_a_funnel_twice_is_no_mule(desk):
    desk.entities = ACCOUNTS
    with_a_past(desk, "ann", "ben", "cy")
    ids = [desk.pay(user, device=f"phone of {user}", shop="mule", day=30) for user in ("ann", "ann", "ben", "cy")]
    assert parties(desk, ids[0]) == ({"mule"}, {"ben", "cy"})


def test_a_customers_account_among_a_farms_is_a_victim(desk):
    with_a_past(desk, "ann")
    ids = [*desk.ring("farm", 4, day=30), desk.pay("ann", device="farm", day=30)]
    assert parties(desk, ids[0]) == ({f"farm{number}" for number in range(4)}, {"ann"})
