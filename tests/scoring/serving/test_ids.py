from urllib.parse import quote

import pytest

from scoring.models import Transaction
from tests.scoring.files import MAPPING, row, store

CARDS = ["4242424242424242", "4111111111111111", "5555555555554444", "378282246310005"]


@pytest.mark.parametrize("name", ["a\nb", "a\r\nb/c?d#e", "100%"])
def test_any_id_that_is_stored_can_be_fetched(shop, name):
    assert shop.send(row(name))["id"] == shop.look_up(quote(name, safe=""))["id"] == name


def test_card_numbers_as_ids_are_refused_in_a_list_or_once_they_are_beyond_chance(shop):
    assert "holds card numbers" in str(shop.send([row(card) for card in CARDS], 400))
    for card, status in zip([*CARDS, CARDS[0]], [200, 200, 400, 400, 200], strict=True):
        shop.send(row(card), status)
    assert Transaction.objects.filter(external_id__in=CARDS).count() == 2


def test_a_column_that_is_called_a_card_takes_none(shop, tmp_path):
    store(tmp_path, row("x", card="token"), mapping=MAPPING.replace('id = "id"', 'id = "card"'))
    assert "holds card numbers" in str(shop.send(row("y", card=CARDS[0]), 400))


def test_long_ids_that_pass_for_cards_by_chance_are_taken(shop):
    names = [str(4242424242424200 + number) for number in range(150)]
    shop.send([row(name) for name in names[:5]])
    shop.send([row(name) for name in names[5:120]])
    assert [shop.send(row(name))["id"] for name in names[120:]] == names[120:]
