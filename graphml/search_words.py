"""Text as the words that a search matches: without case, accents or punctuation, and with their likely typos.

Stored words are made by these functions, so a change to them needs a migration that makes them again.
"""

import re
import string
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import groupby

from anyascii import anyascii

from graphml.data.profile_fields import NAME_FIELDS

LONGEST_WORD = 64

_PIECE = re.compile(r"[a-z]+|[0-9]+")
_SOUNDS = str.maketrans("cqzw", "kksv", "aeiouyh")


def compounds(text: str) -> list[list[str]]:
    """What stands between spaces, commas and @, each in its runs of letters or digits."""
    folded = (text if text.isascii() else anyascii(text)).lower()
    found = map(_PIECE.findall, folded.replace("@", " ").replace(",", " ").split())
    return [pieces for pieces in found if pieces]


@lru_cache(maxsize=20_000)
def words_of(text: str) -> tuple[str, ...]:
    """`Smith-Jones` has `smith`, `jones` and `smithjones`. So it is found however it is split."""
    words = [word[:LONGEST_WORD] for pieces in compounds(text) for word in (*pieces, "".join(pieces))]
    return tuple(dict.fromkeys(words))


@lru_cache(maxsize=20_000)
def skeleton(word: str) -> str:
    """A name's consonants, which Mohammed and Muhamad share. The mark keeps it apart from any word."""
    return "_" + "".join(sound for sound, _ in groupby(word.replace("ph", "f").translate(_SOUNDS)))


def indexed(texts: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(word for text in texts for word in words_of(text)))


def indexed_profile(values: Mapping[str, str]) -> str:
    skeletons = {skeleton(word) for field in NAME_FIELDS if field in values for word in words_of(values[field])}
    return " ".join([indexed(values.values()), *sorted(skeletons)])


def one_typo_from(word: str) -> set[str]:
    """With a character left out, added, replaced or swapped with the next. Letters stay letters, and digits digits."""
    alphabet = string.ascii_lowercase * (not word.isdigit()) + string.digits * (not word.isalpha())
    found = set()
    for start, end in ((word[:at], word[at:]) for at in range(len(word) + 1)):
        found |= {start + end[1:], start + end[1:2] + end[:1] + end[2:]}
        found |= {start + character + rest for character in alphabet for rest in (end, end[1:])}
    return found - {""}
