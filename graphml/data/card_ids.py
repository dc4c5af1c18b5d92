"""The check that an id column holds no card numbers, since an id is stored as it is written."""

import re
from collections.abc import Callable

import polars as pl

from graphml.data.canonical_names import column_key, quoted
from graphml.data.cards import CardCount, holds_card
from graphml.data.entities import card_columns
from graphml.data.mapping import Mapping
from graphml.errors import InputError

EARLIER_IDS = 200


def refuse_card_ids(ids: CardCount, mapping: Mapping, source: object) -> None:
    if mapping.id and (ids.is_beyond_chance or (ids.cards and _is_called_a_card(mapping.id, mapping))):
        raise InputError(
            f"{source}: the id column {quoted(mapping.id)} holds card numbers, which are never stored in full. "
            "Make it an entity of type card, and take another column as the id, or none."
        )


class ApiIdCheck:
    """The check of a request's ids. They may be too few to judge by, so the newest stored ids join them."""

    def __init__(self, mapping: Mapping, newest_stored: Callable[[int], list[str]]) -> None:
        self._mapping, self._newest_stored = mapping, newest_stored
        self._are_long_numbers = False  # shown by so many stored ids that asking again would only slow requests

    def check(self, ids: list[str]) -> None:
        if not self._mapping.id or not any(map(holds_card, ids)):
            return
        count = CardCount()
        count.add(pl.Series(ids))
        refuse_card_ids(count, self._mapping, "The request")
        if not self._are_long_numbers:
            count.add(pl.Series(self._newest_stored(EARLIER_IDS), dtype=pl.String))
            refuse_card_ids(count, self._mapping, "The request")
            self._are_long_numbers = count.numbers >= EARLIER_IDS / 2


def _is_called_a_card(column: str, mapping: Mapping) -> bool:
    key = column_key(column)
    return key in card_columns(mapping) or bool(re.fullmatch(r"(?:.*card|pan|cc)(?:num|number|no)?", key))
