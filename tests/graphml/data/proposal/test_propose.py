import random
from datetime import date, timedelta

import polars as pl
import pytest

from graphml.data.mapping import load_mapping, parse_mapping
from graphml.data.proposal.propose import propose_mapping
from graphml.data.proposal.toml_writer import mapping_toml, proposal_toml
from graphml.data.simulator import SMALL, simulate
from graphml.errors import InputError
from tests.graphml.data.samples import csv_text, read_file
from tests.needs import REPOSITORY


def propose(path):
    """The proposal's text, after checking that it reads every row."""
    toml = proposal_toml(propose_mapping(path))
    assert read_file(path, toml).rejected.is_empty()
    return toml


def test_the_proposal_for_simulated_data_is_the_simulators_own_mapping(tmp_path):
    simulation = simulate(**SMALL)
    proposed, own = parse_mapping(propose(simulation.write(tmp_path)[0])), parse_mapping(simulation.mapping)
    for key in ("id", "time", "amount", "label", "label_time", "entities", "outcomes"):
        assert getattr(proposed, key) == getattr(own, key)


def test_personal_columns_and_those_that_give_the_label_away_are_left_out_with_reasons(tmp_path):
    chance = random.Random(1)
    fraud = [row % 10 == 0 for row in range(400)]
    columns = {
        "Order No": [f"A{row}" for row in range(400)],
        "Created": [f"{13 + row % 15}.03.2025 10:00" for row in range(400)],
        "Total (€)": [f"{chance.randrange(100)},50" for _ in fraud],
        "CustomerID": [chance.randrange(50) for _ in fraud],
        "Is Fraud?": ["yes" if bad else "no" for bad in fraud],
        "Sex": [chance.choice("FM") for _ in fraud],
        "customer_age": [chance.randrange(18, 80) for _ in fraud],
        "account_age_days": [chance.randrange(900) for _ in fraud],
        'Size "EU"': [chance.choice("SML") for _ in fraud],
        "queue": ["red" if bad else chance.choice(["blue", "green"]) for bad in fraud],
        "loss": [chance.randrange(1, 9999) if bad else 0 for bad in fraud],
        "ticket": [chance.randrange(9999) if bad else "" for bad in fraud],
        "chargeback_code": [chance.choice("AB") for _ in fraud],
    }
    (path := tmp_path / "orders.csv").write_text("Orders\n\n" + csv_text(columns, ";"), encoding="utf-8")
    toml = propose(path)
    mapping = parse_mapping(toml)
    assert (mapping.id, mapping.amount.column, mapping.label) == ("Order No", "Total (€)", "Is Fraud?")
    assert mapping.features == ("account_age_days", 'Size "EU"')
    assert mapping.entities["CustomerID"].role == "payer"
    reasons = dict(line[5:].split("': ") for line in toml.splitlines() if line.startswith("#   '"))
    assert {name for name, why in reasons.items() if "sex, age" in why} == {"Sex", "customer_age"}
    assert {name for name, why in reasons.items() if "label away" in why} == {
        "queue",
        "loss",
        "ticket",
        "chargeback_code",
    }


def test_transfers_between_banks_with_counted_time(tmp_path):
    frame = pl.DataFrame(
        {
            "timestamp": [1741946400000 + row for row in range(4)],
            "From Bank": [1, 2, 1, 2],
            "From Account": ["a", "b", "c", "a"],
            "To Bank": [2, 1, 1, 2],
            "To Account": ["b", "a", "a", "c"],
            "amount": [1.5, 2.0, 3.0, 4.0],
            "currency": ["EUR"] * 4,
            "result": ["approved", "declined"] * 2,
            "tags": [["x"]] * 4,
        }
    )
    frame.write_parquet(path := tmp_path / "transfers.parquet")
    mapping = parse_mapping(propose(path))
    assert (mapping.time.unit, mapping.base_currency, mapping.completed.column) == ("ms", "EUR", "result")
    assert [(entity.type, entity.role, entity.columns) for entity in mapping.entities.values()] == [
        ("account", "payer", ("From Bank", "From Account")),
        ("account", "payee", ("To Bank", "To Account")),
    ]


@pytest.mark.parametrize("text", ["name,colour\nAnn,red\n", "at,amount\n"])
def test_a_file_with_no_times_says_how_to_go_on(tmp_path, text):
    (path := tmp_path / "other.csv").write_text(text)
    with pytest.raises(InputError, match="found no column for the time"):
        propose_mapping(path)


def sign_ins(path, **more):
    rows = range(60)
    columns = {
        "event_id": [f"e{at}" for at in rows],
        "at": [f"2025-03-01T10:{at:02}:00Z" for at in rows],
        "user": [f"u{at % 20}" for at in rows],
        "device": [f"d{at % 15}" for at in rows],
        "kind": [("sign_in", "failed_sign_in", "password_reset")[at % 3] for at in rows],
    }
    pl.DataFrame(columns | {name: list(map(cell, rows)) for name, cell in more.items()}).write_csv(path)
    return path


def test_a_file_with_nothing_like_money_is_proposed_as_events(tmp_path):
    mapping = parse_mapping(propose(sign_ins(tmp_path / "Sign-ins 2025-03.csv", mfa=lambda at: at % 2)))
    assert (mapping.source, mapping.moves_money, mapping.kind_column) == ("sign-ins", False, "kind")
    assert mapping.legitimate_after is None
    assert {name: entity.role for name, entity in mapping.entities.items()} == {"user": "payer", "device": "identifier"}


@pytest.mark.parametrize(("name", "cell"), [("xq", lambda at: 10 + at * 7 % 31), ("price", lambda at: "on request")])
def test_a_column_that_may_be_an_amount_is_asked_about(tmp_path, name, cell):
    proposal = propose_mapping(sign_ins(tmp_path / "rows.csv", **{name: cell}))
    with pytest.raises(InputError, match="`amount` is an open question"):
        parse_mapping(proposal_toml(proposal))
    (question,) = proposal.questions
    assert [choice.keys["amount"] for choice in question.choices] == [{"column": name}, None]


def test_two_columns_called_account_take_their_sides_from_their_banks(tmp_path):
    rows = "".join(f"2025-03-01 10:00,0{n % 3},A{n % 30},0{n % 4},A{n % 23},{n}.50\n" for n in range(100))
    (tmp_path / "transfers.csv").write_text("Timestamp,From Bank,Account,To Bank,Account,Amount\n" + rows)
    entities = parse_mapping(propose(tmp_path / "transfers.csv")).entities.values()
    assert [(entity.role, entity.columns) for entity in entities] == [
        ("payer", ("From Bank", "Account#1")),
        ("payee", ("To Bank", "Account#2")),
    ]


def test_side_tables_are_joined_by_the_key_they_share_and_give_ages_identifiers_and_subjects(tmp_path):
    orders = {
        "at": ["2025-03-11"] * 3,
        "amount": [5.5, 6, 7],
        "items": [1, 2, 2],
        "user_id": [2, 1, 2],
        "shop": [*"aab"],
    }
    users = {"id": [1, 2], "name": ["Ann", "Bo"], "sex": [*"fm"], "signup_date": ["2025-03-01", "2025-03-10"]}
    shops = {"code": [*"ab"], "name": ["A Ltd", "B Ltd"], "phone": ["+14155550123", "+14155550124"]}
    for name, columns in {"orders": orders, "users-2025-03": users, "shops": shops}.items():
        (tmp_path / f"{name}.csv").write_text(csv_text(columns))
    sides = [tmp_path / "users-2025-03.csv", tmp_path / "shops.csv"]
    toml = proposal_toml(propose_mapping(tmp_path / "orders.csv", sides=sides))
    mapping, rows = parse_mapping(toml), read_file(tmp_path / "orders.csv", toml).rows
    assert (mapping.tables["users"].on, mapping.tables["shops"].prefix) == (("user_id",), "shops_")
    assert rows["feature:days_since_signup_date"].to_list() == ["1", "10", "1"]
    assert rows["detail:shop:name"].to_list() == ["A Ltd", "A Ltd", "B Ltd"]
    assert (mapping.entities["shops_phone"].of, "sex" in mapping.features) == ("payee", False)
    assert mapping.legitimate_after == "60d"  # or chargebacks alone would leave nothing to tell fraud from


@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("mappings/*.toml")), ids=lambda path: path.stem)
def test_a_mapping_that_is_written_out_reads_back_the_same(path):
    assert parse_mapping(mapping_toml(mapping := load_mapping(path))) == mapping


def test_a_payment_providers_short_names_are_understood_and_its_chargeback_flag_is_no_feature(tmp_path):
    rows = range(200)
    columns = {
        "Booked": [f"2025-03-{1 + row % 28:02} 10:00" for row in rows],
        "Amount": [f"{row}.50" for row in rows],
        "Client Name": [f"Ann {row % 50}" for row in rows],
        "Client No": [f"K{row % 60}" for row in rows],
        "Browser FP": [f"f{row % 70:x}" for row in rows],
        "Remote Addr": [f"10.0.{row % 80}.7" for row in rows],
        "App Version": [f"1.2.3.{row % 4}" for row in rows],
        "Auth Result": ["OK" if row % 7 else "REFUSED" for row in rows],
        "CB Co-badged": ["YN"[row % 3 > 0] for row in rows],
        "CB Flag": ["N" if row % 10 else "Y" for row in rows],
        "CB Received": ["" if row % 10 else "2025-04-20" for row in rows],
    }
    (path := tmp_path / "orders.csv").write_text(csv_text(columns))
    mapping = parse_mapping(propose(path))
    assert (mapping.label, mapping.label_time.column, mapping.completed.values[-1]) == ("CB Flag", "CB Received", "ok")
    assert mapping.features == ("App Version", "CB Co-badged")
    types = {name: entity.type for name, entity in mapping.entities.items()}
    assert types == {"Client No": "client", "Browser FP": "device", "Remote Addr": "ip"}


def orders(path, days, delay=None):
    """Ten rows a day, newest first. With a `delay` for each day, one is fraud, if that was reported by the end."""
    start, ages = date(2025, 1, 1), [day for day in reversed(range(days + 1)) for _ in range(10)]
    columns = {"Date": [start + timedelta(day) for day in ages], "Amount": [f"{row}.50" for row in range(len(ages))]}
    if delay:
        known = [day + delay(day) if row % 10 == 0 and day + delay(day) <= days else 0 for row, day in enumerate(ages)]
        columns["Fraud"] = [int(day > 0) for day in known]
        columns["Reported"] = [start + timedelta(day) if day else "" for day in known]
    path.write_text(csv_text(columns))
    return path


@pytest.mark.parametrize(
    ("days", "delay", "wait"),
    [
        (20, None, "60d"),
        (60, None, "30d"),
        (90, None, "30d"),
        (120, None, "40d"),
        (400, None, "60d"),
        (90, lambda day: 1 + day % 10, "9d"),
        (400, lambda day: 100, "100d"),
        (90, lambda day: 85, "30d"),
    ],
)
def test_the_wait_until_a_row_is_legitimate_suits_the_whole_files_span_and_delays(tmp_path, days, delay, wait):
    assert parse_mapping(propose(orders(tmp_path / "orders.csv", days, delay))).legitimate_after == wait


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize(("otherwise", "wait"), [("", "60d"), ("0", None)])
def test_a_wait_is_proposed_where_only_fraud_is_labelled(tmp_path, dated, otherwise, wait):
    days = [date(2025, 1, 1) + timedelta(row // 10) for row in range(200)]
    columns = {"Date": days, "Amount": [f"{row}.50" for row in range(200)]}
    columns["is_fraud"] = [otherwise if row % 10 else "1" for row in range(200)]
    if dated:
        columns["label_at"] = [flag and day + timedelta(5) for day, flag in zip(days, columns["is_fraud"], strict=True)]
    (tmp_path / "orders.csv").write_text(csv_text(columns))
    assert parse_mapping(propose(tmp_path / "orders.csv")).legitimate_after == wait


@pytest.mark.parametrize(
    ("heading", "amount", "currency"),
    [
        ("Total", "£5.50", "GBP"),
        ("Total", "CHF 5.50", "CHF"),
        ("Total (€)", "5.50", "EUR"),
        ("amount_USD", "5.50", "USD"),
        ("Total", "$5.50", None),
        ("Total", "5.50", None),
    ],
)
def test_what_a_first_file_shows_is_kept_for_later_ones(tmp_path, heading, amount, currency):
    columns = {"Date": ["01/08/2026", "24/08/2026"], heading: [amount] * 2, "Card Fingerprint": ["fp_a", "fp_b"]}
    (path := tmp_path / "orders.csv").write_text(csv_text(columns))
    mapping = parse_mapping(propose(path))
    assert (mapping.date_order, mapping.base_currency) == ("day-first", currency)
    assert mapping.entities["Card Fingerprint"].type == "card"
