"""Reading a value that someone types for a list, and refusing one that no transaction could match."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cache, partial
from ipaddress import ip_address

import polars as pl

from graphml.data.canonical_names import NA, quoted
from graphml.data.cards import display_value, hide_cards, is_hashed_card, mask_cards
from graphml.data.cells import as_text, without_blanks
from graphml.data.entities import MAX_KEY_CHARACTERS, read_entities
from graphml.data.entity_kinds import entity_kind
from graphml.data.feature_columns import NA_IS_BLANK, with_na
from graphml.data.mapping import Mapping
from graphml.data.patterns import DOMAIN, Pattern, parse_domain, parse_range
from graphml.errors import InputError
from graphml.history.schema import CONNECTION, key_type
from graphml.humanize import noun
from scoring.db.bulk_sql import in_chunks
from scoring.decisions.list_patterns import parse_pattern
from scoring.events.log import card_key
from scoring.models import Entity
from scoring.search_keys import SearchKey, search_key
from scoring.sources.mappings import mappings_by_source, required_version

SAMPLED = 200  # of a type's newest values
USUAL_SHARE = 0.05
SHORTEST_PREFIX = {4: 8, 6: 16}  # by IP version


class OtherCaseError(InputError):
    """A typed value is unknown, and one that differs only in case is known."""


class Form(Enum):
    """What a normalised value looks like."""

    PROPER = auto()
    SEVERAL = auto()
    PATTERN = auto()
    WILDCARD = auto()
    LAST_DIGITS = auto()
    NATIONAL = auto()
    INTERNATIONAL = auto()  # where the stored phones are national
    MALFORMED = auto()


_CAUSES = {
    Form.SEVERAL: "That is more than one value. Add each by itself.",
    Form.PATTERN: "Ranges work only for a type named like ip, and domains for one named like email.",
    Form.WILDCARD: "Wildcards match nothing. A list takes a whole value, an IP range such as 203.0.113.0/24, or an "
    "e-mail domain such as *@example.com.",
    Form.LAST_DIGITS: "A few digits don't name a {noun}. Enter its whole number, or list it from its own page.",
    Form.NATIONAL: "The stored phone numbers have their country code. Enter it too, as in +44 20 7946 0958.",
    Form.INTERNATIONAL: "The stored phone numbers have no country code. Enter it as your data has it.",
    Form.MALFORMED: "That is no {noun} like the stored ones, so it would never match.",
}
_HINTS = {
    "ip": " Enter an address, or a range such as 203.0.113.0/24 or 203.0.113.5-203.0.113.9.",
    "email": " Enter an address, or a domain as *@example.com.",
}


def entity_types() -> list[str]:
    """Those of every source."""
    return sorted({entity.type for mapping in mappings_with("") for entity in mapping.entities.values()})


def mappings_with(entity_type: str) -> list[Mapping]:
    """Those of the sources that have entities of a type, or with no type, of all. The first source's comes first."""
    mappings = mappings_by_source().values()
    return [each for each in mappings if entity_type in ("", *(entity.type for entity in each.entities.values()))]


def check_entity_type(entity_type: str) -> None:
    required_version()
    if entity_type not in (types := entity_types()):
        raise InputError(f"There is no entity type {quoted(entity_type)}. The types are: {', '.join(types) or 'none'}.")


def listable_value(entity_type: str, text: str) -> str:
    [value] = listable_values(entity_type, [text])
    if isinstance(value, InputError):
        raise value
    return value


def listable_values(entity_type: str, texts: Sequence[str]) -> list[str | InputError]:
    """For each typed text, the value to store, or why it is refused. With no type, they are a feature's text.

    One of an odd form is taken only where the data has such values.
    """
    if entity_type:
        check_entity_type(entity_type)
    faults = [_fault(text) for text in texts]
    values = _normalised(entity_type, ["" if fault else text for text, fault in zip(texts, faults, strict=True)])
    stored_forms, results = cache(partial(_stored_forms, entity_type)), list[str | InputError]()
    for text, fault, value in zip(texts, faults, values, strict=True):
        try:
            results.append(InputError(fault) if fault else _listable(entity_type, text, value, stored_forms))
        except InputError as error:
            results.append(error)
    return results


def _fault(text: str) -> str:
    if len(text) > MAX_KEY_CHARACTERS or not text.isprintable():
        return f"The value is over {MAX_KEY_CHARACTERS} characters, or has one that can't be printed."
    if "•" in text:
        return "Four digits don't name a card. Enter its whole number, or list it from the card's own page."
    return ""


def _listable(entity_type: str, text: str, value: str | None, stored_forms: Callable[[], list[Form]]) -> str:
    if pattern := parse_pattern(entity_type, text.strip()):
        _check_pattern(entity_type, pattern, stored_forms())
        return pattern.value
    if value is None and not entity_type and text.strip() == NA:
        raise InputError(NA_IS_BLANK)
    if value is None:
        raise InputError(f"{quoted(text)} is blank or a placeholder, and names no entity.")
    if not entity_type:
        if mask_cards(value) != value:
            raise InputError("Write a card's number with spaces, or with nothing between its digits.")
        if value.startswith("*") or value.endswith("*"):
            raise InputError("Wildcards match nothing. A list of text takes whole values.")
    elif form := unmatchable_form(entity_type, value, stored_forms):
        hint = _HINTS.get(entity_kind(entity_type) or "", "") if form is Form.MALFORMED else ""
        raise InputError(_CAUSES[form].format(noun=noun(entity_type)) + hint)
    return value


def unmatchable_form(entity_type: str, value: str, stored_forms: Callable[[], list[Form]] | None = None) -> Form | None:
    """A normalised value's form, if no entity of the type is of that form. `stored_forms` spares a query."""
    kind = entity_kind(entity_type)
    form = _form(kind, value)
    if form is Form.PROPER and kind != "phone":
        return None
    stored = stored_forms() if stored_forms else _stored_forms(entity_type)
    if form is Form.PROPER:
        odd = Form.INTERNATIONAL if Form.NATIONAL in stored and Form.PROPER not in stored else None
    else:
        is_usual = stored.count(form) > USUAL_SHARE * len(stored)
        is_card_token = kind == "card" and form is Form.MALFORMED
        odd = None if is_usual or ((form is Form.NATIONAL or is_card_token) and Form.PROPER not in stored) else form
    return odd if odd and not Entity.objects.filter(type=entity_type, value=value).exists() else None


def other_cases(entity_type: str, values: Collection[str]) -> dict[str, str]:
    """For values that no entity has, the stored one that differs only in case, as it is shown."""
    keys = {search_key(each) for value in values for each in (value, value.lower(), value.upper(), value.title())}
    stored: dict[str, str] = {}
    for some in in_chunks(sorted(keys)):
        alike = Entity.objects.alias(key=SearchKey("value")).filter(key__in=some).order_by("-pk")
        stored |= {each.casefold(): each for kind, each in alike.values_list("type", "value") if kind == entity_type}
    return {value: display_value(stored[value.casefold()]) for value in values if value.casefold() in stored}


def refuse_other_case(entity_type: str, value: str) -> None:
    """For a value that no entity has."""
    if meant := other_cases(entity_type, [value]).get(value):
        raise OtherCaseError(
            f"No transaction has the {entry_name(entity_type, value)}, and case counts. "
            f"Did you mean {meant}? If it is meant as typed, confirm that."
        )


def entry_name(entity_type: str, value: str) -> str:
    """What the audit log calls a listed entity."""
    return f"{noun(entity_type)} {display_value(value)}"


def entry_names(text: str) -> list[str]:
    """Every `entry_name` that typed text may be a spelling of."""
    names = []
    for entity_type in entity_types() if text else ():
        pattern = parse_pattern(entity_type, text)
        with suppress(InputError):
            if value := pattern.value if pattern else _normalised(entity_type, [text])[0]:
                names.append(entry_name(entity_type, value))
    return names


def _normalised(entity_type: str, texts: Sequence[str]) -> list[str | None]:
    cells, mappings = pl.Series("value", texts, pl.String), mappings_with(entity_type)
    if not entity_type:
        read = hide_cards(without_blanks(as_text(cells)), card_key())
        return (with_na(read, cells) if any(mapping.keep_na for mapping in mappings) else read).to_list()
    country = next((mapping.phone_country for mapping in mappings if mapping.phone_country), None)
    return read_entities([cells], entity_type, country, card_key()).to_list()


def _check_pattern(entity_type: str, pattern: Pattern, stored: list[Form]) -> None:
    for network in pattern.networks:
        if network.prefixlen < SHORTEST_PREFIX[network.version]:
            raise InputError(f"That range is too wide. The widest is a /{SHORTEST_PREFIX[network.version]}.")
    connections = Entity.objects.filter(type=key_type(entity_type, CONNECTION))  # of addresses with ports or proxies
    if stored and Form.PROPER not in stored and not connections.exists():
        raise InputError(f"The stored values of {entity_type} are no addresses, so {pattern.value} would never match.")


def _stored_forms(entity_type: str) -> list[Form]:
    """Listed entities are left out, since they may have been typed and never seen."""
    newest = Entity.objects.filter(type=entity_type, list_entries=None).order_by("-pk")[:SAMPLED]
    kind = entity_kind(entity_type)
    return [_form(kind, value) for value in newest.values_list("value", flat=True)]


def _form(kind: str | None, value: str) -> Form:
    if _is_proper(kind, value):
        return Form.PROPER
    if parse_range(value) or parse_domain(value):
        return Form.PATTERN if kind is None else Form.MALFORMED
    if kind in ("card", "phone") and re.fullmatch(r"(?:[\W_xX]*|\D*\s)\d{4}|\d{1,6}", value):
        return Form.LAST_DIGITS
    if "*" in value:
        return Form.WILDCARD
    if kind == "phone" and re.fullmatch(r"\d{7,15}(?:x\d+)?", value):
        return Form.NATIONAL
    if re.search("[,;]", value) or sum(_is_proper(kind, part) for part in value.split()) > 1:
        return Form.SEVERAL
    return Form.MALFORMED


def _is_proper(kind: str | None, value: str) -> bool:
    match kind:
        case "ip":
            with suppress(ValueError):
                return bool(ip_address(value))
            return False
        case "email":
            return bool(re.fullmatch(rf"[^@\s*,;]+@{DOMAIN}", value))
        case "phone":
            return bool(re.fullmatch(r"\+\d{7,15}(?:x\d+)?", value))
        case "card":
            return is_hashed_card(value)
    return not (re.search("[*,;]", value) or parse_range(value) or parse_domain(value))
