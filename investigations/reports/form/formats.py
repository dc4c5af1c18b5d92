"""Formats that FinCEN wants: ASCII text, phone numbers, tax ids, email addresses, rates and BSA ids."""

import re
from datetime import date
from decimal import Decimal

from anyascii import anyascii

from investigations.reports.form.codes import BANNED

LONGEST_EMAIL = 50  # p. 59. The schema takes more
_EMOJI = re.compile("[\u2600-\u27bf\U0001f000-\U0001faff]")  # which would be spelt as ":grinning:"


def to_ascii(text: str) -> str:
    """Printable ASCII on one line."""
    if not (text.isascii() and text.isprintable()):
        text = re.sub(r"[^ -~]", " ", anyascii(_EMOJI.sub(" ", text)))
    return " ".join(text.split())


def to_alnum(text: str) -> str:
    """The text in ASCII, without punctuation or spaces."""
    return re.sub(r"[^A-Za-z0-9]", "", to_ascii(text))


def is_banned(text: str) -> bool:
    return to_ascii(text).upper().replace("-", " ").strip(" .") in BANNED


def phone_parts(text: str) -> tuple[str, str] | None:
    """The number and its extension, or None if it is no phone number. North American numbers have no leading 1."""
    match = re.fullmatch(r"(?i)([+\d ()./-]+?)(?:,? ?(?:x|ext\.?) ?(\d{1,6}))?", to_ascii(text))
    if not match or not 7 <= len(digits := to_alnum(match[1])) <= 16 or len(set(digits)) == 1:
        return None
    return (digits[1:] if re.fullmatch(r"1[2-9]\d{9}", digits) else digits), match[2] or ""


def is_tin(text: str, foreign: bool = False) -> bool:
    """No tax id is one digit repeated, or digits that count up or down (p. 51)."""
    number = to_alnum(text)
    is_filler = len(set(number)) == 1 or (len(number) > 5 and number in "01234567890 09876543210")
    return bool(re.fullmatch(r"\w{1,25}" if foreign else r"\d{9}", number)) and not is_filler


def is_email(text: str) -> bool:
    address = to_ascii(text)
    return bool(re.fullmatch(r"[^@ ]+@[^@ ]+\.[^@ ]+", address)) and len(address) <= LONGEST_EMAIL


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
