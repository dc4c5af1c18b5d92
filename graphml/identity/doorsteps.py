"""The doorstep that a street address names: addresses with the same numbers, whose words differ by typos at most."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import OSA

from graphml.identity.addresses import Address, is_logographic, parse_address

MOST_CANDIDATES = 32  # the newest spellings of a block, which are all that an address is compared with
_UMLAUT_E = re.compile(r"(?<=[aou])e\B")  # stored addresses have lost their accents


class Spelling(NamedTuple):
    """An address that later ones are compared with, under one of its blocks."""

    block: str
    value: str
    key: str


# The newest MOST_CANDIDATES spellings of each of some blocks, oldest first.
EarlierSpellings = Callable[[Collection[str]], Iterable[Spelling]]


def doorsteps(
    values: Sequence[str], earlier: EarlierSpellings = lambda blocks: ()
) -> tuple[list[str | None], list[Spelling]]:
    """The keys of addresses in the order of their first use, and the spellings to remember.

    An address takes the key of an earlier one that is alike, and keeps it whatever comes later.
    """
    addresses = [parse_address(value) for value in values]
    blocks = [_blocks(address) if address else () for address in addresses]
    known: dict[str, deque[tuple[Address, str]]] = defaultdict(lambda: deque(maxlen=MOST_CANDIDATES))
    for spelling in earlier({block for each in blocks for block in each}):
        if address := parse_address(spelling.value):
            known[spelling.block].append((address, spelling.key))

    keys: list[str | None] = []
    added = []
    for value, address, own_blocks in zip(values, addresses, blocks, strict=True):
        if address is None:
            keys.append(None)
            continue
        candidates = [candidate for block in own_blocks for candidate in known[block]]
        key = next((key for other, key in candidates if other[:-1] == address[:-1]), None)  # but for notes
        if key is None:
            key = next((key for other, key in candidates if are_alike(address, other)), address.text)
            for block in own_blocks:
                known[block].append((address, key))
                added.append(Spelling(block, value, key))
        keys.append(key)
    return keys, added


def _blocks(address: Address) -> tuple[str, ...]:
    """What alike addresses have exactly in common. A typo leaves one end of the street's name as it was."""
    exact = " ".join(("-".join(address.numbers), *address.marks, address.postcode)).strip()
    if address.postcode:
        return (exact,)
    start, end = ("".join(sorted(letters)) for letters in (address.street[:2], address.street[-2:]))
    return f"{exact} {start}*", f"{exact} *{end}"


def are_alike(one: Address, other: Address) -> bool:
    if (one.numbers, one.postcode, one.marks) != (other.numbers, other.postcode, other.marks):
        return False
    if one.street_kind and other.street_kind and one.street_kind != other.street_kind:
        return False
    # With the same house and postcode, few streets are left to confuse. So one address may lack the town, or have
    # a note that nobody foresaw.
    is_pinned = bool(one.postcode and one.numbers)

    def has_all(words: Iterable[str], address: Address) -> bool:
        among = address.words + address.notes
        return all(word in among or any(_is_typo(word, each, is_pinned) for each in among) for word in words if word)

    one_words, other_words = (each.words[: each.name_end] if is_pinned else each.words for each in (one, other))
    within = has_all(one_words, other), has_all(other_words, one)
    if all(within) or (is_pinned and any(within) and has_all([one.street], other) and has_all([other.street], one)):
        return bool(one.words) == bool(other.words)
    return _joined_alike(one, other) or _joined_alike(other, one)


def _joined_alike(one: Address, other: Address) -> bool:
    """With spaces in other places, or with a typo in the ending of "Hauptstrasse", which then isn't split off."""
    if one.street_kind == other.street_kind:
        return "".join(one.words) == "".join(other.words)
    if other.street_kind or not one.street:
        return False
    endings = ("strasse", "straat") if one.street_kind == "street" else (one.street_kind,)
    spelt = ("".join(word + ending * (word == one.street) for word in one.words) for ending in endings)
    return any(OSA.distance(text, "".join(other.words)) <= 1 for text in spelt)


def _is_typo(one: str, other: str, is_pinned: bool) -> bool:
    distance = OSA.distance(one, other, score_cutoff=2)
    shorter, longer = sorted((one, other), key=len)
    if distance > 2 or len(longer) < 3 or is_logographic(one + other):
        return False
    if distance == 1:
        # One other letter makes another short name: Elm and Elk, Hill and Mill.
        is_slip = len(one) != len(other) or sorted(one) == sorted(other)
        return is_slip or len(one) >= 6 or (one[0] == other[0] and len(one) >= 5 - is_pinned)
    # Two typos of one name, of which neither is the right spelling.
    keeps_letters = len(set(one) ^ set(other)) <= 2 and not longer.startswith(shorter)
    if one[0] not in other[:2] and other[0] not in one[:2]:  # Burlington and Darlington
        return False
    return len(shorter) >= 9 or (is_pinned and keeps_letters and len(shorter) >= 4 and len(set(one) & set(other)) >= 3)


def doorstep_differences(one: str, other: str) -> list[str]:
    """What sets apart two addresses of one doorstep."""
    first, second = parse_address(one), parse_address(other)
    if not first or not second:
        return []
    extra = set(first.words) ^ set(second.words)
    extra -= {*first.notes, *second.notes}
    umlauts = {word for word in extra for each in extra - {word} if _UMLAUT_E.sub("", word) == _UMLAUT_E.sub("", each)}
    extra -= umlauts
    typos = {word for word in extra for each in extra - {word} if _is_typo(word, each, is_pinned=True)}
    differs = {
        "a typo": bool(typos),
        'an "e" that may stand for an umlaut': bool(umlauts),
        "a note to the carrier": first.notes != second.notes,
        "words that only one has": bool(extra - typos),
    }
    return [what for what, does in differs.items() if does] or ["their wording"]
