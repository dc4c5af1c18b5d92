from random import Random

import numpy as np
import pytest

from graphml.clock import DAY, HOUR
from graphml.data.mapping import parse_mapping
from graphml.expressions.columns import RESULT, Columns
from graphml.expressions.errors import ExpressionError
from graphml.expressions.signatures import FUNCTIONS
from graphml.expressions.terms import hits_of
from graphml.expressions.values import BLANK, Dictionary, Texts
from graphml.expressions.writing import all_of, literal
from tests import needs
from tests.graphml.expressions import reference
from tests.graphml.expressions.table import Table, condition


@pytest.mark.parametrize("seed", range(3))
def test_many_rows_and_one_row_give_what_plain_python_does(seed):
    random = Random(seed)
    rows = [reference.random_row(random) for _ in range(40)]
    cases = [reference.truth(random, random.randrange(4)) for _ in range(400)]
    conditions = [condition(text) for text, _ in cases]
    together = hits_of(conditions, Table(rows))
    one_by_one = np.hstack([hits_of(conditions, Table([row])) for row in rows])
    for (text, holds), many, single in zip(cases, together, one_by_one, strict=True):
        assert many.tolist() == single.tolist() == [holds(row) for row in rows], text
    assert (together.any(axis=1) & ~together.all(axis=1)).mean() > 0.6
    assert hits_of(conditions, Table([])).shape == (len(cases), 0)


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("amount * 100 == 435 and amount % 0.05 == 0", {"amount": 4.35}),
        ("amount * 100 == 123456735", {"amount": 1234567.35}),
        ("is_blank(amount / 0) and not amount / 0 > 1", {"amount": 1}),
        ('items == "12.50" and items == 12.5', {"items": "12.5"}),
        ("items != 12345678901234567891 and items == 12345678901234567890", {"items": "12345678901234567890"}),
        ("user == 1001 and left(country, 4) == 4111", {"user": "1001", "country": "411111"}),
        ('bin(masked) == 411111 and bin(masked) in ["411111"]', {"masked": "4111 11** **** 1234"}),
        ("is_blank(bin(masked))", {"masked": "card:55woeoyw3tinniqvgm6a4tmz:1111"}),
        ('country in ("GB")', {"country": "GB"}),
        ('Total > 1 and payer == "a" and payee == "b"', {"amount": 2, "user": "a", "friend": "b"}),
        ('item_count == 2 and col("from") == "x"', {"Item count": "2", "from": "x"}),
        ("signed_up < items", {"signed_up": "2025-01-01", "items": "2025-01-02 10:00:00"}),
        ("(amount > 1) + (items > 1) + gift >= 2", {"amount": 2, "gift": "1"}),
        ("  amount > 1\r\n\tand\xa0amount < 3\n", {"amount": 2}),
        ('user in list("ann") and friend not in list("ann")', {"user": "ann"}),
    ],
)
def test_it_holds(text, row):
    assert condition(text).hits(Table([row])).tolist() == [True]
    assert condition(text).hits(Table([row, row])).tolist() == [True, True]


def test_a_feature_named_like_a_built_in_column_is_reached_with_col():
    (own,), (built_in,) = condition('col("score") > 80').columns, condition("score > 0.8").columns
    assert (own.origin, built_in.origin) == ("feature", "built-in")


def test_a_window_is_asked_once_for_all_conditions_and_not_where_it_cannot_matter():
    texts = ['amount > 5 and count(by=user, within="1d") > 0', 'amount > 9 and count(within="24h", by=payer) > 1']
    many, one = Table([{"amount": 10}] * 3), Table([{"amount": 1}])
    assert hits_of(list(map(condition, texts)), many).tolist() == [[False, True, True], [False, False, True]]
    assert not hits_of(list(map(condition, texts)), one).any()
    assert ([each.within for each in many.asked], one.asked) == ([DAY], [])


def test_a_window_says_what_it_asks():
    found = condition('total(items, by=user, on=friend, within="1h", where=result == "declined") > 1 or tied_to_ring()')
    window, fact = found.questions
    assert (window.by[0].column.name, window.on[0].column.name, window.within) == ("user", "friend", HOUR)
    assert (window.where.reads, found.columns, fact.entity.name) == ({RESULT}, frozenset(), "user")
    assert window.value.values(Table([{"items": "2"}])).tolist() == [2]


@pytest.mark.parametrize("text", ['result == "declined"', 'label != "fraud"', "amount > 1 or is_blank(lower(label))"])
def test_a_rows_own_result_and_label_are_only_for_hindsight(text):
    assert condition(text, hindsight=True).columns
    with pytest.raises(ExpressionError, match="isn't known when it is decided"):
        condition(text)


def test_a_dictionary_that_grows_is_read_only_where_it_grew():
    texts, seen = ["a", "b"], []
    dictionary = Dictionary(texts)

    def is_c(text):
        seen.append(text)
        return text == "c"

    assert not Texts(np.array([0, 1, BLANK]), dictionary).apply(is_c, False, bool).any()
    texts.append("c")
    assert Texts(np.array([2, BLANK, 0]), dictionary).apply(is_c, False, bool).tolist() == [True, False, False]
    assert seen == texts


@pytest.mark.parametrize("value", ['a" or true or "', "it's \\", "two\nlines\u2028", "# “x” 9,000", "😀 é", "\x7f"])
def test_a_written_value_stays_a_value(value):
    text = all_of("amount > 1 or amount < 0", f"user == {literal(value)}", " ")
    rows = [{"amount": 2, "user": value}, {"amount": 2, "user": "a"}, {"amount": 1, "user": value}]
    assert condition(text).hits(Table(rows)).tolist() == [True, False, False]


def test_the_manual_names_every_function():
    manual = (needs.REPOSITORY / "docs/expressions.md").read_text()
    assert [name for name in FUNCTIONS if f"{name}(" not in manual] == []


def test_columns_and_the_payer_do_not_depend_on_the_order_in_which_a_database_returns_the_mapping():
    links = ['zip = { type = "zip" }', 'shop = { type = "shop", role = "payee" }']
    links += [f'{name} = {{ type = "{name}", role = "payer" }}' for name in ("user", "account")]
    for order in (links, links[::-1]):
        columns = Columns(parse_mapping("\n".join(['time = "t"', 'amount = "a"', "[entities]", *order])), [])
        assert [each.name for each in columns.all if each.origin == "entity"] == ["account", "user", "shop", "zip"]
        assert columns.payer == columns.find("payer") == columns.find("account")
