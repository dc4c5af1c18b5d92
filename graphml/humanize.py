"""Nouns, counts, lists, money, durations and dates as people write them."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal

from graphml.clock import DAY, HOUR
from graphml.history.schema import is_key_type

ACRONYMS = {"ip": "IP address", "iban": "IBAN", "atm": "ATM", "id": "ID"}


def noun(entity_type: str) -> str:
    if is_key_type(entity_type):
        return entity_type.rpartition("~")[2]
    return " ".join(ACRONYMS.get(word.lower(), word) for word in entity_type.split("_"))


def plural(word: str) -> str:
    if re.search(r"(ss|us|x|ch|sh)$", word):
        return f"{word}es"
    if re.search(r"[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return word if word.endswith("s") else f"{word}s"


def event_noun(source: str | None) -> str:
    """What one row of a source without amounts is called, such as "sign-in event" for "sign-ins"."""
    name = re.sub(r"(?i)[ -]?\b(events?|transactions)$", "", (source or "").replace("_", " "))
    return f"{re.sub(r'(?<![siu])s$', '', re.sub(r'(?<=..)ies$', 'y', name))} event".strip()


def with_article(words: str) -> str:
    """By the first letter, but for "user" and its like."""
    return f"{'an' if re.match(r'(?i)“?([aeio]|u(?!s[ae]|ni))', words) else 'a'} {words}"


def count(number: int, word: str) -> str:
    return f"{number:,} {word if number == 1 else plural(word)}"


def listed(parts: Iterable[str]) -> str:
    items = list(parts)
    if len(items) < 3:
        return " and ".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def were(number: int) -> str:
    return "was" if number == 1 else "were"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def some_of(parts: Sequence[str], most: int) -> str:
    rest = [count(len(parts) - most, "other")] if len(parts) > most else []
    return listed([*parts[:most], *rest])


def money(amount: Decimal, currency: str | None) -> str:
    """Never rounded: an amount keeps every decimal it has, and shows at least two."""
    whole, _, decimals = f"{amount:,f}".partition(".")
    return f"{currency or ''} {whole}.{decimals.rstrip('0').ljust(2, '0')}".lstrip()


def percent(share: float) -> str:
    """A score is never shown as certain."""
    return ">99%" if share > 0.99 else "<1%" if share < 0.01 else f"{share:.0%}"


def probability(value: float) -> str:
    """To three digits. Near 1 they are those of its distance from 1, so that high thresholds can be told apart."""
    if not 0.9 < value < 1:
        return f"{value:.3g}"
    return f"{value:.{2 - math.floor(math.log10(1 - value))}f}".rstrip("0")


def duration(time: int) -> str:
    """Microseconds in words, such as "3 hours"."""
    for unit, word in ((DAY, "day"), (HOUR, "hour"), (HOUR // 60, "minute")):
        if time >= unit:
            return count(time // unit, word)
    return "less than a minute"


def day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def period(first: date, last: date) -> str:
    if first == last:
        return f"on {day(first)}"
    if first.year != last.year:
        return f"between {day(first)} and {day(last)}"
    return f"between {first.day}{'' if first.month == last.month else f' {first:%B}'} and {day(last)}"
