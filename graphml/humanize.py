"""Nouns and counts as people write them."""

import re
from collections.abc import Iterable

ACRONYMS = {"ip": "IP address", "iban": "IBAN", "atm": "ATM", "id": "ID"}


def noun(entity_type: str) -> str:
    return " ".join(ACRONYMS.get(word.lower(), word) for word in entity_type.split("_"))


def plural(word: str) -> str:
    if re.search(r"(ss|us|x|ch|sh)$", word):
        return f"{word}es"
    if re.search(r"[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return word if word.endswith("s") else f"{word}s"


def count(number: int, word: str) -> str:
    return f"{number:,} {word if number == 1 else plural(word)}"


def listed(parts: Iterable[str]) -> str:
    items = list(parts)
    if len(items) < 3:
        return " and ".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"
