"""An address as FinCEN takes it (pp. 38-41 and 143)."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from investigations.reports.form.formats import to_alnum, to_ascii
from investigations.reports.form.states import STATES, TERRITORIES

_OTHER_NAMES = {"USA": "US", "UNITEDSTATESOFAMERICA": "US", "UK": "GB", "UNITEDKINGDOM": "GB", "CAN": "CA", "MEX": "MX"}
UNINHABITED = "UM"  # which FinCEN prohibits


@dataclass(frozen=True)
class FiledAddress:
    """A part that FinCEN wouldn't take is blank."""

    street: str
    city: str
    state: str
    zip: str
    country: str

    @property
    def has_states(self) -> bool:
        return self.country in (*STATES, *TERRITORIES)

    @property
    def in_us(self) -> bool:
        return self.country in ("US", *TERRITORIES)


def filed_address(values: Mapping[str, str]) -> FiledAddress:
    country, postal = country_code(values["country"]), to_alnum(values["zip"]).upper()
    state = country if country in TERRITORIES else state_code(values["state"], country)
    if state in TERRITORIES:
        country = state
    if country in ("US", *TERRITORIES):
        # The last four digits are only filler if they are all zeros or nines.
        found = re.fullmatch(r"(\d{5})(?:0000|9999)|(\d{5}|\d{9})", postal)
        postal = found[1] or found[2] if found else ""
    street, city = to_ascii(values["street"]), to_ascii(values["city"])
    return FiledAddress(street, city, state, postal if len(postal) <= 9 else "", country)


def written_address(values: Mapping[str, str]) -> str:
    """As it was typed, on one line."""
    region = f"{values['state']} {values['zip']}".strip()
    return ", ".join(filter(None, [values["street"], values["city"], region, values["country"]]))


def country_code(text: str) -> str:
    """From its ISO code or English name. Blank if it is neither."""
    return _OTHER_NAMES.get(_key(text)) or _codes("").get(_key(text), "")


def state_code(text: str, country: str) -> str:
    """From its code or name. Blank if the country has no such state."""
    return _codes(country).get(_key(text), "") if country in STATES else ""


@cache
def _codes(country: str) -> dict[str, str]:
    """A country's states, or else the countries, by code and by name."""
    names = STATES.get(country) or _countries()
    return {_key(spelling): code for code, name in names.items() for spelling in (name, code)}


def _countries() -> dict[str, str]:
    """ISO 3166-1, of which the time zone database keeps a copy."""
    lines = (files("tzdata") / "zoneinfo" / "iso3166.tab").read_text(encoding="utf-8").splitlines()
    return {line[:2]: line[3:] for line in lines if not line.startswith(("#", UNINHABITED))}


def _key(text: str) -> str:
    return to_alnum(text).upper()
