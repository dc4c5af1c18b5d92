import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.data.cards import display_value
from graphml.data.proposal.propose import propose_mapping
from graphml.errors import InputError
from tests.graphml.data.samples import BASE, csv_text, read, read_columns

VISA = "4242424242424242"
STORED = "card:jmdtywc345y43ka7fvsbpscs:4242"  # installations hold values like this, so it must never change
EVERYWHERE = (
    BASE
    + """
phone_country = "DE"
features = ["x"]
[entities]
x = { type = "card" }
user = { type = "user", columns = ["x"] }
phone = { type = "phone", columns = ["x"] }
address = { type = "address", columns = ["x"] }
pair = { type = "account", columns = ["amount", "x"] }
[outcomes]
status = { known_at = "at", bad = ["returned"] }
"""
)


def texts(values, **options):
    batch = read_columns(EVERYWHERE, x=values, status=values, **options)
    return [*batch.rows.select("^(entity|feature):.*$").to_numpy().ravel(), *batch.facts["value"]]


def with_check_digit(body):
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(body)))
    return body + str(-total % 10)


def test_a_card_has_one_stored_value_whatever_its_spelling_or_column():
    spellings = [VISA, "4242 4242 4242 4242", "4242-4242-4242-4242", "4242.4242.4242.4242", VISA + ".0", "000" + VISA]
    for found in (texts(spellings), texts([int(VISA)], parquet=True), texts([float(VISA)], parquet=True)):
        assert set(found) == {STORED, f"5|{STORED}"}
    assert display_value(f"5|{STORED}") == "5|•••• 4242"


def test_the_hash_depends_on_the_key_and_on_every_digit():
    assert STORED not in texts([VISA], key=b"another key")
    assert STORED not in texts(["4000000000024242"])


def test_a_mistyped_number_in_a_card_column_is_hidden_too():
    rows = read_columns(EVERYWHERE, x=["1234 5678 9012 3456"], status=[""]).rows
    assert display_value(rows["entity:x"].item()) == "•••• 3456"


@pytest.mark.slow
@settings(max_examples=30)
@given(
    st.from_regex(r"4[0-9]{14}|5[1-5][0-9]{13}|3[47][0-9]{12}|62[0-9]{16}|36[0-9]{11}", fullmatch=True),
    st.sampled_from(["", " ", "-", " - ", "\xa0"]),
    st.sampled_from(["{}", "paid with {}.", "visa{}", "{} 12/27", "ref 12 {}", "{0}, {0}"]),
)
def test_no_card_number_leaves_the_reader(body, gap, sentence):
    card = with_check_digit(body)
    for text in texts([sentence.format(gap.join(re.findall(r"\d{1,4}", card)))]):
        assert card not in re.sub(r"\D", "", text)
        assert "card:" in text


@pytest.mark.parametrize(
    "value",
    [
        "4242424242424241",
        "0.4242424242424242",
        with_check_digit("174194640000000"),  # microseconds since 1970
        "490154203237518",  # a phone's IMEI
        "DE89 3704 0044 0532 0130 00",
        "42424242-4242-4242-8242-424242424242",
    ],
)
def test_other_long_numbers_are_left_alone(value):
    row = read_columns(EVERYWHERE, x=[value], status=[""]).rows.row(0, named=True)
    assert row["feature:x"] == value
    assert row["entity:user"] == (value.replace(" ", "") if value.startswith("DE") else value)


def test_rejections_and_errors_show_only_the_last_four_digits():
    rejected = read_columns(
        at=["2025-03-01", "2025-03-01", "4242 4242 4242 4242", "2025-03-01"], amount=["1", "1", "1", VISA]
    )
    assert [reason[:11] for reason in rejected.rejected["reason"]] == ["'•••• 4242'"] * 2
    for content in (f"{VISA},2025-03-01,5\n", f"at,amount\n{VISA},5\n"):
        with pytest.raises(InputError, match="•••• 4242") as error:
            read(content)
        assert "42424" not in str(error.value)


def long_numbers(count, seed=0):
    generator = random.Random(seed)
    return [str(generator.randrange(4 * 10**15, 6 * 10**15)) for _ in range(count)]


CARDS = [with_check_digit(number[:-1]) for number in long_numbers(60, seed=1)]


@pytest.mark.parametrize(
    "ids",
    [
        CARDS[:3],
        [" ".join(re.findall("....", card)) for card in CARDS],
        [f"{card}-0001" for card in CARDS],
        [*map(str, range(2000)), *CARDS[:3]],
        long_numbers(100) + CARDS,
    ],
    ids=["three", "spaced", "inside", "among short ids", "among long ids"],
)
def test_an_id_column_of_cards_is_refused(ids):
    with pytest.raises(InputError, match="id column 'ref' holds card numbers") as error:
        read_columns(BASE + 'id = "ref"', ref=ids)
    assert not re.search(r"\d{5}", str(error.value).partition(": ")[2])


def test_one_card_is_enough_in_an_id_column_that_is_called_a_card():
    for name, more in (("Card No", ""), ("x", '[entities]\nx = { type = "card" }')):
        with pytest.raises(InputError, match="holds card numbers"):
            read_columns(f'{BASE}id = "{name}"\n{more}', **{name: [VISA]})


def test_long_ids_stay_as_they_are_though_some_pass_for_cards():
    in_order, of_one_order = [str(int(VISA) + n) for n in range(300)], [f"{VISA}-{n}" for n in range(9)]
    for ids in ([VISA], in_order, of_one_order, *(long_numbers(count, count) for count in (2, 5, 10, 30, 100, 3000))):
        assert read_columns(BASE + 'id = "ref"', ref=ids).rows["id"].to_list() == ids


def test_a_proposal_takes_cards_for_cards_whatever_their_column_is_called(tmp_path):
    columns = {"number": CARDS, "ref": long_numbers(60), "date": ["2025-03-01"] * 60, "amount": ["5"] * 60}
    (path := tmp_path / "orders.csv").write_text(csv_text(columns))
    keys = propose_mapping(path).keys
    assert (keys["id"], keys["entities"]["number"]["type"]) == ("ref", "card")
