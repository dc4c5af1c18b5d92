"""The check that an id column holds no card numbers, since an id is stored as it is written."""

import re
import string
from collections import defaultdict
from collections.abc import Callable
from typing import NoReturn

import polars as pl

from graphml.data.canonical_names import column_key, quoted
from graphml.data.card_numbers import UUID, typed_cards
from graphml.data.cards import ENOUGH_DIGITS, CardCount
from graphml.data.entities import card_columns
from graphml.data.mapping import Mapping
from graphml.errors import InputError

MOST_JUDGED = 200  # of the ids of one shape
ENOUGH_PEERS = 20
_LONG_NUMBER = re.compile(r"[\da-fA-F]{13,}")
_LETTERS = re.compile(r"[^\W\d_]+")
_AS_NINES = str.maketrans(dict.fromkeys(string.hexdigits, "9"))


def refuse_card_ids(ids: CardCount, mapping: Mapping, source: object) -> None:
    if mapping.id and (ids.is_beyond_chance or (ids.cards and _is_called_a_card(mapping))):
        _refuse(mapping, source)


class IdCheck:
    """The check of ids that are about to be stored, however few.

    One honest long number in ten passes for a card. So such an id is taken only where other ids of its shape, sent with
    it or stored, show that ids here look like this.
    """

    def __init__(self, mapping: Mapping, stored_near: Callable[[str], list[str]]) -> None:
        self._mapping, self._stored_near = mapping, stored_near
        self._usual_shapes: set[str] = set()  # shown by so many ids that asking again would only slow requests

    def check(self, ids: list[str], source: object = "The request") -> None:
        if not self._mapping.id:
            return
        by_shape = defaultdict(list)
        for name in filter(ENOUGH_DIGITS.match, ids):
            by_shape[_shape(name)].append(name)
        for shape, alike in by_shape.items():
            suspects = list(filter(_holds_card, alike[:MOST_JUDGED]))
            is_usual = shape in self._usual_shapes and len(suspects) < 3
            if (
                suspects
                and not is_usual
                and not self._are_honest(shape, suspects, [*alike[:MOST_JUDGED], *ids[:MOST_JUDGED]])
            ):
                _refuse(self._mapping, source)

    def check_column(self, ids: pl.Series, source: object) -> None:
        """As `check`, but Polars first drops the usual harmless ids: short ones and UUIDs."""
        ids = ids.filter(ids.str.count_matches(r"\d") >= 13)
        self.check(ids.filter(~ids.str.contains(f"(?i)^{UUID.pattern}$")).to_list(), source)

    def _are_honest(self, shape: str, suspects: list[str], sent: list[str]) -> bool:
        peers = _peers(shape, {*sent, *self._stored_near(suspects[0])})
        harmless = sum(not _holds_card(name) for name in peers)
        count = CardCount()
        count.add(pl.Series(sorted(peers)))
        if not harmless or count.is_beyond_chance or _is_called_a_card(self._mapping):
            return all(name in self._stored_near(name) for name in suspects)  # rows from before this check go on
        if harmless >= ENOUGH_PEERS:
            self._usual_shapes.add(shape)
        return True


def _holds_card(name: str) -> bool:
    return any(typed_cards(name))


def _shape(name: str) -> str:
    """How its long numbers are written. Hexadecimal digits count too, since such an id may lack letters by chance."""
    outline = " ".join(_LONG_NUMBER.findall(name)) or _LETTERS.sub("x", name)
    return outline.translate(_AS_NINES)


def _peers(shape: str, ids: set[str]) -> set[str]:
    """The ids of that shape. Where ids are plain numbers of several lengths, as random ones are, longer ones too."""
    longer = {name for name in ids if name.isdecimal() and len(name) > len(shape)}
    is_varied = not shape.strip("9") and len(set(map(len, longer))) > 1
    return {name for name in ids if _shape(name) == shape} | (longer if is_varied else set())


def _refuse(mapping: Mapping, source: object) -> NoReturn:
    raise InputError(
        f"{source}: the id column {quoted(mapping.id or '')} holds card numbers, which are never stored in full. "
        "Make it an entity of type card, and take another column as the id, or none. "
        "If the ids only look like cards, import a file with more of them first."
    )


def _is_called_a_card(mapping: Mapping) -> bool:
    key = column_key(mapping.id or "")
    return key in card_columns(mapping) or bool(re.fullmatch(r"(?:.*card|pan|cc)(?:num|number|no)?", key))
