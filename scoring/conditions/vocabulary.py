"""Checking what a person typed against the stored data: values are spelt as imports store them, or else refused."""

import json
import re
from collections.abc import Collection
from functools import cached_property

import polars as pl
from django.db.models import Q, TextField
from django.db.models.functions import Cast

from graphml.data.canonical_names import BLANKS, NA, quoted
from graphml.data.cards import hide_cards, is_hashed_card, mask_cards, may_hold_card
from graphml.data.entities import MAX_KEY_CHARACTERS, read_entities
from graphml.data.entity_kinds import entity_kind
from graphml.data.feature_columns import NA_IS_BLANK
from graphml.data.patterns import parse_domain, parse_range
from graphml.errors import InputError
from graphml.expressions.columns import ID, Column, Columns
from graphml.expressions.errors import Unmatchable
from graphml.expressions.syntax import text_literal
from graphml.expressions.vocabulary import Vocabulary
from graphml.history.schema import NETWORK
from graphml.humanize import noun
from scoring.conditions import named_lists
from scoring.decisions.list_values import Form, unmatchable_form
from scoring.events.log import card_key
from scoring.events.near_keys import key_for
from scoring.events.stored_ids import stored_among
from scoring.models import FIRST_SOURCE, Entity, MappingVersion, Transaction
from scoring.search_keys import SearchKey, search_key
from scoring.sources.mappings import mapping_of

SAMPLED = 200  # of the newest rows, and as many again from all over the log
_LAST_FOUR = re.compile(r"(?:[\W_xX]*|\D*\s)(\d{4})")
_SEPARATOR = re.compile("[,;]")
_CAUSES = {
    Form.SEVERAL: 'That is more than one value. Write each by itself, as in x in ["a", "b"].',
    Form.LAST_DIGITS: "A few digits don't name a {noun}.",
    Form.NATIONAL: "The stored phone numbers have their country code. Give it too, as in +44 20 7946 0958.",
    Form.INTERNATIONAL: "The stored phone numbers have no country code. Give it as your data has it.",
}


class TypedVocabulary(Vocabulary):
    def __init__(self, version: MappingVersion, hindsight: bool, extra: tuple[Column, ...]) -> None:
        self._mapping, self._source = mapping_of(version), version.source_id
        columns = Columns(self._mapping, version.feature_columns, extra)
        super().__init__(columns, self._mapping.timezone, hindsight, is_typed=True)
        self._samples: dict[Column, set[str]] = {}

    def stored_value(self, column: Column, typed: str, any_case: bool = False) -> str:
        if column.near:
            return self._key(column, *column.near, typed)
        if column.origin == "entity":
            return self._entity(column, typed, any_case)
        stored = typed.strip()
        if column == ID and stored_among([stored]):
            return stored
        if column.origin == "feature":
            stored = hide_cards(pl.Series([stored]), card_key())[0] if may_hold_card(stored) else stored
            if (error := self._odd_cell(column, stored)) and not _in_some_feature(stored):
                raise error
        elif mask_cards(stored) != stored:
            raise Unmatchable(f"No {column.name} is a card's number.")
        return stored

    def check_piece(self, column: Column, test: str, piece: str) -> None:
        if entity_kind(column.entity_type) != "phone" or not (sample := self.sample(column)):
            return
        if all(re.fullmatch(r"\+?\d+(?:x\d+)?", phone) for phone in sample):
            if (bare := re.sub(r"[\s().-]", "", piece)) != piece:
                raise Unmatchable("Phone numbers are stored without spaces or punctuation.", bare or None)
            if test == "starts_with" and all(phone.startswith("+") != piece.startswith("+") for phone in sample):
                raise Unmatchable(_CAUSES[Form.INTERNATIONAL if piece.startswith("+") else Form.NATIONAL])

    def sample(self, column: Column) -> Collection[str]:
        if column not in self._samples and column.origin == "feature":
            self._samples[column] = {cell for _, features in self._rows if (cell := features.get(column.name))}
        if column not in self._samples and column.origin == "entity":
            ids = {links[column.link] for links, _ in self._rows if column.link in links}
            self._samples[column] = set(Entity.objects.filter(pk__in=ids).values_list("value", flat=True))
        return self._samples.get(column, ())

    def list_name(self, typed: str, column: Column | None) -> str:
        return named_lists.list_name(typed, column)

    @cached_property
    def _rows(self) -> list[tuple[dict[str, int], dict[str, str | None]]]:
        rows = Transaction.objects.of_source(self._source)
        # A further source's rows are indexed by time alone, and may all lie far back in the log.
        order = "-seq" if self._source == FIRST_SOURCE else "-time"
        newest = list(rows.order_by(order).values_list("seq", flat=True)[:SAMPLED])
        spread = range(1, newest[-1], newest[-1] // SAMPLED + 1) if newest else ()
        sampled = Transaction.objects.filter(seq__in=[*newest, *spread]).values_list("source", "entities", "features")
        return [(links, features) for source, links, features in sampled if source == self._source]

    def _odd_cell(self, column: Column, cell: str) -> Unmatchable | None:
        if cell == NA:
            return None if self._mapping.keeps_na(column.name) else Unmatchable(NA_IS_BLANK)
        if cell.lower() in BLANKS:
            return self._blank(column, cell)
        if mask_cards(cell) != cell:
            return Unmatchable("Write a card's number with spaces, or with nothing between its digits.")
        if _LAST_FOUR.fullmatch(cell) and (sample := self.sample(column)) and all(map(is_hashed_card, sample)):
            return Unmatchable("A few digits don't name a card.", clause=self._last_four(column, cell))
        return self._pattern(column, cell) or self._several(column, cell)

    def _several(self, column: Column, cell: str) -> Unmatchable | None:
        """Values in one pair of quotes, for a column whose own have no comma and are shorter, or are among them."""
        parts = [part.strip() for part in _SEPARATOR.split(cell) if part.strip()]
        if not parts[1:] or not (sample := self.sample(column)) or any(map(_SEPARATOR.search, sample)):
            return None
        is_known = not {each.casefold() for each in sample}.isdisjoint(map(str.casefold, parts))
        if not (is_known or max(map(len, parts)) <= max(map(len, sample)) < len(cell)):
            return None
        clause = f"{self.columns.spelling(column)} in [{', '.join(map(text_literal, parts))}]"
        return Unmatchable("That is more than one value.", clause=clause)

    def _key(self, column: Column, kind: str, written: Column, typed: str) -> str:
        """A near link is compared with any spelling of a value, or with its key."""
        if Entity.objects.filter(type=column.entity_type, value=typed).exists():
            return typed
        value = self._normalised(written, typed.removesuffix("/24") if kind == NETWORK else typed)
        if mask_cards(value) == value and (key := key_for(written.entity_type, kind, value)):
            return key
        raise self._pattern(written, typed) or Unmatchable(f"{quoted(typed)} has no {kind}, so it would never match.")

    def _entity(self, column: Column, typed: str, any_case: bool) -> str:
        entities = Entity.objects.filter(type=column.entity_type)
        if entities.filter(value=typed).exists():
            return typed
        if len(typed) > MAX_KEY_CHARACTERS:
            raise Unmatchable(f"No {noun(column.entity_type)} has over {MAX_KEY_CHARACTERS} characters.")
        if "•" in typed:
            raise Unmatchable("Four digits don't name a card.", clause=self._last_four(column, typed))
        stored = self._normalised(column, typed)
        if entities.filter(value=stored).exists():
            return stored
        if mask_cards(stored) != stored:
            raise Unmatchable("Write a card's number with spaces, or with nothing between its digits.")
        alike = entities.alias(key=SearchKey("value")).filter(key=search_key(stored)).values_list("value", flat=True)
        if meant := next((each for each in alike[:20] if each.casefold() == stored.casefold()), None):
            if any_case:
                return stored
            raise Unmatchable(f"No {noun(column.entity_type)} is stored in that case of letters.", meant)
        if (form := unmatchable_form(column.entity_type, stored)) is None:
            return stored
        if form is not Form.SEVERAL and (error := self._pattern(column, typed)):
            raise error
        cause = _CAUSES.get(form, "That is no {noun} like the stored ones, so it would never match.")
        clause = self._last_four(column, typed) if form is Form.LAST_DIGITS else None
        raise Unmatchable(cause.format(noun=noun(column.entity_type)), clause=clause)

    def _normalised(self, column: Column, typed: str) -> str:
        width = len(self._mapping.entities[column.name].columns or ()) or 1
        is_joined = width > 1 and entity_kind(column.entity_type) not in ("address", "phone")
        pieces = re.split(r"(?<!\\)\|", typed) if is_joined else [typed]
        if is_joined and len(pieces) != width:
            raise Unmatchable(f"{column.name} is made of {width} columns. Give their values with | between them.")
        cells = [pl.Series(column.name, [re.sub(r"\\([|\\])", r"\1", each) if is_joined else each]) for each in pieces]
        try:
            stored: str | None = read_entities(cells, column.entity_type, self._mapping.phone_country, card_key())[0]
        except InputError:
            raise Unmatchable(f"{quoted(typed)} is a rounded number. Give all of its digits.") from None
        if stored is None:
            raise self._blank(column, typed)
        return stored

    def _blank(self, column: Column, typed: str) -> Unmatchable:
        clause = f"is_blank({self.columns.spelling(column)})"
        return Unmatchable(f"Imports read {quoted(typed)} as a blank.", clause=clause)

    def _last_four(self, column: Column, typed: str) -> str | None:
        found = _LAST_FOUR.fullmatch(typed)
        return f'ends_with({self.columns.spelling(column)}, "{found[1]}")' if found else None

    def _pattern(self, column: Column, typed: str) -> Unmatchable | None:
        """For text that stands for many values, the test that finds them."""
        name, bare = self.columns.spelling(column), typed.strip("*")
        if "•" in typed:
            return Unmatchable("Four digits don't name a card.", clause=self._last_four(column, typed))
        if parse_range(typed):
            return Unmatchable("A range is no single value.", clause=f"in_range({name}, {text_literal(typed)})")
        if found := parse_domain(typed):
            return Unmatchable("A domain is no address.", clause=f"domain({name}) == {text_literal(found.domain)}")
        if bare == typed:
            return None
        test = "starts_with" if typed.startswith(bare) else "ends_with" if typed.endswith(bare) else "contains"
        clause = f"{test}({name}, {text_literal(bare)})" if bare and "*" not in bare else None
        return Unmatchable("A * is no wildcard here.", clause=clause)


def _in_some_feature(cell: str) -> bool:
    """It reads every row if the answer is no, so it is asked only before a refusal."""
    texts = Transaction.objects.alias(text=Cast("features", TextField()))
    return texts.filter(Q(text__contains=json.dumps(cell)) | Q(text__contains=text_literal(cell))).exists()
