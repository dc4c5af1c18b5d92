"""Reading a value that someone types for a list, and refusing one that no transaction could match."""

import re
from contextlib import suppress
from enum import Enum, auto
from ipaddress import ip_address

import polars as pl

from graphml.data.canonical_names import quoted
from graphml.data.cards import display_value, is_hashed_card
from graphml.data.entities import MAX_KEY_CHARACTERS, entity_kind, read_entities
from graphml.data.patterns import DOMAIN, Pattern, parse_domain, parse_range
from graphml.errors import InputError
from graphml.humanize import noun
from scoring.decisions.list_patterns import parse_pattern
from scoring.events.log import card_key
from scoring.models import Entity
from scoring.search_keys import SearchKey, search_key
from scoring.sources.mappings import current_mapping, mapping_of, required_version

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
    mapping = current_mapping()
    return sorted({entity.type for entity in mapping.entities.values()}) if mapping else []


def listable_value(entity_type: str, text: str) -> str:
    """The value to store for typed text. One of an odd form is taken only where the data has such values."""
    required_version()
    if entity_type not in (types := entity_types()):
        raise InputError(f"There is no entity type {quoted(entity_type)}. The types are: {', '.join(types) or 'none'}.")
    if len(text) > MAX_KEY_CHARACTERS or not text.isprintable():
        raise InputError(f"The value is over {MAX_KEY_CHARACTERS} characters, or has one that can't be printed.")
    if "•" in text:
        raise InputError("Four digits don't name a card. Enter its whole number, or list it from the card's own page.")
    if pattern := parse_pattern(entity_type, text.strip()):
        _check_pattern(entity_type, pattern)
        return pattern.value
    if (value := _normalised(entity_type, text)) is None:
        raise InputError(f"{quoted(text)} is blank or a placeholder, and names no entity.")
    if form := unmatchable_form(entity_type, value):
        hint = _HINTS.get(entity_kind(entity_type) or "", "") if form is Form.MALFORMED else ""
        raise InputError(_CAUSES[form].format(noun=noun(entity_type)) + hint)
    return value


def unmatchable_form(entity_type: str, value: str) -> Form | None:
    """A normalised value's form, if no entity of the type is of that form."""
    kind = entity_kind(entity_type)
    form = _form(kind, value)
    if (form is Form.PROPER and kind != "phone") or Entity.objects.filter(type=entity_type, value=value).exists():
        return None
    stored = _stored_forms(entity_type)
    if form is Form.PROPER:
        return Form.INTERNATIONAL if Form.NATIONAL in stored and Form.PROPER not in stored else None
    is_usual = stored.count(form) > USUAL_SHARE * len(stored)
    is_card_token = kind == "card" and form is Form.MALFORMED
    return None if is_usual or ((form is Form.NATIONAL or is_card_token) and Form.PROPER not in stored) else form


def refuse_other_case(entity_type: str, value: str) -> None:
    """For a value that no entity has."""
    keys = {search_key(each) for each in (value, value.lower(), value.upper(), value.title())}
    alike = Entity.objects.alias(key=SearchKey("value")).filter(key__in=keys).order_by("pk")
    for stored_type, stored in alike.values_list("type", "value"):
        if stored_type == entity_type and stored.casefold() == value.casefold():
            raise OtherCaseError(
                f"No transaction has the {entry_name(entity_type, value)}, and case counts. "
                f"Did you mean {display_value(stored)}? To list it as typed, confirm that."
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
            if value := pattern.value if pattern else _normalised(entity_type, text):
                names.append(entry_name(entity_type, value))
    return names


def _normalised(entity_type: str, text: str) -> str | None:
    country = mapping_of(required_version()).phone_country
    value: str | None = read_entities([pl.Series("value", [text])], entity_type, country, card_key())[0]
    return value


def _check_pattern(entity_type: str, pattern: Pattern) -> None:
    for network in pattern.networks:
        if network.prefixlen < SHORTEST_PREFIX[network.version]:
            raise InputError(f"That range is too wide. The widest is a /{SHORTEST_PREFIX[network.version]}.")
    stored = _stored_forms(entity_type)
    if stored and Form.PROPER not in stored:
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
