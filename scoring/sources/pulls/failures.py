"""A pull's failure in words that hold no secret and no card number."""

import re
from urllib.parse import quote

from graphml.data.cards import mask_cards
from graphml.errors import InputError

LONGEST = 2_000


def describe_failure(error: Exception, secret: str) -> str:
    """A remote system may quote what it was sent, so the secret's parts are struck out of whatever it says."""
    if isinstance(error, InputError):
        cause = str(error)
    elif isinstance(error, OSError) and error.strerror:
        cause = f"It can't be read: {error.strerror}."
    else:
        cause = f"{type(error).__name__}: {error}"
    parts = {spelt for part in (secret, *secret.split(":", 1)) if part for spelt in (part, quote(part, safe=""))}
    for part in sorted(parts, key=len, reverse=True):
        # A short one only as a word, or the gaps in other words would spell it out.
        cause = re.sub(re.escape(part) if len(part) > 7 else rf"(?<!\w){re.escape(part)}(?!\w)", "…", cause)
    return mask_cards(cause).replace("\0", "").encode(errors="replace").decode()[:LONGEST]
