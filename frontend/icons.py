"""The icon of each entity type."""

import re
from functools import cache

from django.templatetags.static import static

# A mapping names its own entity types, so an icon is chosen by the words in the name.
WORDS = {
    "email": {"email", "mail", "domain"},
    "network": {"ip", "subnet", "network"},
    "card": {"card", "pan", "bin"},
    "device": {"device", "browser", "cookie", "fingerprint"},
    "phone": {"phone", "mobile", "msisdn", "telephone"},
    "address": {"address", "addr", "postcode", "zip", "location"},
    "shop": {"merchant", "supplier", "shop", "store", "seller", "terminal", "vendor"},
    "person": {"user", "customer", "person", "buyer", "client", "member"},
    "account": {"account", "iban", "wallet", "bank"},
    "transaction": {"transaction"},
    "ring": {"ring"},
    "case": {"case"},
    "alert": {"alert"},
}
GENERIC = "tag"


def icon_name(entity_type: str) -> str:
    words = set(re.split(r"[\W_\d]+", entity_type.lower()))
    return next((name for name, known in WORDS.items() if words & known), GENERIC)


@cache
def icon_url(entity_type: str) -> str:
    return static(f"frontend/icons/{icon_name(entity_type)}.svg")
