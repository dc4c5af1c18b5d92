import random

import polars as pl
import pytest

from graphml.data.mapping import checked_mapping, parse_mapping
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.entities import propose_entities
from graphml.data.proposal.propose import propose_mapping
from graphml.data.proposal.toml_writer import proposal_toml
from tests.graphml.data.samples import csv_text, iban, read_file

FIRST_NAMES, LAST_NAMES = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus"], ["Ash", "Birch", "Cole", "Dunn", "Eze", "Fox"]


def token(*seed):
    return "".join(random.Random(str(seed)).choices("abcdefghijkLMNOPQRSTUVWXYZ0123456789", k=14))


# What a column holds, from the number of the payment and of the person who makes it.
KINDS = {
    "key": lambda row, who: f"K{who}",
    "token": lambda row, who: token(who),
    "new token": lambda row, who: "pm_" + token("new", row),
    "order": lambda row, who: f"order-{row - (row % 15 == 1)}",  # with some second tries
    "name": lambda row, who: f"{FIRST_NAMES[who % 7]} {LAST_NAMES[who % 6]}",
    "email": lambda row, who: f"p{who}@example.com",
    "own email": lambda row, who: "shop@example.org" if row % 40 != 7 else f"p{who}@example.com",
    "own account": lambda row, who: "OurShop",
    "shop": lambda row, who: f"S{row * 7 % 13}",
    "month": lambda row, who: who % 12 + 1,
    "year": lambda row, who: 2027 + who % 5,
    "expiry": lambda row, who: f"{who % 12 + 1:02}/{27 + who % 5}",
    "four": lambda row, who: f"{who * 7919 % 10_000:04}",
    "stars": lambda row, who: f"**** **** **** {who * 7919 % 10_000:04}",
    "six and four": lambda row, who: f"4{who % 50:05}******{who * 7919 % 10_000:04}",
    "iban": lambda row, who: iban("DE", f"{37040044_0000000000 + who}"),
    "other iban": lambda row, who: iban("AT", f"{4111_1111_0000_0000 + row * 7 % 53}"),
    "ip": lambda row, who: f"10.0.{who % 250}.{who // 250}",
    "ipv6": lambda row, who: f"2001:db8::{who:x}",
    "phone": lambda row, who: f"+49 151 2345{who:04}",
    "street": lambda row, who: f"{who} Mill Road",
    "zip": lambda row, who: 10_000 + who,
    "platform": lambda row, who: ["mobile", "desktop", "tablet"][who % 3],
}


def people(rows, seed=0):
    chance = random.Random(seed)
    return [chance.randrange(max(rows // 4, 60)) for _ in range(rows)]


def table(layout, rows=400, seed=0):
    payers = people(rows, seed)
    return {name: [KINDS[kind](*each) for each in enumerate(payers)] for name, kind in layout.items()}


def propose(cells, uses=None):
    """Each entity as "type role", and the reasons for the columns that were left out."""
    columns = [
        ColumnProfile(name, pl.Series([None if cell is None else str(cell) for cell in values], dtype=pl.String))
        for name, values in cells.items()
    ]
    for column in columns:
        column.use = (uses or {}).get(column.name)
    entities = propose_entities(columns)
    found = {name: f"{each['type']} {each.get('role', '')}".strip() for name, each in entities.items()}
    return found, {column.name: column.why_not for column in columns if column.why_not}


@pytest.mark.parametrize("rows", [30, 400, 3000])
@pytest.mark.parametrize("seed", range(3))
def test_only_the_fingerprint_is_the_card(rows, seed):
    layout = {"Card ID": "new token", "Card Name": "name", "Card Exp Month": "month", "Card Exp Year": "year"}
    layout |= {"Card Last4": "four", "Card": "stars", "Card Fingerprint": "token", "Customer ID": "key"}
    found, reasons = propose(table(layout, rows, seed))
    assert found == {"Card Fingerprint": "card", "Customer ID": "customer payer"}
    assert reasons.keys() == layout.keys() - found.keys()


@pytest.mark.parametrize(
    ("name", "kind", "reason"),
    [
        ("Card", "four", "last digits"),
        ("Card Number", "stars", "last digits"),
        ("Carte", "expiry", "expiry"),
        ("Card", "name", "words"),
        ("Karteninhaber", "name", "namesakes"),
        ("Titular de la tarjeta", "name", "namesakes"),
        ("Kaart laatste 4 cijfers", "four", "last digits"),
        ("Scadenza carta", "month", "expiry"),
        ("Card Token", "new token", "new for"),
        ("Device ID", "new token", "new for"),
        ("Merchant Reference", "order", "new for"),
        ("Händlerreferenz", "order", "new for"),
        ("Customer Order No", "order", "new for"),
        ("Merchant Account", "own account", "every row"),
        ("Contact", "own email", "every row"),
        ("Billing Name", "name", "namesakes"),
        ("Card CVV", "four", "security code"),
        ("Sales Rep", "email", "staff"),
        ("Reviewer", "email", "after the payment"),
    ],
)
def test_a_column_that_ties_strangers_or_nobody_is_left_out_with_its_reason(name, kind, reason):
    found, reasons = propose(table({name: kind, "User": "key"}))
    assert found == {"User": "user payer"}
    assert reason in reasons[name]


@pytest.mark.parametrize("rows", [30, 400])
@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ({"Name": "name", "From Email": "email", "To Email": "own email"}, {"From Email": "email payer"}),
        ({"Customer Name": "name", "Kontakt": "email"}, {"Kontakt": "email payer"}),
        ({"Customer Name": "name"}, {"Customer Name": "customer payer"}),
        ({"Merchant Reference": "order", "Shopper Reference": "token"}, {"Shopper Reference": "shopper payer"}),
        ({"Kundennummer": "key", "Händler": "shop"}, {"Kundennummer": "customer payer", "Händler": "merchant payee"}),
        ({"N° client": "key", "Courriel": "email"}, {"N° client": "client payer", "Courriel": "email"}),
        ({"Cuenta": "iban", "Contraparte": "other iban"}, {"Cuenta": "account payer", "Contraparte": "account payee"}),
        (
            {"Tegenrekening": "other iban", "Naam tegenpartij": "name", "Rekeningnummer": "iban"},
            {"Tegenrekening": "account payee", "Rekeningnummer": "account payer"},
        ),
        (
            {"Cuenta destino": "shop", "Cuenta origen": "key"},
            {"Cuenta destino": "account payee", "Cuenta origen": "account payer"},
        ),
        ({"Customer Rank": "month", "Card First 6": "zip", "CustomerID": "key"}, {"CustomerID": "customer payer"}),
        ({"A": "iban", "B": "other iban"}, {"A": "account payer", "B": "account payee"}),
        ({"Card": "iban", "User": "key"}, {"Card": "account", "User": "user payer"}),
        (
            {"甲": "email", "乙": "phone", "丙": "ip", "丁": "ipv6"},
            {"甲": "email payer", "乙": "phone", "丙": "ip", "丁": "ip"},
        ),
        ({"PAN": "six and four", "Terminal": "shop"}, {"PAN": "card payer", "Terminal": "terminal payee"}),
        ({"User": "key", "Device": "platform", "Traffic source": "shop"}, {"User": "user payer"}),
    ],
)
def test_parties_are_found_by_name_or_by_shape_in_small_files_too(layout, expected, rows):
    assert propose(table(layout, rows))[0] == expected


@pytest.mark.parametrize("rows", [3, 30, 400])
def test_a_customer_who_has_not_yet_returned_is_still_the_payer(rows):
    cells = {"Customer ID": [f"K{row}" for row in range(rows)], "Card": [token(row) for row in range(rows)]}
    assert propose(cells)[0] == {"Customer ID": "customer payer", "Card": "card"}


@pytest.mark.parametrize("with_id", ["on each line", "on the first line"])
def test_a_token_that_repeats_only_on_its_own_payments_lines_is_new_for_each(with_id):
    cells = table({"Card Token": "new token", "Merchant Reference": "order", "Shopper": "key"})
    cells = {name: [cell for cell in values for _ in range(3)] for name, values in cells.items()}
    cells["Id"] = [None if line % 3 and "first" in with_id else line // 3 for line in range(1200)]
    assert propose(cells, {"Id": "id"})[0] == {"Shopper": "shopper payer"}
    assert "Merchant Reference" not in propose({name: cells[name] for name in ("Merchant Reference", "Shopper")})[0]


def read_as_proposed(folder, cells):
    """The mapping and the rows of a file with these columns, and a time and an amount."""
    rows = range(len(next(iter(cells.values()))))
    more = {"Time": [f"2025-03-{1 + row % 28:02}T10:00:00Z" for row in rows], "Amount": [f"{row}.50" for row in rows]}
    (path := folder / "payments.csv").write_text(csv_text(more | cells), encoding="utf-8")
    toml = proposal_toml(propose_mapping(path))
    return parse_mapping(toml), read_file(path, toml).rows


@pytest.mark.parametrize("guest", ["", "guest", "0"])
@pytest.mark.parametrize("one_in", [2, 10])
def test_each_guest_is_a_payer_of_their_own(tmp_path, guest, one_in):
    cells = table({"Customer ID": "key", "Email": "email"})
    cells["Customer ID"] = [f"K{who}" if who % one_in else guest for who in people(400)]
    mapping, rows = read_as_proposed(tmp_path, cells)
    (payer,) = (name for name, entity in mapping.entities.items() if entity.role == "payer")
    assert (rows[f"entity:{payer}"].null_count(), rows[f"entity:{payer}"].n_unique()) == (0, len(set(people(400))))


def test_a_statements_own_account_is_a_party_only_if_money_goes_both_ways(tmp_path):
    cells = table({"Customer No": "key", "Account": "own account", "Counterparty": "other iban"})
    assert "Account" not in read_as_proposed(tmp_path, cells)[0].entities
    mapping = read_as_proposed(tmp_path, cells | {"Amount": ["-5.50", "7.25"] * 200})[0]
    parties = {name: (each.type, each.role) for name, each in mapping.entities.items() if each.role != "identifier"}
    assert parties == {"Account": ("account", "payer"), "Counterparty": ("account", "payee")}


def test_columns_that_are_filled_by_the_result_or_the_label_are_left_out():
    cells = table({"User": "key", "Card": "token", "Phone": "phone", "Contact": "email"})
    cells["Status"] = ["ok" if row % 9 else "failed" for row in range(400)]
    cells["Fraud"] = [int(row % 20 == 0) for row in range(400)]
    cells["Fee"] = [f"0.{row % 90 + 10}" if row % 9 else "0.00" for row in range(400)]
    cells["Contact"] = [cell if fraud else None for cell, fraud in zip(cells["Contact"], cells["Fraud"], strict=True)]
    cells["Phone"] = [cell if row % 7 else None for row, cell in enumerate(cells["Phone"])]
    found, reasons = propose(cells, {"Status": "completed", "Fraud": "label"})
    assert found == {"User": "user payer", "Card": "card", "Phone": "phone"}
    assert ("'Status'" in reasons["Fee"], "'Fraud'" in reasons["Contact"]) == (True, True)


def test_a_file_in_another_language_reads_with_its_proposal(tmp_path):
    layout = {"Kundennummer": "key", "Karteninhaber": "name", "IBAN": "iban", "Lieferadresse": "street"}
    cells = table(layout | {"Liefer-PLZ": "zip", "Shop E-Mail": "own email"})
    cells |= {"Datum": [f"{13 + row % 15}.03.2025 10:00" for row in range(400)], "Betrag": ["12,50", "7,25"] * 200}
    (path := tmp_path / "zahlungen.csv").write_text(csv_text(cells, ";"), encoding="utf-8")
    toml = proposal_toml(propose_mapping(path))
    types = {name: entity.type for name, entity in parse_mapping(toml).entities.items()}
    assert types == {"Kundennummer": "customer", "IBAN": "account", "Lieferadresse": "address"}
    assert parse_mapping(toml).features == ()
    who = people(400)[0]
    assert read_file(path, toml).rows["entity:Lieferadresse"][0] == f"{who} mill road {10_000 + who}"


@pytest.mark.parametrize("seed", range(15))
def test_any_names_over_any_values_give_entities_that_a_mapping_accepts(seed):
    chance = random.Random(seed)
    words = [
        "Customer",
        "Merchant",
        "From",
        "To",
        "Card",
        "Account",
        "Bank",
        "Email",
        "Phone",
        "Address",
        "Zip",
        "Name",
        "ID",
        "Reference",
        "Counterparty",
    ]
    names = [" ".join(chance.sample(words, chance.randint(1, 2))) for _ in range(10)]
    cells = table({name: chance.choice(list(KINDS)) for name in names}, chance.choice([1, 2, 30, 150]), seed)
    columns = [ColumnProfile(name, pl.Series(values).cast(pl.String)) for name, values in cells.items()]
    entities = propose_entities(columns)
    mapping = checked_mapping({"time": "time", "amount": "amount", "entities": entities})
    used = [column for link in mapping.entities for column in mapping.entity_columns(link)]
    assert sorted(used) == sorted(column.name for column in columns if column.use)
    assert not any(column.use and column.why_not for column in columns)
