import random

import polars as pl
import pytest

from graphml.data.cards import CardCount, hide_cards
from graphml.data.entities import former_entities, is_usual_entity, read_entities, read_usual_entity
from graphml.data.entity_kinds import entity_kind
from graphml.data.ibans import compact_iban
from tests.graphml.data.samples import KEY, iban

CARD = "4111111111111111"


def some_ibans():
    chance = random.Random(1)
    for country, letters, digits in [
        ("DE", "", 18),
        ("AT", "", 16),
        ("GB", "ABCD", 14),
        ("NO", "", 11),
        ("FR", "", 23),
    ]:
        yield from (iban(country, letters + "".join(chance.choices("0123456789", k=digits))) for _ in range(12))
    yield from (iban("AT", CARD), iban("MT", "MALT011000012345MTLCAST001S"), "DE00 3704 0044 0532 0130 00")


@pytest.mark.parametrize("entity_type", ["account", "iban", "card", "address", "phone", "email"])
def test_an_iban_is_one_entity_however_it_is_written_and_whatever_its_type(entity_type):
    printed = list(some_ibans())
    compact, kind = [each.replace(" ", "") for each in printed], entity_kind(entity_type)
    for spelt in (printed, compact, [each.lower() for each in printed], [each.lower() for each in compact]):
        assert read_entities([pl.Series(spelt)], entity_type, "DE", KEY).to_list() == compact
        assert all(is_usual_entity(each, kind) for each in spelt)
        assert [read_usual_entity(each, kind, "DE", KEY) for each in spelt] == compact
    odd = pl.Series([each.replace(" ", "\xa0") for each in printed] + [None, "K 7"])
    assert read_entities([odd], entity_type, "DE", KEY).to_list()[:-1] == [*compact, None]


def test_an_iban_in_a_key_of_several_columns_has_one_spelling_too():
    columns = [pl.Series(["Bank 1"] * 2), pl.Series([iban("AT", CARD), iban("AT", CARD).lower()])]
    assert set(read_entities(columns, "account", None, KEY)) == {"Bank 1|" + iban("AT", CARD).replace(" ", "")}


def test_no_digits_of_an_iban_are_hashed_or_counted_as_a_card():
    values = pl.Series([spelling for each in some_ibans() for spelling in (each, each.lower())])
    assert hide_cards(values, KEY).equals(values)
    count = CardCount()
    count.add(pl.concat([values, "Rent to " + values + " for May"]))
    assert count.numbers == 0
    count.add(pl.Series([f"{iban('AT', CARD)} paid by {CARD}"]))
    assert count.cards == 1


def test_what_only_has_an_ibans_outline_stays_as_it_is_and_a_card_in_it_is_hidden():
    chance = random.Random(2)
    digests = [f"ab{chance.randrange(10, 100)}{chance.getrandbits(112):028x}" for _ in range(1000)]
    assert not any(map(compact_iban, digests))
    assert CARD not in read_entities([pl.Series([f"ZZ12 {CARD}"])], "account", None, KEY)[0]


def test_the_former_spelling_is_as_written_with_digits_hashed_unless_it_is_right_and_in_capitals():
    right = iban("AT", CARD)
    former = former_entities([pl.Series([right, right.lower(), "K1"])], "account", None, KEY).to_list()
    assert (former[0], former[1][:10], former[2]) == (right, right[:5].lower() + "card:", "K1")
    assert former_entities([pl.Series(["K1"])], "account", None, KEY) is None
