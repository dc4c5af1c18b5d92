"""Normalisation of ids and entity values: cards, phones, e-mails, IPs, addresses and IBANs.

These spellings are stored, so changing one splits old from new.
"""

import ipaddress
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from email.utils import parseaddr
from functools import lru_cache

import idna
import phonenumbers
import polars as pl

from graphml.data import cards
from graphml.data.canonical_names import BLANKS, column_key, quoted
from graphml.data.cards import WHOLE_CARD
from graphml.data.cells import VALUE, apply, as_text, on_distinct, rewrite
from graphml.data.entity_kinds import entity_kind
from graphml.data.ibans import IBAN_LIKE, compact_iban, has_check_digits
from graphml.data.mapping import Mapping
from graphml.data.rejections import Rejections
from graphml.errors import InputError

MAX_KEY_CHARACTERS = 255
FORMER = "former:"  # with a link's name, heads its `former_entities` among the rows of a mapping with no id

_PLACEHOLDERS = (
    *BLANKS,
    *("none", "nil", "n.a.", "n.a", "n / a", "unknown", "(unknown)", "undefined", "missing", "(blank)", "(none)"),
    *("not available", "not applicable", "not provided", "not set", "(not set)", "tbd", "redacted"),
    *("#value!", "#ref!", "#name?", "#div/0!", "#num!", "#null!"),
)
_FILLER = r"[xX]{4,}|\+?(?:0[\s:.\-()]*){8,}"
_NO_VALUE = rf"^(?:[\p{{P}}\s]*|{_FILLER})$"
_NO_VALUE_OF_KIND = {
    "phone": r"^\+?(?:\d{0,3}0{9,}|0+|1+|2+|3+|4+|5+|6+|7+|8+|9+|0?1234567890?)$",
    "email": r"^(?:none|null|na|n/a|noemail|no-email|no_email|nomail|unknown)@|^test@test\.com$",
    "ip": r"^(?:0\.0\.0\.0|::)$",
}
_ROUNDED = r"^\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+$"
_WHOLE_FLOAT = r"^-?\d+[.,]00?$"
# Text that no rule below has anything to say about.
_PLAIN_KEY = re.compile(rf"(?!{_ROUNDED}|{_WHOLE_FLOAT}|(?:{_FILLER})$)[A-Za-z0-9][A-Za-z0-9_.:@+-]{{0,99}}")
# Text that needs no trimming, unquoting or Unicode tables, so that Python and Polars read it alike.
_USUAL = re.compile(rf"(?!{_ROUNDED}|{_WHOLE_FLOAT})[+(]{{0,2}}[A-Za-z0-9](?:[ -~]{{0,200}}[!-~])?")
_IS_FILLER = re.compile(_FILLER).fullmatch
# An international phone number can pass for a card by chance, and its prefix shows that it is none.
_INTERNATIONAL = r"^(?:\(?\+|00)(?:\D*\d){1,15}$"
_ADDRESS_STEPS = ((r"(\D)\.", "${1} "), (r"\.(?:\s|$)|[,;]", " "), (r"\s+", " "))
_ADDRESS_STEPS_IN_PYTHON = [(re.compile(old), new.replace("${1}", r"\1")) for old, new in _ADDRESS_STEPS]


def card_columns(mapping: Mapping) -> set[str]:
    """The columns of entities that are cards, by `column_key`."""
    links = [link for link, entity in mapping.entities.items() if entity_kind(entity.type) == "card"]
    return {column_key(column) for link in links for column in mapping.entity_columns(link)}


def read_keys(column: pl.Series) -> pl.Series:
    """Ids stay text, but 123.0 is the 123 that a spreadsheet or a data frame made a float of."""
    text = as_text(column)
    if column.dtype.is_float():
        rounded = (column.fill_nan(None).abs() > (2**53 if column.dtype == pl.Float64 else 2**24)).any()
    else:
        rounded = column.dtype == pl.String and text.str.contains(_ROUNDED).any()
    if rounded:
        raise InputError(
            f"Column {quoted(column.name)} has ids that were turned into rounded numbers (like 1.23E+15), so digits "
            "are lost. Export the file again with this column as text, and don't save it from a spreadsheet."
        )
    if text.str.contains(r"[^\x00-\x7f]").any():  # what looks the same is the same
        text = text.str.normalize("NFC").str.replace_all("[\xa0\u2007\u202f]", " ")
    return rewrite(text, _WHOLE_FLOAT, lambda value: re.split("[.,]", value)[0])


def is_plain_key(value: str) -> bool:
    """Whether an id surely reads as it is written."""
    return bool(_PLAIN_KEY.fullmatch(value)) and value.lower() not in _PLACEHOLDERS


def is_plain_text(value: str) -> bool:
    """Whether a cell surely needs no trimming, is no blank and holds no card's number."""
    return is_usual_entity(value, None) and value.lower() not in BLANKS


def is_usual_entity(value: str, kind: str | None) -> bool:
    """Whether `read_usual_entity` can read it."""
    if not _USUAL.fullmatch(value):
        return False
    if not cards.may_hold_card(value) or compact_iban(value):
        return True
    if kind is None:  # a long number, such as a shop's id for a customer
        return cards.hide_in_text(value, b"") == value
    return kind in ("card", "phone") and bool(re.search(WHOLE_CARD if kind == "card" else _INTERNATIONAL, value))


def read_usual_entity(value: str, kind: str | None, country: str | None, card_key: bytes) -> str | None:
    """As `read_entities`, whose calls to Polars would take a live request most of a millisecond for each column."""
    if _is_placeholder(value):
        return None
    if iban := compact_iban(value):
        return iban
    if kind == "card":
        return cards.hide_whole_card(value, card_key) if re.search(WHOLE_CARD, value) else value
    if kind == "address":
        value = value.lower()
        for old, new in _ADDRESS_STEPS_IN_PYTHON:
            value = old.sub(new, value)
        return value.strip()
    if kind is None:
        return value
    pattern, respell = _respelling(kind, country)
    value = respell(value) if re.search(pattern, value) else value
    return None if re.search(_NO_VALUE_OF_KIND[kind], value) else value


def usual_address(parts: Sequence[str | None]) -> str | None:
    """The text that `read_entities` joins an address's cells into: empty if they name none, and None if unusual."""
    if not all(is_usual_entity(part, "address") and not _is_placeholder(part) for part in parts if part):
        return None
    joined = " ".join(filter(None, parts)) if parts[0] else ""
    return joined if not joined or (is_usual_entity(joined, "address") and not _is_placeholder(joined)) else None


def _is_placeholder(value: str) -> bool:
    return value.lower() in _PLACEHOLDERS or bool(_IS_FILLER(value))


def reject_long_keys(keys: pl.Series, column: pl.Series, rejections: Rejections) -> None:
    too_long = keys.str.len_chars() > MAX_KEY_CHARACTERS
    rejections.add(too_long, column, f"is over the limit of {MAX_KEY_CHARACTERS} characters")


def read_entities(columns: Sequence[pl.Series], entity_type: str, country: str | None, card_key: bytes) -> pl.Series:
    """The entity that each row's cells name, or null where they name none."""
    kind = entity_kind(entity_type)

    def normalise(text: pl.Series) -> pl.Series:
        if not (is_like := text.str.contains(IBAN_LIKE)).any():
            return _normalise(text, kind, country, card_key)
        ibans = rewrite(text.set(~is_like.fill_null(False), None), IBAN_LIKE, compact_iban)
        return ibans.fill_null(_normalise(text.set(ibans.is_not_null(), None), kind, country, card_key))

    return _joined(columns, kind, normalise)


def former_entities(
    columns: Sequence[pl.Series], entity_type: str, country: str | None, card_key: bytes
) -> pl.Series | None:
    """As `read_entities` with IBANs as they are written, or None if there are none.

    Homes from before IBANs had one spelling hold rows that are named by a hash of these.
    """
    if not any(column.dtype == pl.String and as_text(column).str.contains(IBAN_LIKE).any() for column in columns):
        return None
    kind = entity_kind(entity_type)

    def as_stored(value: str) -> str:
        iban = compact_iban(value)
        is_spared = not iban or (iban == value.replace(" ", "") and has_check_digits(iban))
        return value if is_spared else cards.hide_in_text(value, card_key)

    return _joined(columns, kind, lambda text: _normalise(rewrite(text, IBAN_LIKE, as_stored), kind, country, card_key))


def _joined(columns: Sequence[pl.Series], kind: str | None, normalise: Callable[[pl.Series], pl.Series]) -> pl.Series:
    if len(columns) == 1:
        return on_distinct(columns[0], lambda cells: normalise(without_placeholders(read_keys(cells))))
    parts = pl.DataFrame({str(n): without_placeholders(read_keys(column)) for n, column in enumerate(columns)})
    if kind in ("address", "phone"):
        # Pieces of one value. An address may lack its second line, but without the first it is only a town.
        present = pl.first().is_not_null() if kind == "address" else pl.last().is_not_null()
        joined = parts.select(pl.when(present).then(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)))
        return on_distinct(joined.to_series(), normalise)
    parts = pl.DataFrame([on_distinct(part, normalise).str.replace_all(r"[|\\]", r"\${0}") for part in parts])
    return parts.select(pl.concat_str(pl.all(), separator="|")).to_series()


def without_placeholders(text: pl.Series) -> pl.Series:
    placeholder = VALUE.str.to_lowercase().is_in(_PLACEHOLDERS) | VALUE.str.contains(_NO_VALUE)
    return apply(text, pl.when(~placeholder).then(VALUE))


def _normalise(text: pl.Series, kind: str | None, country: str | None, card_key: bytes) -> pl.Series:
    text = text.str.normalize("NFKC") if kind else text
    if kind == "card":
        return cards.hide_card_column(text, card_key)
    text = text.zip_with(text.str.contains(_INTERNATIONAL) & (kind == "phone"), cards.hide_cards(text, card_key))
    if kind == "address":
        return _addresses(text)
    if kind is None:
        return text
    text = rewrite(text, *_respelling(kind, country))
    return text.set(text.str.contains(_NO_VALUE_OF_KIND[kind]), None)


def _respelling(kind: str, country: str | None) -> tuple[str, Callable[[str], str]]:
    """Which phones, e-mails or IPs may have another spelling, and what gives it."""
    if kind == "phone":
        return r"\d" if country else r"\D|^00", lambda value: _phone(value, country)
    return ("@", _email) if kind == "email" else (":", _ip)  # an IPv4 address that parses has only one spelling


@lru_cache(maxsize=100_000)
def _phone(value: str, country: str | None) -> str:
    match = re.fullmatch(r"(?i)(?:tel:)?([+\d\s()./\-\u2010-\u2015]*\d\)?)(?:[\s,]*(?:x|ext\.?) ?(\d+))?", value)
    if not match:
        return value
    written, extension = match[1], f"x{match[2]}" if match[2] else ""
    digits = re.sub(r"\D", "", written) if written.isascii() else phonenumbers.normalize_digits_only(written)
    if written[0] == "+" and (prefix := _needless_prefix(digits[:3], country)) and not prefix.match(digits):
        return f"+{digits}{extension}"  # as below, in a fifth of the time
    with suppress(phonenumbers.NumberParseException):
        # Nearly every country dials 00 for abroad, but only a valid number shows that this is what 00 means.
        abroad = not country and written.startswith("00")
        number = phonenumbers.parse("+" + written[2:] if abroad else written, country)
        if phonenumbers.is_valid_number(number) if abroad else phonenumbers.is_possible_number(number):
            return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164) + extension
    return ("+" if "+" in written else "") + digits + extension


@lru_cache(maxsize=10_000)
def _needless_prefix(start: str, country: str | None) -> re.Pattern[str] | None:
    """What an international number with those first digits begins with if parsing may respell it. None if any may."""
    for code in (int(start[:length]) for length in (1, 2, 3)):
        region = phonenumbers.region_code_for_country_code(code)
        if start[0] != "0" and (plan := phonenumbers.PhoneMetadata.metadata_for_region_or_calling_code(code, region)):
            return re.compile(f"{code}(?:0|{plan.national_prefix_for_parsing or 0})")
    return None if country else re.compile("0")  # at home, an unknown code may be the way to dial abroad


def _email(value: str) -> str:
    address = (parseaddr(value)[1] if "<" in value else value).lower().removeprefix("mailto:")
    match = re.fullmatch(r"([^@\s]+)@([^@\s]+?)\.?", address)
    if not match:
        return value
    with suppress(UnicodeError):
        return f"{match[1]}@{idna.decode(match[2]) if 'xn--' in match[2] else match[2]}"
    return address


@lru_cache(maxsize=100_000)
def _ip(value: str) -> str:
    try:
        address = ipaddress.IPv6Address(value.removeprefix("[").removesuffix("]"))
    except ValueError:
        return value
    return str(address.ipv4_mapped or address)


def _addresses(text: pl.Series) -> pl.Series:
    folded = rewrite(text.str.to_lowercase(), r"[^\x00-\x7f]", _without_accents)
    for old, new in _ADDRESS_STEPS:
        folded = folded.str.replace_all(old, new)
    return folded.str.strip_chars().replace("", None)


def _without_accents(value: str) -> str:
    letters = unicodedata.normalize("NFD", value.casefold().replace("\u2019", "'"))
    return unicodedata.normalize("NFC", re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", letters))
