"""Formats that FinCEN wants: ASCII text, state and country codes, phone numbers, rates and BSA ids."""

import re
from datetime import date
from decimal import Decimal

import phonenumbers
from anyascii import anyascii

from investigations.reports.form.codes import BANNED, US_STATES

_STATE_CODES = {name.upper(): code for code, name in US_STATES.items()}
_COUNTRY_CODES = {"USA": "US", "UNITEDSTATES": "US", "UNITEDSTATESOFAMERICA": "US", "UK": "GB"}


def to_ascii(text: str) -> str:
    """Printable ASCII on one line."""
    if not (text.isascii() and text.isprintable()):
        text = re.sub(r"[^ -~]", " ", anyascii(text))
    return " ".join(text.split())


def to_alnum(text: str) -> str:
    """The text in ASCII, without punctuation or spaces."""
    return re.sub(r"[^A-Za-z0-9]", "", to_ascii(text))


def is_banned(text: str) -> bool:
    return to_ascii(text).upper().replace("-", " ").strip(" .") in BANNED


def country_code(text: str) -> str:
    return _COUNTRY_CODES.get(to_alnum(text).upper(), to_alnum(text).upper())


def state_code(text: str) -> str:
    return _STATE_CODES.get(to_ascii(text).upper(), to_alnum(text).upper())


def phone_parts(text: str) -> tuple[str, str] | None:
    """The number and its extension, or None if it is no phone number. North American numbers have no leading 1."""
    match = re.fullmatch(r"(?i)([+\d ()./-]+?)(?:,? ?(?:x|ext\.?) ?(\d{1,6}))?", to_ascii(text))
    if not match or not 7 <= len(digits := to_alnum(match[1])) <= 16:
        return None
    return (digits[1:] if re.fullmatch(r"1[2-9]\d{9}", digits) else digits), match[2] or ""


def is_country(code: str) -> bool:
    return code in phonenumbers.SUPPORTED_REGIONS


def parse_day(text: str) -> date | None:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None


def parse_rate(text: str) -> Decimal | None:
    """A comma is refused: "1,085" is a rate of about one in half the world."""
    return (Decimal(text) or None) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,18})?", text) else None


def parse_dollars(text: str) -> int | None:
    return int(text.replace(",", "")) if re.fullmatch(r"[0-9]{1,14}|[0-9]{1,3}(,[0-9]{3}){1,4}", text) else None


def is_bsa_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{14}", text))
