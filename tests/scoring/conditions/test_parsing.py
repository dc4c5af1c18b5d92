import pytest

from graphml.data.mapping import parse_mapping
from graphml.expressions.errors import ExpressionError
from graphml.progress import silent
from scoring.conditions.parsing import column_term, current_columns, parse_condition, quote, stored_condition
from scoring.conditions.rows import all_rows
from scoring.imports.transactions import ingest

pytestmark = pytest.mark.django_db

CARD = "4242424242424242"
MAPPING = """
id = "id"
time = "time"
amount = "amount"
phone_country = "GB"
features = ["memo", "Card BIN"]
[entities]
user = { type = "user", role = "payer" }
account = { type = "account", role = "payee", columns = ["bank", "number"] }
card = { type = "card" }
phone = { type = "phone" }
email = { type = "email" }
ip = { type = "ip" }
"""
ROWS = f"""id,time,amount,user,bank,number,card,phone,email,ip,memo,Card BIN
a,2025-03-01T10:00:00Z,4.35,Ann,7,1,{CARD},+442079460958,ann@mail.example,203.0.113.5,paid by {CARD},424242
b,2025-03-01T11:00:00Z,0.00001,bob,7,2|3,5555555555554444,+442079460000,bob@shop.example,2001:db8::1,*sale*,555555
c,2025-03-02T11:00:00Z,9500,1001,,,,,,,,
"""


@pytest.fixture(autouse=True)
def stored(tmp_path):
    (tmp_path / "rows.csv").write_text(ROWS)
    ingest(None, [tmp_path / "rows.csv"], parse_mapping(MAPPING), silent, lambda report: None)


def ids(condition):
    return "".join(id for id, hit in zip("abc", condition.hits(all_rows()), strict=True) if hit)


def test_a_value_is_compared_and_stored_as_imports_spell_it():
    for typed in [
        'card == "4242-4242-4242-4242"',
        f"card == {CARD}",
        f'lower(card) in ["{CARD}", "4111 1111 1111 1111"]',
        f'memo == "Paid by {CARD}"',
        'phone == "020 7946 0958"',
        'email == "Ann <ANN@Mail.Example>"',
        'ip == "::ffff:203.0.113.5"',
        'account == "7|1"',
        'ends_with(card, "4242")',
        "card_bin == 424242 and amount < 5",
    ]:
        condition = parse_condition(typed)
        assert ids(condition) == ids(stored_condition(condition.text)) == "a", typed
        assert parse_condition(condition.text).text == condition.text
        assert "42424242" not in condition.text.replace(" ", "").replace("-", "")


def test_a_value_that_could_never_match_is_refused_with_what_would():
    for typed, expected in [
        ('card == "4242"', "a"),
        ('card != "•••• 4242"', "bc"),
        ("bin(card) == 424242", "a"),
        ('starts_with(card, "5555")', "b"),
        ('email == "*@mail.example"', "a"),
        ('ip == "203.0.113.0/24"', "a"),
        ('ip == "n/a"', "c"),
        ('user == "ann"', "a"),
        ('memo == "paid*"', "a"),
        ('starts_with(phone, "+44 20")', "ab"),
    ]:
        with pytest.raises(ExpressionError) as caught:
            parse_condition(typed)
        error = caught.value
        assert ids(parse_condition(typed[: error.start] + error.suggestion + typed[error.end :])) == expected, typed
    for typed, cause in [
        ('starts_with(phone, "020")', "country code"),
        ('email == "ann"', "never match"),
        ('account == "1"', "2 columns"),
        ("memo > 5", "not numbers"),
        ("memo", "not yes or no"),
        ('domain(user) == "mail.example"', "not e-mail"),
        (f'id == "{CARD}"', "card's number"),
    ]:
        with pytest.raises(ExpressionError, match=cause):
            parse_condition(typed)


def test_a_stored_condition_does_not_depend_on_the_data():
    assert ids(stored_condition('memo > 5 or user == "ann"')) == ""


def test_a_quoted_value_finds_its_row():
    rows = all_rows()
    for column in current_columns().all:
        for row, value in enumerate(column_term(column).values(rows)[at] for at in range(len(rows))):
            clause = quote(column, value)
            assert parse_condition(clause, hindsight=True).hits(rows)[row], clause


@pytest.mark.slow
def test_a_window_ends_with_its_row_and_leaves_out_what_is_exactly_as_old():
    for text, expected in [
        ('count(within="1h") == 1', "abc"),
        ('count(within="61m") == 2', "b"),
        ('total(amount, within="2d", where=amount > 1) == 9504.35', "c"),
        ('distinct(card, within="2d") == 2', "bc"),
        ('is_blank(count(by=card, within="1d"))', "c"),
        ("age(card) == 0 and is_blank(idle())", "ab"),
    ]:
        assert ids(parse_condition(text)) == expected, text
