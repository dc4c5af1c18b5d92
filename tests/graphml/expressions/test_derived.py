import json
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.data.formats import base
from graphml.data.mapping import Mapping, parse_mapping
from graphml.errors import InputError
from tests.graphml.data.samples import BASE, micros, read, read_columns

CARD = "4242424242424242"


def mapping(expression, top='features = ["x"]', more=""):
    return f"{BASE}{top}\n[derived]\nx = {json.dumps(expression)}\n{more}"


def values(expression, **columns):
    batch = read_columns(mapping(expression), **columns)
    assert batch.rejected.is_empty()
    return batch.rows["feature:x"].to_list()


@pytest.mark.parametrize("parquet", [False, True])
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a + b * 2", ["204.35", "-7", None]),
        ("floor(a * 100)", ["435", "-700", None]),
        ("a / b", ["0.0435", None, None]),
        ("a // 2", ["2", "-4", None]),
        ("a % 2", ["0.35", "1", None]),
        ("a % b", ["4.35", None, None]),
        ("b * 1e-05", ["0.001", "0", "0.00003"]),
        ("b * 1e23 * 1e23", [None, "0", None]),
        ("round(a, 1) + ceil(abs(-a))", ["9.4", "0", None]),
        ("least(a, b) + greatest(a, 0)", ["8.7", "-7", "3"]),
        ("coalesce(a, -1)", ["4.35", "-7", "-1"]),
        ("a < b", ["1", "1", None]),
        ("b == 100", ["1", "0", "0"]),
        ("if_else(a > 0, 'up', 'down')", ["up", "down", "down"]),
        ("lower(after(col('E mail'), '@'))", ["example.com", None, None]),
        ("before(e_mail, '@')", ["Ann", "bob", None]),
        ("e_mail == 'BOB'", ["0", "1", None]),
        ("concat(left(e_mail, 2), '-', right(e_mail, 1), b)", ["An-m100", "bo-b0", None]),
        ("days_between(since, at)", ["1.5", "0.5", None]),
        ("seconds_between(at, since)", ["-129600", "-43200", None]),
    ],
)
def test_expressions_give_the_same_from_text_and_from_typed_columns(expression, expected, parquet):
    columns = {
        "at": ["2025-03-01 12:00"] * 3,
        "a": [4.35, -7.0, None],
        "b": [100, 0, 3],
        "E mail": ["Ann@Example.com", "bob", None],
        "since": [date(2025, 2, 28), date(2025, 3, 1), None],
    }
    assert values(expression, parquet=parquet, **columns) == expected


@settings(max_examples=10)
@given(st.lists(st.tuples(*[st.decimals(-(10**6), 10**6, places=2)] * 2), min_size=1, max_size=20))
def test_arithmetic_is_exact(pairs):
    a, b = zip(*pairs, strict=True)
    assert list(map(Decimal, values("a * b - a", a=a, b=b))) == [a * b - a for a, b in pairs]


def test_inputs_follow_the_files_conventions(monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 1)
    assert values("a + 1", a=["1.234", "2 €"], amount=["5", "5,50"]) == ["1235", "3"]
    assert values("days_between(a, at)", a=["01/02/2025"] * 2, at=["03/02/2025", "13/02/2025"]) == ["2", "12"]
    with pytest.raises(InputError, match=r"'1\.234' in column 'a' is ambiguous"):
        values("a + 1", a=["1.234"])


def test_two_columns_of_numbers_stay_numbers():
    assert values("a == b", a=["1.50", "1.05"], b=["1.5", "1.5"]) == ["1", "0"]
    assert values("coalesce(a, b)", a=[1.234, None], b=[2, 3], parquet=True) == ["1.234", "3"]


def test_a_derived_column_serves_as_time_amount_and_label():
    toml = """time = "moment"\namount = "total"\nlabel = "fraud"\nlabel_delay = "1d"\nfeatures = ["*"]\n[derived]
        total = "net + 0.1"\nnet = "price * count"\nmoment = "concat(day, ' ', clock)"\nfraud = "state == 'disputed'"
        hint = "left(state, 1)" """
    batch = read("day,clock,price,count,state\n13/02/2025,10:30,0.1,3,Disputed\n01/03/2025,09:00,2,1,paid\n", toml)
    assert batch.rows.select("time", "amount").rows() == [
        (micros("2025-02-13T10:30Z"), "0.4"),
        (micros("2025-03-01T09:00Z"), "2.1"),
    ]
    assert batch.facts["value"].to_list() == ["fraud", "legitimate"]
    features = [name.removeprefix("feature:") for name in batch.rows.columns if name.startswith("feature:")]
    assert features == ["clock", "count", "day", "net", "price"]


@pytest.mark.parametrize(
    ("expression", "cell", "reason"),
    [
        ("a + 1", "soon", "gives `derived.x` 'soon', which is not a number"),
        ("days_between(a, at)", "soon", "'soon', which is not a date or time"),
        ("a + 1", CARD, "'•••• 4242', which is not a number"),
        ("left(lower(a), 15)", CARD, "'•••• 4242', which holds a card number"),
        ("concat(a, a)", "z" * 6000, "over the limit of 10,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_cell_that_does_not_fit_its_use_rejects_its_row(expression, cell, reason):
    batch = read_columns(mapping(expression), a=["", cell, "N/A"])
    assert batch.rows["line"].to_list() == [2, 4]
    assert batch.rejected["line"].to_list() == [3]
    assert reason in batch.rejected["reason"][0]
    assert batch.rejected["column"][0] == "a"


@pytest.mark.parametrize(("expression", "column"), [("a + b", "b"), ("coalesce(lower(b), a) + 1", "")])
def test_of_several_inputs_only_the_one_at_fault_is_named(expression, column):
    batch = read_columns(mapping(expression), a=["1", "1", "1"], b=["2", "soon", "2"])
    assert batch.rejected["column"].to_list() == [column]


@pytest.mark.parametrize("card", [CARD, int(CARD), "4242 4242 4242 4242"])
def test_an_expression_never_shows_more_of_a_card_than_a_receipt(card):
    def value(expression):
        return values(expression, a=[card], parquet=True)[0].replace(" ", "")

    assert value("left(a, 4)") == "4242"
    assert value("left(a, 15)") == "424242"
    assert value("right(a, 12)") == "4242"
    hashed = read_columns(BASE + 'features = ["a"]', a=[CARD]).rows["feature:a"][0]
    assert value("left(a, 30)") == value("a") == value("before(a, '42 ')") == hashed
    assert value("concat('1', a, '1')") == f"1{hashed}1"


def test_a_mistyped_number_in_a_column_of_cards_is_hidden_too():
    toml = mapping("left(a, 15)", more='[entities]\na = { type = "card" }')
    assert read_columns(toml, a=["4242424242424241"]).rows["feature:x"].to_list() == ["424242"]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        *((f"a - {name}(a)", "sees only its own row") for name in ("sum", "mean", "max", "lag", "rank", "eval")),
        *((f"a + {name}()", "sees only its own row") for name in ("random", "now")),
        ("sum(a) over (partition by b)", "At character 7"),
        ("(select max(a) from t)", "At character"),
        *((text, "is not allowed") for text in ("a.shift(-1)", "a[0]", "a ** 9", "[b for b in a]", "a if b else 1")),
        ("left(a, b)", r"written as in left\(x, 3\)"),
        ("col(a)", "written as in col"),
        ("1 + 2", "reads no column"),
        ("X + 1", "reads itself"),
        ("a" + "+a" * 150, "limit of 200 parts"),
        ("(" * 2000, "limit of 1,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_only_expressions_on_one_row_are_accepted(expression, message):
    with pytest.raises(InputError, match=f"derived.x.*{message}"):
        parse_mapping(mapping(expression))


@pytest.mark.parametrize("source", ["is_fraud", "Label_At", "status", "status_at", "col('is_fraud#1')"])
@pytest.mark.parametrize(
    ("top", "entities"),
    [
        ('features = ["x"]', ""),
        ('completed = { column = "x", values = 1 }', ""),
        ("", 'x = { type = "t" }'),
        ("", 'look = { type = "t", vector = ["a", "x"] }'),
    ],
)
def test_what_is_learnt_later_cannot_come_back_as_a_derived_column(source, top, entities):
    more = (
        f'y = "lower({source})"\n[outcomes]\nstatus = {{ known_at = "status_at", bad = "b" }}\n[entities]\n{entities}'
    )
    with pytest.raises(InputError, match=r"made from .* looking ahead"):
        parse_mapping(mapping("concat(a, y)", f'label = "is_fraud"\nlabel_time = "label_at"\n{top}', more))


def test_the_source_of_a_derived_label_and_the_present_score_are_no_features():
    with pytest.raises(InputError, match="'state', which is a source of the `label` column"):
        parse_mapping(mapping("state == 'bad'", 'label = "x"\nlabel_delay = "1d"\nfeatures = ["state"]'))
    with pytest.raises(InputError, match="made from 'old', the `present_score` column"):
        parse_mapping(mapping("old * 2", 'present_score = "old"\nfeatures = ["x"]'))


def test_a_missing_input_and_a_taken_name_are_named():
    with pytest.raises(InputError, match=r"no column 'prize' \(for `derived.x`; did you mean 'price'"):
        values("prize * 2", price=["1"])
    with pytest.raises(InputError, match="already has a column 'x'"):
        values("a * 2", a=["1"], X=["1"])


def test_meaning_follows_the_expression_but_not_its_spelling():
    kept = parse_mapping(mapping("a*2"))
    assert Mapping.model_validate(json.loads(json.dumps(kept.model_dump(mode="json")))) == kept
    assert parse_mapping(mapping(" (a) * 2")).meaning() == kept.meaning()
    assert parse_mapping(mapping("a * 3")).meaning() == kept.meaning() | {"derived": "x = a * 3"} != kept.meaning()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a > 1 and not b == 'gb'", ["0", "1", "0"]),
        ("1 < a < 3 or is_blank(a)", ["1", "0", "1"]),
        ("b in ['GB', 'IE']", ["1", "0", "0"]),
        ("a not in (2, 3)", ["0", "1", "1"]),
        ("(a > 1) == True", ["1", "1", None]),
        ("starts_with(b, 'g') + contains(b, '@') + ends_with(b, 'x')", ["1", "1", "0"]),
        ("domain(b)", [None, "mail.example", None]),
        ("length(b)", ["2", "16", None]),
        ("bin(c)", ["424242", "411111", None]),
        ("starts_with(c, '424242') + ends_with(c, '1234')", ["1", "1", "0"]),
        ("starts_with(c, '4242424') + contains(c, '42424')", ["0", "0", "0"]),
        ("in_range(c, '10.0.0.0/8')", ["0", "0", "1"]),
    ],
)
def test_the_logic_and_text_tests_of_conditions_work_here_too(expression, expected):
    cards = ["4242 4242 4242 4242", "411111******1234", "10.1.2.3"]
    assert values(expression, a=["2", "5", ""], b=["GB", "ann@Mail.example", ""], c=cards) == expected


def test_a_column_named_true_is_still_a_column():
    assert values("a == true", a=["1", "1"], true=["1", "2"]) == ["1", "0"]
