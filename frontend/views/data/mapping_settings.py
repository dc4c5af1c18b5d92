"""The keys of a mapping that say how values are written, as fields of a form."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from frontend.views.data.column_uses import listed
from graphml.data.proposal.questions import Keys, set_keys

ENCODINGS = {
    "": "UTF-8 or UTF-16",
    "cp1252": "Windows (CSV from Excel)",
    "cp1250": "Windows, Central Europe",
    "utf-16-le": "UTF-16 with no byte-order mark",
}
DATE_ORDERS = {"": "As the file shows", "day-first": "Day first (31/12)", "month-first": "Month first (12/31)"}
_UNITS = {"": "Dates and times", "s": "Seconds", "ms": "Milliseconds", "us": "Microseconds", "ns": "Nanoseconds"}
_UNITS |= {"m": "Minutes", "h": "Hours", "d": "Days"}
_LINES = {"": "Are transactions of their own", "steps": "Are steps of one payment", "items": "Are items of one order"}
_SIGNS = {"": "Stays on the amount", "+": "Plus is a credit", "-": "Minus is a credit"}
_FLAGS = ("amount.minor_units", "amount.per_line", "currency.inverse")
_LISTS = (
    "label_values.fraud",
    "label_values.legitimate",
    "completed.pending",
    "completed.declined",
    "amount.direction.debit",
    "keep_na",
)


@dataclass(frozen=True)
class Setting:
    key: str  # its path in the mapping
    label: str
    hint: str = ""
    choices: dict[str, str] = field(default_factory=dict)
    about: str = ""
    in_view: bool = False  # and not among those for unusual files
    value: str = ""
    note: str = ""  # what the proposal says to check

    @property
    def options(self) -> list[tuple[str, str]]:
        """For a template, to which `choices.items` would be the choice that is called "items"."""
        return list(self.choices.items())


_DECIMALS = {"": "As the file shows", ".": "Point (1,234.50)", ",": "Comma (1.234,50)"}
_WAIT = "With no chargeback by then, a transaction counts as legitimate. 60d is 60 days."
SETTINGS = [
    Setting("timezone", "Time zone", "UTC", in_view=True),
    Setting(
        "time.zone",
        "Zone of the file's times",
        "UTC",
        about="For times that don't name theirs, if it isn't the zone above.",
    ),
    Setting("date_order", "Dates such as 03/04", choices=DATE_ORDERS, in_view=True),
    Setting("time.format", "Format of the time", "%d%m%y %H%M", about="Only if it isn't recognised."),
    Setting("time.unit", "The time column holds", choices=_UNITS),
    Setting("time.origin", "Counted from", "1970-01-01", about="For a time that is a number."),
    Setting("currency.base", "Currency", "USD", in_view=True),
    Setting("currency.rates", "Exchange rates", "EUR = 1.08", about="What one unit of each other currency is worth."),
    Setting(
        "currency.inverse",
        "Rates give",
        choices={"": "Base per unit", "true": "Units per base"},
    ),
    Setting("amount.minor_units", "Amounts are in", choices={"": "Whole units", "true": "Minor units (cents)"}),
    Setting("amount.credit_sign", "An amount's sign", choices=_SIGNS, about="On a credit, payer and payee swap."),
    Setting("amount.direction.debit", "Words for a debit", "D, debit"),
    Setting("lines", "Lines with one id", choices=_LINES),
    Setting("amount.per_line", "An item's line has", choices={"": "The order's amount", "true": "Its own amount"}),
    Setting("completed.pending", "Words for pending", "pending, uncaptured"),
    Setting("completed.declined", "Words for declined", "failed, refused"),
    Setting("decimal", "Decimal mark", choices=_DECIMALS),
    Setting("legitimate_after", "Chargebacks come within", "60d", about=_WAIT, in_view=True),
    Setting("label_values.fraud", "Label for fraud", "1, yes, true"),
    Setting("label_values.legitimate", "Label for legitimate", "0, no, false"),
    Setting("label_values.others", "Any other label", choices={"": "Rejects its row", "unknown": "Counts as unknown"}),
    Setting("label_delay", "Labels are known after", "7d", about="For labels that have no time of their own."),
    Setting("encoding", "Encoding", choices=ENCODINGS),
    Setting("keep_na", "Features where NA is a value", "country", about="Such as Namibia. Elsewhere it is a blank."),
    Setting("phone_country", "Country of phones", "GB", about="For numbers with no country code."),
]


def write_setting(keys: Keys, path: str, text: str) -> None:
    """A value that doesn't parse is kept as it was typed, and the mapping's own check says what is wrong with it."""
    value: Any = text
    if path in _LISTS:
        value = tuple(listed(text))
    elif path in _FLAGS:
        value = text == "true"
    elif path == "time.origin":
        with suppress(ValueError):
            value = datetime.fromisoformat(text)
    elif path == "currency.rates":
        pairs = [re.fullmatch(r"(\w*)[\s=:]*(.*)", pair, re.DOTALL) for pair in listed(text)]
        value = {pair[1]: typed_number(pair[2] or "?") for pair in pairs if pair}
    set_keys(keys, {path: value or None})


def typed_number(text: str) -> Decimal | str:
    return Decimal(text) if re.fullmatch(r"\d+(\.\d+)?", text, re.ASCII) else text
