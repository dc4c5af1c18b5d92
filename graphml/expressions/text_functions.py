"""The language's functions of one text. Each runs once for each distinct value, and never on a blank."""

import re
import socket
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from graphml.data.canonical_names import fold_word, quoted
from graphml.data.patterns import parse_range
from graphml.expressions.errors import Unmatchable

Test = Callable[[str], bool]
_BIN = re.compile(r"([0-9]{4})[ -]?([0-9]{2})(?:[0-9]{2})?(?:$|[ -]?[^0-9 -])")


def folded(text: str) -> str:
    """Typed text as it is compared: with its spaces and accents as imports store them, and whatever its case."""
    return re.sub(r"\s+", " ", unicodedata.normalize("NFC", text)).casefold()


def domain(address: str) -> str | None:
    return address.rpartition("@")[2].lower() if "@" in address else None


def card_bin(card: str) -> str | None:
    """Of a masked number, or of six or eight digits alone. A whole number is stored as a hash, which has none."""
    return found[1] + found[2] if (found := _BIN.match(card)) else None


def is_true(cell: str) -> bool:
    return fold_word(cell) == "1"


def is_false(cell: str) -> bool:
    return fold_word(cell) == "0"


def ip_number(text: str) -> tuple[int, int] | None:
    """An address's version and value. The `ipaddress` module takes ten times as long."""
    version, family = (6, socket.AF_INET6) if ":" in text else (4, socket.AF_INET)
    try:
        number = int.from_bytes(socket.inet_pton(family, text))
    except (OSError, ValueError):
        return None
    return (4, number & 0xFFFFFFFF) if version == 6 and number >> 32 == 0xFFFF else (version, number)


# These are cached so that the same test is the same function, whose results a dictionary then remembers.
@lru_cache(maxsize=1_000)
def text_test(name: str, texts: tuple[str, ...]) -> Test:
    if name == "in_range":
        return _in_ranges(texts)
    pieces = tuple(map(folded, texts))
    if name == "starts_with":
        return lambda text: text.casefold().startswith(pieces)
    if name == "ends_with":
        return lambda text: text.casefold().endswith(pieces)
    if name == "contains":
        search = re.compile("|".join(map(re.escape, pieces))).search
        return lambda text: search(text.casefold()) is not None
    wanted = frozenset(pieces)
    return lambda text: text.casefold() in wanted


@lru_cache(maxsize=1_000)
def text_piece(name: str, at: int | str) -> Callable[[str], str | None]:
    if isinstance(at, int):
        return (lambda text: text[:at]) if name == "left" else (lambda text: text[max(len(text) - at, 0) :])
    place = 0 if name == "before" else 2
    return lambda text: text.partition(at)[place]


def _in_ranges(texts: tuple[str, ...]) -> Test:
    bounds = []
    for text in texts:
        if not (pattern := parse_range(text.strip()) or parse_range(f"{text}-{text}")):
            raise Unmatchable(f"{quoted(text)} is no range such as 203.0.113.0/24 or 203.0.113.5-203.0.113.9.")
        first, last = pattern.networks[0][0], pattern.networks[-1][-1]
        bounds.append(((first.version, int(first)), (last.version, int(last))))

    def test(text: str) -> bool:
        number = ip_number(text)
        return number is not None and any(low <= number <= high for low, high in bounds)

    return test


TESTS = ("starts_with", "ends_with", "contains", "in_range")
REWRITES: dict[str, Callable[[str], str | None]] = {"lower": str.lower, "domain": domain, "bin": card_bin}
