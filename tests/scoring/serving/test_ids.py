from urllib.parse import quote

import pytest

from graphml.data.card_ids import IdCheck
from graphml.errors import InputError
from scoring.models import Transaction
from tests.scoring.files import MAPPING, row, store

CARDS = ["4242424242424242", "4111111111111111", "5555555555554444", "378282246310005"]


@pytest.mark.parametrize("name", ["a\nb", "a\r\nb/c?d#e", "100%"])
def test_any_id_that_is_stored_can_be_fetched(shop, name):
    assert shop.send(row(name))["id"] == shop.look_up(quote(name, safe=""))["id"] == name


@pytest.mark.parametrize("card", [CARDS[0], f"card_{CARDS[1]}", "5555.5555.5555.4444", "3782 822463 10005"])
def test_a_single_card_number_as_an_id_is_refused(shop, tmp_path, card):
    others = [row("5123456789012"), row("e" * 10 + "1234567890123456789012")]
    shop.send(others)
    assert "holds card numbers" in str(shop.send(row(card), 400))
    assert "holds card numbers" in str(shop.send([row("new"), row(card)], 400))
    with pytest.raises(InputError, match="holds card numbers"):
        store(tmp_path, row("new"), row(card))
    assert not Transaction.objects.filter(external_id__in=[card, "new"]).exists()


def test_one_mistyped_card_opens_no_door_to_a_list_of_them(shop):
    shop.send(row("4242424242424241"))
    assert "holds card numbers" in str(shop.send([row(card) for card in [*CARDS, "4012888888881881"]], 400))


def test_a_stored_id_that_passes_for_a_card_can_be_sent_again(shop, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(IdCheck, "check", lambda *given: None)
        store(tmp_path, row(CARDS[0]))
    assert shop.send(row(CARDS[0]))["id"] == CARDS[0]
    store(tmp_path, row(CARDS[0]), row("new"))


def test_a_shorter_one_among_random_numbers_is_taken(shop):
    shop.send([row("9123456789012345678"), row("912345678901234567")])
    assert shop.send(row(CARDS[0]))["id"] == CARDS[0]


def test_a_column_that_is_called_a_card_takes_none(shop, tmp_path):
    store(tmp_path, row("x", card="token"), mapping=MAPPING.replace('id = "id"', 'id = "card"'))
    assert "holds card numbers" in str(shop.send(row("y", card=CARDS[0]), 400))


def test_long_ids_that_pass_for_cards_by_chance_are_taken(shop):
    names = [str(4242424242424200 + number) for number in range(150)]
    shop.send([row(name) for name in names[:5]])
    shop.send([row(name) for name in names[5:120]])
    assert [shop.send(row(name))["id"] for name in names[120:]] == names[120:]
