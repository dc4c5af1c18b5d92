import time
from random import Random

import pytest

from graphml.expressions.checker import MOST_CHARACTERS
from graphml.expressions.errors import ExpressionError
from tests.graphml.expressions import reference
from tests.graphml.expressions.table import Table, condition


def mistake(text):
    with pytest.raises(ExpressionError) as caught:
        condition(text, is_typed=True)
    return caught.value


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("amount = 5", "amount == 5"),
        ("amount => 5", "amount >= 5"),
        ("amount <> 5", "amount != 5"),
        ("amount ≥ 5", "amount >= 5"),
        ('country == "É=é" AND gift', 'country == "É=é" and gift'),
        ("gift && amount > 5", "gift and amount > 5"),
        ("amount>5|gift", "amount>5 or gift"),
        ("!gift", "not gift"),
        ("NOT (gift)", "not (gift)"),
        ("amount > 5 gift", "amount > 5 and gift"),
        ('\n  country == "É😀" and\n amont > 5', '\n  country == "É😀" and\n amount > 5'),
        ("Item count > 5", 'col("Item count") > 5'),
        ('from == "x"', 'col("from") == "x"'),
        ('"country" == "GB"', 'country == "GB"'),
        ("country == “GB”", 'country == "GB"'),
        ('country == “GB"', 'country == "GB"'),
        ("country == GB", 'country == "GB"'),
        ("country == Great Britain", 'country == "Great Britain"'),
        ('country in ["GB" "IE"]', 'country in ["GB", "IE"]'),
        ("country in @risky", 'country in list("risky")'),
        ("country is not null", "not is_blank(country)"),
        ('country != ""', "not is_blank(country)"),
        ('country like "G%"', 'starts_with(country, "G")'),
        ('"G" in country', 'contains(country, "G")'),
        ("amount > 9,500", "amount > 9500"),
        ("(amount > 9,500) and gift", "(amount > 9500) and gift"),
        ("amount in [10,000]", "amount in [10000]"),
        ("amount > 9,50", "amount > 9.50"),
        ("amount > $1,000,000", "amount > 1000000"),
        ("amount > 10k", "amount > 10000"),
        ('amount > "100"', "amount > 100"),
        ("amount between 1 and 5", "1 <= amount <= 5"),
        ("22 <= hour <= 6", "(hour >= 22 or hour <= 6)"),
        ("score > 80%", "score > 0.8"),
        ("items == 01234", 'items == "01234"'),
        ("ip == 10.0.0.1", 'ip == "10.0.0.1"'),
        ("time > 2025-10-10", 'time > "2025-10-10"'),
        ("time > 2025-03-01", 'time > "2025-03-01"'),
        ('weekday == "sat"', 'weekday == "saturday"'),
        ('domain(email) == "*@mail.example"', 'domain(email) == "mail.example"'),
        ('sum(amount, within="1h") > 1', 'total(amount, within="1h") > 1'),
        ("count(by=user) > 1", 'count(by=user, within="1d") > 1'),
        ("count(by=user, within=1h) > 1", 'count(by=user, within="1h") > 1'),
        ('count(by=user, window="1h") > 1', 'count(by=user, within="1h") > 1'),
        ('count(by="user", within="1h") > 1', 'count(by=user, within="1h") > 1'),
        ('count(within="2 days") > 1', 'count(within="2d") > 1'),
        ('count(within="1h", where=items = 1) > 1', 'count(within="1h", where=items == 1) > 1'),
        ('count(within="1h", where=status == "declined") > 1', 'count(within="1h", where=result == "declined") > 1'),
    ],
)
def test_the_suggestion_in_its_place_mends_it(typed, meant):
    error = mistake(typed)
    assert typed[: error.start] + error.suggestion + typed[error.end :] == meant
    assert f"character {error.start + 1}" in str(error)
    condition(meant)


@pytest.mark.parametrize(
    ("typed", "place", "cause"),
    [
        (" ", " ", "empty"),
        ("(amount > 5", "(", "never closed"),
        ("amount > 5) or (gift", ")", "never opened"),
        ('country == "GB', '"GB', "never closed"),
        ("amount > 5 and", "and", "has to follow"),
        ("amount > 5 # or more", "#", "no comments"),
        ('amount == "many"', '"many"', "text, where a number"),
        ('country == "GB" or "IE"', '"IE"', "compared with nothing"),
        ("country == None", "None", "is_blank"),
        ("country in []", "[]", "empty"),
        ("country in [billing]", "billing", "written out"),
        ("time > 5", "5", "A time is needed"),
        ("score > 80", "80", 'col("score")'),
        ("weekday > 4", "weekday", "not numbers"),
        ('in_range(ip, "10.0.0.0/40")', '"10.0.0.0/40"', "no range"),
        ('left(country, 2) == "GBR"', '"GBR"', "never match"),
        ("amount ** 9 > 1", "amount ** 9", "not allowed"),
        ("amount > 1e999", "1e999", "too large"),
        ("age(country) > 1", "age(country)", "entities: user"),
        ('count(within="0s") > 1', '"0s"', "a length"),
        ('count(by=user, on=ip, within="1h") > 1', "ip", "same type"),
        ('count(within="1h", where=label == "fraud") > 1', "label", "known_fraud"),
        ('count(within="1h", where=age() > 1) > 1', "age()", "inside a window"),
        ('distinct(result, within="1h") > 1', "result", "only in its `where`"),
    ],
)
def test_a_mistake_has_its_place_and_cause(typed, place, cause):
    error = mistake(typed)
    assert (typed[error.start : error.end], cause in error.problem) == (place, True), error


@pytest.mark.parametrize(
    "typed",
    [
        'contains(country, "4242 4242 4242 4242")',
        "amount == 4242424242424242",
        'concat(user, "x") == "4242424242424242"',
        "user == 4242 4242 4242 4242",
        "user == “4242424242424242”",
        "x4242424242424242 > 1",
    ],
)
def test_a_card_number_is_neither_kept_nor_repeated(typed):
    error = mistake(typed)
    assert "42424242" not in f"{error}{error.suggestion}".replace(" ", "")


@pytest.mark.parametrize(
    "typed",
    [
        "(" * 5000 + "gift" + ")" * 5000,
        "not " * 500 + "gift",
        "amount" + " + 1" * 5000 + " > 1",
        " or ".join(["amount > 1"] * 300),
        f"items in {list(range(1001))}",
        " or ".join(f'count(within="{hours}h") > 1' for hours in range(1, 10)),
        " or ".join(f'contains(country, "{number}")' for number in range(41)),
        *(
            piece * (MOST_CHARACTERS // len(piece))
            for piece in ("a ", "1,", "1,000,", "1 ", "a+", "a-", '"', '\\"', "“", "`")
        ),
        *(f"{piece * (MOST_CHARACTERS // len(piece) - 1)}?" for piece in ("a", "1", " ", "1.", "123,", "=", "( ")),
        "gift" + " " * MOST_CHARACTERS,
    ],
    ids=lambda typed: typed[:12],
)
def test_what_is_too_much_is_refused_at_once(typed):
    start = time.process_time()
    mistake(typed)
    assert time.process_time() - start < 1


@pytest.mark.slow
def test_a_slip_of_the_keys_gives_a_condition_or_a_placed_mistake():
    random = Random(0)
    rows = [reference.random_row(random) for _ in range(3)]
    words = [*"()[]\"',.=<>-*/%# \0\ud800é", " in ", " not ", " and ", "true", "time", "1", '"a"', "age()", "weekday"]
    for _ in range(3000):
        text, _ = reference.truth(random, 1)
        at = random.choice([at for at, letter in enumerate(text) if not text[at - 1].isalpha() or not letter.isalpha()])
        text = text[:at] + random.choice(words) + text[at + random.choice([0, 0, 1, 4, 5, 6, 7]) :]
        try:
            found = condition(text, is_typed=True)
        except ExpressionError as error:
            assert 0 <= error.start <= error.end <= len(text), text
            str(error).encode()
        else:
            assert found.hits(Table(rows))[:1].tolist() == found.hits(Table(rows[:1])).tolist(), text
