"""The kinds of entity that are more than text, and the near links that each has."""

import re
from functools import lru_cache

from graphml.history.schema import CONNECTION, DOORSTEP, MAILBOX, NETWORK

# By the names that people give to their types.
_KINDS = {
    "card": r"(.+_)?card(_number)?|pan",
    "phone": r"(.+_)?(tele)?phone(_number)?|mobile",
    "email": r"(.+_)?e_?mail(_address)?",
    "ip": r"(.+_)?ip(_address)?",
    "address": r"((shipping|billing|delivery|postal|home|street)_)?address",
}
NEAR_LINKS = {"email": (MAILBOX,), "address": (DOORSTEP,), "ip": (CONNECTION, NETWORK)}  # from the closest


@lru_cache(maxsize=256)
def entity_kind(entity_type: str) -> str | None:
    return next((kind for kind, names in _KINDS.items() if re.fullmatch(names, entity_type)), None)
