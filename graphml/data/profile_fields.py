"""The names of a profile's fields. Any name is allowed, and those that a report's form has are spelt one way."""

import re
from collections.abc import Mapping
from functools import lru_cache

from graphml.data.canonical_names import column_key, masked_whole

NAME_FIELDS = ("name", "first_name", "middle_name", "last_name", "organization")
ADDRESS_FIELDS = ("street", "city", "state", "zip", "country")
REPORT_FIELDS = (*NAME_FIELDS, "email", "phone", "birth_date", "tin", "occupation", *ADDRESS_FIELDS, "account")
LONGEST_FIELD_NAME = 64
MOST_FIELDS = 100

_OTHER_NAMES = {
    "name": ("full_name", "customer_name"),
    "first_name": ("given_name", "forename"),
    "last_name": ("surname", "family_name"),
    "organization": ("organisation", "business_name", "company_name"),
    "email": ("email_address",),
    "phone": ("phone_number", "telephone"),
    "birth_date": ("date_of_birth", "dob", "birthday"),
    "tin": ("tax_id", "ssn"),
    "street": ("street_address",),
    "zip": ("zip_code", "postcode", "postal_code"),
}
_BY_KEY = {column_key(name): field for field in REPORT_FIELDS for name in (field, *_OTHER_NAMES.get(field, ()))}
_LABELS = {"email": "E-mail", "zip": "Postal code", "tin": "Tax ID", "birth_date": "Date of birth"}
_ACRONYMS = {"kyc", "kyb", "aml", "pep", "cdd", "edd", "id", "vat", "iban", "ip", "crm", "url", "mcc"}
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


@lru_cache(maxsize=10_000)
def field_name(written: str) -> str:
    """`KYC Level` and `kycLevel` are `kyc_level`, and `Surname` is `last_name`. Blank if it has no letter or digit."""
    name = "_".join(re.findall(r"[^\W_]+", _HUMP.sub("_", masked_whole(written)).lower()))
    return _BY_KEY.get(column_key(name), name)


def field_label(field: str) -> str:
    words = " ".join(word.upper() if word in _ACRONYMS else word for word in field.split("_"))
    return _LABELS.get(field) or words[:1].upper() + words[1:]


def holder_name(values: Mapping[str, str]) -> str:
    """What a profile calls its person or firm. Blank if it has no name."""
    in_parts = " ".join(filter(None, (values.get("first_name"), values.get("last_name"))))
    return values.get("organization") or values.get("name") or in_parts
