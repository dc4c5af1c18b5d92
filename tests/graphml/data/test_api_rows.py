import csv
import json
import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.data.api_rows import ApiRows
from graphml.data.entities import (
    entity_kind,
    is_plain_key,
    is_usual_entity,
    read_entities,
    read_keys,
    read_usual_entity,
)
from graphml.data.fast_path import FastPathRows
from graphml.data.json_table import parse_json
from graphml.data.mapping import parse_mapping
from graphml.data.transaction_reader import read_transactions
from graphml.errors import InputError

KEY = b"k" * 32
TOP = """
id = "id"
time = "time"
timezone = "Europe/Berlin"
amount = "amount"
currency = { column = "ccy", base = "USD", rates = { EUR = 1.08 } }
completed = { column = "result", values = ["approved"] }
label = "fraud"
label_time = "label_at"
legitimate_after = "30d"
features = ["kind", "V*"]
"""
TABLES = """
[entities]
user = { type = "user", role = "payer" }
card = { type = "card" }
phone = { type = "phone" }
[outcomes]
status = { known_at = "status_at", bad = ["returned"] }
"""
USUAL = {"id": "a1", "time": "2025-03-04T10:00:00Z", "amount": 12.5, "ccy": "USD", "result": "approved", "user": "u1"}
TIMES = [
    *("2025-03-04T10:00:00Z", "2025-03-04 10:00:00.25", "2025-03-30T02:30:00", "2025-10-26 02:30:00", "2025-03-04"),
    *("2025-03-04T10:00:00-05:30", "2025-03-04T24:00:00", "2025-02-30", "4 March 2025", "25/03/2025", "03/04/2025"),
    *("2025-06-01T00:00:00+00:00", "2025-03-04T10:00:60", None, "", "N/A", 1700000000),
]
NUMBERS = [
    "608.0500000000001",
    0,
    -0.0,
    7,
    "7.50",
    12.345,
    "12.345",
    "1,234",
    "12,5",
    "007",
    1e-7,
    1e21,
    "-0.10",
    "$5",
    10**16,
    None,
    "x",
]
KEYS = ["u1", " u1 ", 123.0, "N/A", "0000000000", "4242424242424242", "+44 20 7946 0958", "9890841190", "", None, True]
CELLS = {
    **dict.fromkeys(["id", "user", "card", "phone"], KEYS),
    **dict.fromkeys(["time", "label_at", "status_at"], TIMES),
    **dict.fromkeys(["amount", "V1"], NUMBERS),
    "ccy": ["USD", "EUR", "eur", "GBP", None],
    "result": ["approved", "Approved ", "declined", None],
    "kind": ["home", " Home  x", "TRUE", False, "n/a", None, "", "4242424242424242", "1,234", "2025-03-04T10:00:00Z"],
    "fraud": [0, 1, "yes", False, None, "maybe"],
    "status": ["Returned", "delivered", None, "n/a"],
}
changes = st.sampled_from([(name, value) for name, values in CELLS.items() for value in values])
rows = st.lists(changes, max_size=4).map(lambda changed: USUAL | {"label_at": TIMES[4], "fraud": 0} | dict(changed))


def reader_for(top="", tables=""):
    return ApiRows(parse_mapping(TOP + top + TABLES + tables), ["kind", "v1"], KEY)


def read(reader, objects, **options):
    try:
        result = reader.read(parse_json(json.dumps(objects).encode()), **options)
    except InputError as error:
        return str(error)
    return result if isinstance(result, FastPathRows) else result.rows()


READERS = [
    reader_for(),
    reader_for('decimal = ","\ndate_order = "day-first"\nphone_country = "GB"'),
    ApiRows(
        parse_mapping(TOP.replace('"kind"', '"kind", "twice"') + TABLES + '[derived]\ntwice = "amount * 2"'),
        ["v1"],
        KEY,
    ),
]


@settings(max_examples=60)
@given(st.sampled_from(READERS), st.lists(rows, min_size=1, max_size=2))
def test_the_fast_path_reads_what_the_batch_path_reads(reader, objects):
    assert read(reader, objects) == read(reader, objects, fast_path=False)


@pytest.mark.parametrize("name", CELLS)
def test_the_fast_path_reads_each_spelling_as_the_batch_path_does(name):
    for value in CELLS[name]:
        objects = [USUAL | {"fraud": 1, "label_at": TIMES[4], "status": "returned", "status_at": TIMES[0], name: value}]
        assert read(READERS[0], objects) == read(READERS[0], objects, fast_path=False), value


PIECES = [
    *"019axXeE_.:@+-(),;'=<>/ ",
    *("00", "0000", "4242", "null", "None", "N/A", "xn--", "test", ".com", "1234567890", ".0", "+44 20", "7946 0958"),
    *("4242 4242 4242", "St.", "::ffff:", "10.0.0.1", "mailto:", "ext. 5", "é"),
]


@pytest.mark.parametrize("entity_type", ["user", "card", "phone", "email", "ip", "address"])
@pytest.mark.parametrize("country", [None, "GB"])
def test_a_usual_value_reads_in_python_as_it_does_in_a_file(entity_type, country):
    rng, kind = random.Random(0), entity_kind(entity_type)
    values = ["".join(rng.choices(PIECES, k=rng.randint(1, 6))) for _ in range(5000)]
    usual = [value for value in values if is_usual_entity(value, kind)]
    assert 1000 < len(usual) < len(values)
    expected = read_entities([pl.Series(usual)], entity_type, country, KEY).to_list()
    assert [read_usual_entity(value, kind, country, KEY) for value in usual] == expected
    keys = list(filter(is_plain_key, values))
    assert read_keys(pl.Series(keys)).to_list() == keys


def test_a_row_as_shops_send_it_needs_no_data_frame(monkeypatch):
    row = USUAL | {"user": "Ana Ruiz (7)", "card": "4242 4242 4242 4242", "phone": "+49 151 23456789"}
    expected = read(READERS[0], [row], fast_path=False)
    read(READERS[0], [USUAL])
    monkeypatch.setattr(pl, "Series", type("NoSeries", (), {}))
    assert read(READERS[0], [row]) == expected


GUESTS = """
id = "id"
time = "time"
amount = "amount"
completed = { column = "step", values = ["approved"], pending = ["held"], declined = ["declined"] }
[derived]
step = 'if_else(captured == "false", "held", result)'
who = 'coalesce(user, lower(col("E-mail")), card)'
[entities]
user = { type = "user", role = "payer", columns = ["who"] }
card = { type = "card" }
street = { type = "address", columns = ["street", "flat", "zip"] }
[subjects.user]
name = ["first", "last"]
phone = "phone"
"""
GUEST = USUAL | {"user": None, "E-mail": "Ann@Shop.example", "captured": True, "street": "1 Mill Rd.", "first": "Ann"}


@pytest.mark.slow
def test_derived_columns_addresses_and_details_read_as_the_batch_path_reads_them():
    reader, rng = ApiRows(parse_mapping(GUESTS), [], KEY), random.Random(0)
    texts = [*KEYS, None, None, "Not", "set", "Zoë", "424242424242", "7301234567891", "A b", "card:x", "-", "'007"]
    cells = dict.fromkeys(["user", "E-mail", "card", "street", "flat", "zip", "first", "last", "phone"], texts)
    cells |= {"result": CELLS["result"], "captured": [True, False, None, "n/a"]}
    for _ in range(150):
        changed = (rng.sample(sorted(cells), 3) for _ in range(rng.randint(1, 2)))
        objects = [GUEST | {name: rng.choice(cells[name]) for name in names} for names in changed]
        assert read(reader, objects) == read(reader, objects, fast_path=False), objects


def test_a_new_guest_needs_no_data_frame(monkeypatch):
    reader = ApiRows(parse_mapping(GUESTS), [], KEY)
    row = GUEST | {"E-mail": "Bo@Shop.example", "zip": "10115", "last": "Ash", "phone": "+49 151 23456789"}
    expected = read(reader, [row], fast_path=False)
    read(reader, [GUEST])
    monkeypatch.setattr(pl, "Series", type("NoSeries", (), {}))
    assert read(reader, [row]) == expected
    assert expected.columns["entity:user"] == ["bo@shop.example"]


def test_objects_read_as_the_same_rows_do_in_a_file(tmp_path):
    objects = [
        USUAL | {"card": "4242 4242 4242 4242", "V1": 0.5, "fraud": True, "label_at": "2025-03-20", "kind": "a"},
        USUAL | {"id": 2, "amount": "1,234.50", "ccy": "EUR", "phone": "+44 20 7946 0958", "result": "declined"},
    ]
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, CELLS)
        writer.writeheader()
        writer.writerows(objects)
    (batch,) = read_transactions(tmp_path / "rows.csv", parse_mapping(TOP + TABLES), KEY)
    sent = read(READERS[0], objects)
    assert sent.columns == batch.rows.drop("number", "line").to_dict(as_series=False)
    assert [fact[1:] for fact in sent.facts] == batch.facts.drop("number").rows() != []


@pytest.mark.parametrize("reader", READERS[:2])
def test_a_json_number_is_exact_and_never_ambiguous(reader):
    for written in ("1.234", "12345678901234.567891", "0.1"):
        body = json.dumps([USUAL]).replace("12.5", written)
        assert reader.read(parse_json(body.encode())).columns["amount"] == [written]


def test_keys_match_columns_as_a_header_does_and_others_are_passed_over():
    respelt = {f" {name.upper()} ": value for name, value in USUAL.items()} | {"basket": {"items": []}}
    assert read(READERS[0], [respelt]) == read(READERS[0], [USUAL])
    assert "two keys" in read(READERS[0], [USUAL | {"Amount": 1}])
    assert read(READERS[0], [USUAL | {"V7": 3}]).columns["feature:v7"] == ["3"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"amount": "1,234"}, "ambiguous"),
        ({"time": "03/04/2025"}, "ambiguous"),
        ({"id": 1.23e17}, "rounded numbers"),
        ({"user": {"id": 1}}, "object or a list"),
        ({"user": "a\0"}, "NUL"),
        ({"user": "\ud800"}, "surrogate"),
        ({"kind": "x" * 200_000}, "over the limit"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(cells, cause):
    assert cause in read(READERS[0], [USUAL | cells])


@pytest.mark.parametrize(("columns", "sent"), [('["e*"]', {"e1": 0.5, "e2": -1}), ('["e"]', {"e": [0.5, -1]})])
def test_a_vector_may_be_sent_or_left_out(columns, sent):
    reader = reader_for(tables=f'[entities.face]\ntype = "face"\nvector = {columns}')
    assert read(reader, [USUAL | sent]).columns["entity:face"][0].startswith("v2:")
    assert read(reader, [USUAL]).columns["entity:face"] == [None]


PROVIDER = """
id = "id"
time = { column = "created", unit = "s", zone = "UTC" }
timezone = "America/Chicago"
amount = { column = "amount", minor_units = true }
currency = { column = "currency", base = "USD", rates = { JPY = 0.007, KWD = 3.2 } }
completed = { column = "status", values = ["succeeded"], declined = ["failed"] }
only = { column = "object", values = ["charge"] }
label = "dispute.reason"
label_time = "dispute.created"
label_values = { fraud = ["fraudulent"], others = "unknown" }
label_unless = { column = "dispute.status", values = ["warning_closed"] }
"""
CHARGE = {"id": "c1", "object": "charge", "created": 1741082400, "amount": 1250, "currency": "usd", "status": "pending"}
DISPUTE = {"reason": "fraudulent", "created": 1741982400, "status": "lost"}
CHARGE_CELLS = {
    "created": [*TIMES, 0, -5, "1741082400", 1741082400.5, 3_000_000_000, 10**15],
    "amount": [*NUMBERS, 0, 5, -5, 1000, 1250.0],
    "currency": ["jpy", "KWD", " usd", "eur", None],
    "status": ["succeeded", "failed", "odd", None],
    "object": ["payout", None],
    "dispute": [
        DISPUTE | each for each in ({}, {"status": "warning_closed"}, {"reason": "late"}, {"created": TIMES[1]})
    ],
    "rate": [2, "x", None],
    "clock": ["10:30 CET", "x"],
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ('unit = "s", ', ""),
        ('unit = "s"', 'clock = "clock"'),
        ("rates =", 'rate_column = "rate", rates ='),
        ("only =", 'lines = "steps"\nonly ='),
        ("only =", 'lines = "items"\nonly ='),
    ],
)
def test_the_fast_path_reads_a_providers_objects_as_the_batch_path_does(old, new):
    reader = ApiRows(parse_mapping(PROVIDER.replace(old, new)), [], KEY)
    usual = CHARGE | ({"created": "2025-03-04"} if old.startswith("unit") else {})
    assert read(reader, [usual]).columns["amount"] == ["12.5"]
    for name, values in CHARGE_CELLS.items():
        for value in values:
            objects = [usual | {"currency": "jpy" if name == "rate" else "usd", name: value}]
            assert read(reader, objects) == read(reader, objects, fast_path=False), (name, value)


def test_a_providers_usual_payment_needs_no_data_frame(monkeypatch):
    reader = ApiRows(parse_mapping(PROVIDER), [], KEY)
    read(reader, [CHARGE])
    monkeypatch.setattr(pl, "Series", type("NoSeries", (), {}))
    columns = read(reader, [CHARGE | {"id": "c2", "amount": 999, "created": 1741082401}]).columns
    assert (columns["time"], columns["amount"], columns["result"]) == ([1741082401_000000], ["9.99"], ["pending"])


def test_a_sent_row_from_the_future_or_left_out_is_rejected():
    rejected = read(ApiRows(parse_mapping(PROVIDER), [], KEY), [CHARGE | {"created": 7e9}, CHARGE | {"object": "fee"}])
    assert [reason for _, _, reason in rejected] == [
        "'7000000000.0' is over a day in the future",
        "'fee' is left out by `only`",
    ]


def test_each_sent_step_stands_alone_and_one_with_no_result_is_a_sequel():
    reader = ApiRows(parse_mapping(PROVIDER + 'lines = "steps"'), [], KEY)
    told = {"status": "disputed", "amount": None, "dispute": DISPUTE}
    rows = read(reader, [CHARGE, CHARGE | told, CHARGE | {"status": "failed", "dispute": DISPUTE}])
    assert rows.columns["result"] == ["pending", "declined"]
    assert rows.facts == [(1, "label", "fraud", True, 1741982400_000000)]
    assert list(rows.sequels) == [(1, "c1", "label", "fraud", True, 1741982400_000000)]


def test_a_request_cannot_hold_an_orders_items_apart():
    ((place, column, reason),) = read(ApiRows(parse_mapping(PROVIDER + 'lines = "items"'), [], KEY), [CHARGE, CHARGE])
    assert (place, column) == (1, "id") and "one object" in reason


def test_a_legitimate_label_with_no_time_counts_after_the_wait_as_in_a_file():
    rows = read(READERS[0], [USUAL | {"fraud": 0}])
    assert rows == read(READERS[0], [USUAL | {"fraud": 0}], fast_path=False)
    assert rows.facts[0][-1] - rows.columns["time"][0] == 30 * 86_400_000_000


def test_only_objects_that_the_mapping_reaches_into_are_opened():
    reader, notes = ApiRows(parse_mapping(PROVIDER), [], KEY), dict.fromkeys(map(str, range(3000)), 1)
    assert read(reader, [CHARGE | {"metadata": notes, "Dispute": DISPUTE}]).facts[0][2] == "fraud"
    assert "is an object" in read(reader, [CHARGE | {"status": {"code": 1}}])
