"""Parties, ties and features that a column's name alone would get wrong."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from graphml.data.proposal.propose import propose_mapping
from graphml.data.proposal.toml_writer import proposal_toml
from tests.graphml.data.proposal.test_entities import KINDS, people, token
from tests.graphml.data.samples import csv_text, read_file

ROWS = 240
USUAL = {
    "created": lambda row, who: datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=row),
    "amount": lambda row, who: f"{row * 37 % 90 + 1}.50",
}
CUSTOMER = {"customer_id": "key"}


@pytest.fixture
def propose(tmp_path):
    def propose(layout):
        cells = {
            name: [KINDS.get(kind, kind)(*each) for each in enumerate(people(ROWS))]
            for name, kind in (USUAL | layout).items()
            if kind
        }
        (path := tmp_path / "payments.csv").write_text(csv_text(cells))
        proposal = propose_mapping(path)
        return proposal.keys, read_file(path, proposal_toml(proposal)).rows

    return propose


def ties(keys):
    return {name: f"{each['type']} {each.get('role', '')}".strip() for name, each in keys["entities"].items()}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("source_id", "new token"),
        ("Source name", "name"),
        ("customer_timezone", lambda row, who: f"Zone/{'ABC'[who % 3]}"),
        ("customer_cohort", lambda row, who: f"wave-{who % 12}"),
        ("billing_address.given_name", lambda row, who: KINDS["name"](row, who).split()[0]),
        ("accountNumber", lambda row, who: "XXXX" + KINDS["four"](row, who)),
        ("Kundenreferenz", lambda row, who: "NOTPROVIDED" if row % 3 else f"R{row}"),
        ("Counterparty name", lambda row, who: f"Ann {chr(65 + who % 26)}{chr(97 + who // 26)}"),
    ],
)
def test_the_customer_pays_and_a_column_that_means_no_tie_makes_none(propose, name, kind):
    assert ties(propose({name: kind} | CUSTOMER)[0]) == {"customer_id": "customer payer"}


def test_a_card_acceptor_is_the_merchant_and_a_sources_fingerprint_the_card(propose):
    keys, _ = propose({"customers.id": "key", "Card Acceptor ID": "shop", "source.fingerprint": "token"})
    assert list(ties(keys).values()) == ["customer payer", "merchant payee", "card"]


def test_a_code_that_comes_back_with_its_payer_ties_and_is_no_feature(propose):
    keys, _ = propose(CUSTOMER | {"mandate": "token", "coupon": lambda row, who: token(row % 20)})
    assert (ties(keys)["mandate"], keys["features"]) == ("token", ["coupon"])


def test_one_who_gives_only_a_phone_is_a_payer(propose):
    _, rows = propose({"email": lambda row, who: f"P{who}@example.com" if who % 4 else "", "phone": "phone"})
    assert rows["entity:email"].n_unique() == len(set(people(ROWS)))


@pytest.mark.parametrize("other", ["Beneficiario/Ordenante", "Description"])
@pytest.mark.parametrize("account", ["own account", None])
def test_a_statement_that_names_the_other_party_in_words_has_both_ends(propose, other, account):
    sides = {"Debit": lambda row, who: "" if row % 3 else "5.50", "Credit": lambda row, who: "7.50" if row % 3 else ""}
    keys, rows = propose({"amount": None, "Account": account, other: "name"} | sides)
    assert sorted(ties(keys).values()) == ["account payee", "account payer"]
    assert rows[f"entity:{other}"][0] == KINDS["name"](0, people(ROWS)[0]) != rows[f"entity:{other}"][1]


def test_ends_that_are_already_in_order_are_not_swapped_on_a_credit(propose):
    layout = {
        "Direction": lambda row, who: "IN" if row % 3 else "OUT",
        "Source name": lambda row, who: KINDS["name"](row, who) if row % 3 else "Acme",
        "Target name": lambda row, who: "Acme" if row % 3 else KINDS["name"](row, who),
    }
    keys, rows = propose(layout)
    assert ties(keys) == {"Source name": "account payer", "Target name": "account payee"}
    assert rows["entity:Target name"][1] == "Acme"


def test_results_later_states_names_and_counters_are_no_features(propose):
    frauds = {who for row, who in enumerate(people(ROWS)) if row % 20 == 0}
    layout = {
        "status": lambda row, who: "failed" if row % 5 == 1 else "paid",
        "is_fraud": lambda row, who: int(row % 20 == 0),
        "remaining": lambda row, who: "" if row % 5 == 1 else row % 3,
        "standing": lambda row, who: "shut" if who in frauds else "fine",
        "Volgnr": lambda row, who: 900 + row,
        "RRN": lambda row, who: 100_000_000 + row * 7_654_321 % 99_999_989,
        "Bill-to Name": "name",
        "customers.given_name": lambda row, who: KINDS["name"](row, who).split()[0],
        "plan": lambda row, who: ["basic", "plus"][who % 2],
        "points": lambda row, who: row * 7919 % 5000,
    }
    assert propose(CUSTOMER | layout)[0]["features"] == ["plan", "points"]


def test_what_is_inside_a_list_is_not_proposed(tmp_path):
    rows = [{"created": f"2025-01-{day:02}", "total": 5.5, "items": [{"amount": day / 4}]} for day in range(1, 20)]
    (path := tmp_path / "orders.jsonl").write_text("\n".join(map(json.dumps, rows)))
    keys = propose_mapping(path).keys
    assert (keys["amount"]["column"], keys["features"]) == ("total", [])


def test_squares_payments_have_the_id_that_its_disputes_name(propose):
    layout = {"created": None, "amount": None, "Date": lambda *_: "2025-01-05", "Time": lambda *_: "10:00:00"}
    layout |= {"Time Zone": lambda *_: "UTC", "Total Collected": USUAL["amount"]}
    layout |= {"Transaction ID": lambda row, who: f"t{row}", "Payment ID": lambda row, who: f"p{row}" if row else ""}
    assert propose(layout)[1]["id"].head(2).to_list() == ["t0", "p1"]
