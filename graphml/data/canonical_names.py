"""Canonical spellings of column names and words, and masking of values for messages. It imports nothing heavy."""

import fnmatch
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from graphml.data.card_numbers import NO_CARD, last_four, mistyped_cards, replace_cards, typed_cards

# What databases, spreadsheets and data frames write for a missing value.
BLANKS = ("", "n/a", "#n/a", "na", "<na>", "nan", "nat", "null", "(null)", "\\n")
NA = "NA"  # a blank too, but for the features of a mapping's `keep_na`, where it may be Namibia

_TRUTH = dict.fromkeys(("true", "t", "yes", "y"), "1") | dict.fromkeys(("false", "f", "no", "n"), "0")


def fold_name(name: str) -> str:
    """`Order ID`, ` order-id ` and `order_id` are one column."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().strip("\ufeff'\"").casefold())


@lru_cache(maxsize=10_000)
def column_key(name: str) -> str:
    """As `fold_name`, and `OrderId` too. `Account#2` is what pandas saves as `Account.1`."""
    name, occurrence = split_occurrence(name)
    return fold_name(name).replace("_", "") + (f".{occurrence - 1}" if occurrence > 1 else "")


def split_occurrence(name: str) -> tuple[str, int]:
    """`Account#2` is the second column called Account. A plain name gives 0."""
    match = re.fullmatch(r"(.*\S)#([1-9][0-9]{0,3})", name)
    return (match[1], int(match[2])) if match else (name, 0)


def fits_patterns(folded: str, patterns: Iterable[str]) -> bool:
    """Whether a name from `fold_name` is one of those that some patterns, such as `V*`, stand for."""
    return bool(folded) and any(fnmatch.fnmatchcase(folded, _folded_pattern(pattern)) for pattern in patterns)


@lru_cache(maxsize=10_000)
def _folded_pattern(pattern: str) -> str:
    return fold_name(pattern).replace("[", "[[]")


def is_pattern(name: str) -> bool:
    return "*" in name or "?" in name


def fold_word(word: str) -> str:
    """`Yes`, `TRUE` and `1.0` are one label or status, as are `Sent back` and `sent_back`."""
    word = re.sub(r"^(-?\d+)(?:[.,]0+)?(?:e[+-]0+)?$", r"\1", unicodedata.normalize("NFKC", word).strip().casefold())
    return _TRUTH.get(word, re.sub(r"[\s_]+", " ", word))


def masked_whole(value: str) -> str:
    """The value, with only the last four digits of any card number, even a mistyped one."""
    if NO_CARD.fullmatch(value):
        return value
    value = replace_cards(value, typed_cards(value), last_four)
    return replace_cards(value, mistyped_cards(value), last_four)


def masked(value: str) -> str:
    """A file's text made fit to show: as `masked_whole`, and short."""
    value = masked_whole(value[:200])
    return value if len(value) <= 60 else value[:57] + "..."


def quoted(value: str) -> str:
    """As `masked`, in quotes and without control characters, for a message."""
    return repr(masked(value))
