"""International bank account numbers (ISO 13616), which are written with or without spaces, and in either case."""

import re

_SPACES = r"[ \xa0\u2007\u2009\u202f]*"
# An IBAN's outline, read alike by Python and by Polars.
IBAN_LIKE = rf"^[A-Za-z]{{2}}(?:{_SPACES}[0-9]){{2}}(?:{_SPACES}[A-Za-z0-9]){{11,30}}$"
_IBAN_LIKE = re.compile(IBAN_LIKE)
_COUNTRIES = {  # by the length of their IBANs
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_LENGTHS = {country: length for length, countries in _COUNTRIES.items() for country in countries.split()}
_IN_TEXT = re.compile(
    "|".join(
        rf"\b(?:{countries.replace(' ', '|')})[0-9]{{2}}(?: ?[A-Z0-9]){{{length - 4}}}\b"
        for length, countries in _COUNTRIES.items()
    ),
    re.IGNORECASE | re.ASCII,
)


def compact_iban(value: str) -> str | None:
    """The value in capitals and without spaces if it is an IBAN, even a mistyped one, or else None."""
    if not _IBAN_LIKE.fullmatch(value):
        return None
    iban = "".join(value.split()).upper()
    if _LENGTHS.get(iban[:2]) != len(iban):
        # A country that is not listed. One digest in a hundred with this outline passes the check too.
        return iban if (len(value) > len(iban) or value == iban) and has_check_digits(iban) else None
    return iban if re.fullmatch(r"[A-Z]{0,4}[0-9]+", iban[4:]) or has_check_digits(iban) else None


def is_loose_iban(value: str) -> bool:
    """Whether it is an IBAN with spaces or small letters."""
    return compact_iban(value) not in (None, value)


def has_check_digits(iban: str) -> bool:
    """Whether the third and fourth characters of a compact IBAN are right."""
    return int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97 == 1


def without_ibans(text: str) -> str:
    """With each IBAN blanked out, so that the rest stays in its place."""

    def blanked(value: str) -> str:
        return "#" * len(value) if compact_iban(value) else value

    return _IN_TEXT.sub(lambda found: blanked(found[0]), blanked(text))
