"""A street address taken apart: its numbers, its street, its other words, and the notes that are no part of it.

Stored addresses have lost their commas, so the parts are told by their words alone. See `address_words.toml`.
"""

import re
import tomllib
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from anyascii import anyascii
from rapidfuzz.distance import OSA

_WORDS = tomllib.loads(Path(__file__).with_name("address_words.toml").read_text(encoding="utf-8"))


def _by_spelling(*tables: str) -> dict[str, str]:
    return {each: word for table in tables for word, others in _WORDS[table].items() for each in (word, *others)}


_STREETS, _NAMES = _by_spelling("after", "before"), _by_spelling("after", "before", "names")
_DIRECTIONS, _DOORS, _SIDES = map(_by_spelling, ("directions", "doors", "sides"))
_PARTS = {word: size for size, words in enumerate(_WORDS["parts"]) for word in words}
_FLOOR, _UNIT = 1, 2
_FILLERS, _NOTES, _NOTE_ENDS, _REFERENCES = (
    frozenset(_WORDS[name]) for name in ("fillers", "notes", "note_ends", "references")
)
_ORDINALS = {word: f"{number}th" for number, word in enumerate(_WORDS["ordinals"], 1)}
_CARDINALS = {word: str(number) for number, word in enumerate(_WORDS["cardinals"], 1)}
_ROMAN = {"ii": 2, "iii": 3, "iv": 4}
_JOINED_KINDS = {each: word for word, endings in _WORDS["joined"].items() for each in endings}
_JOINED = re.compile(rf"(.{{3,}}?)(?<!co)({'|'.join(_JOINED_KINDS)})")  # not Lincoln
_LONG_WORDS = [word for word in (*_STREETS, *_DIRECTIONS, *_PARTS) if len(word) >= 6 or word in ("north", "south")]

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\b(?:c ?/ ?o|c o|care of|in care of|z ?hd|zu handen|t a v|p ?/ ?a|a l'attention de)\b|^co\b|%", " careof "),
        (r"\bbei de[mnr]\b", ""),  # starts a street's name
        (r"\bid (?=\d{5}\b)", " idaho "),  # no reference, and nor is a penthouse
        (r"\bph (?=\d\d?[a-z]?\b)", " # "),
        (r"\bc so\b", "corso"),
        (r"\bp zz?a\b", "piazza"),
        (r"\bv le\b", "viale"),
        (r"^v(?= [a-z]{2})", "via"),
        (r"\bc/|^c\b(?= \D)", " calle "),
        (r"\b(?:p ?o|post office) box\b", "box"),
        (r"\b[dl]'|'", ""),
        (r"(\d|bis|ter) r\b(?= \D)", r"\1 rue"),
        (r"\bn ?°", " "),
        # A floor and its door after the house, as in 3ºB, which is stored as "3ob". "3og" is German for the floor.
        (r"(\d[a-z]?[ -]+(?:piso )?\d\d?)\.?o(?=\b|(?!g)[a-z]\b|iz|dch|der|\d)", r"\1o "),
        # Only a Dutch postcode makes 41-II of 41-2, and only a Polish postcode or street makes a flat of "m. 7".
        (r"(?<=\d)[ /-]*(iii?|iv)\b(?= \d{4} ?[a-z]{2}\b)", lambda match: f" {_ROMAN[match[1]]}"),
        (r"(?<=[\da-z] )m ?(?=\d{1,3} \d\d-\d{3}\b)", "# "),
        (r"(\bul(?:ica)?\b\D+\d+[a-z]?) m ?(?=\d{1,3}\b)", r"\1 # "),
        (r"\b(n|s|north|south)[ -](e|w|east|west)\b", lambda match: match[1][0] + match[2][0]),
        (r"\b(\d{5})-\d{4}\b", r"\1"),
        (r"(?<!^)\b(\d\d(?=-\d{3}\b)|\d{3}(?=-\d{4}\b)|\d{4,5}(?=-\d{3}\b))-", r"\1"),
        (r"\b(?:d|f|nl|ch)-(?=\d{4,5}\b)", ""),
        (r"^(\d+[a-z]?) ?[/-] ?(\d+)(?= (?:[nsew] )?[a-z]{2})", r"\2 # \1"),  # a unit before its house
        (r"(?<=\d)(?:丁目|番地?|号室?)", " "),
    )
]
_LETTERED_POSTCODE = re.compile(r"\b(?:[a-z]{1,2}\d[a-z\d]? ?\d(?!st|nd|rd|th)[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)\b")
_LATIN = re.compile("[\u00c0-\u024f\u1e00-\u1eff\u2010-\u2019]+")
# Marks are no letters to `re`, and Indic and Thai words are full of them.
_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963\u0980-\u0e4e])"
_TOKEN = re.compile(
    rf"\d+(?:st|nd|rd|th|eme|er|o)\b|(?!apt|no|ste)[a-z]+[0135][a-z]{{2,}}|[a-z]{{4,}}[0135][a-z]\b|\d+|{_LETTER}+|#"
)
_LOOKALIKES = str.maketrans("0135", "oles")
POSTCODE_DIGITS = 4


class Address(NamedTuple):
    numbers: tuple[str, ...]  # the house's, then those of its parts from the largest
    postcode: str
    marks: tuple[str, ...]  # what no typo excuses: directions, and the number or letter that names a street
    street_kind: str
    street: str  # the word of the street's name that is nearest to its kind or to the house number
    words: tuple[str, ...]  # of the street's name and the town, as they came
    name_end: int  # in `words`. All of them, where nothing shows that the street's name ends
    notes: tuple[str, ...]  # words that may be a note, or the town after one

    @property
    def text(self) -> str:
        """The same for all spellings that differ in abbreviations and notes."""
        house, parts = self.numbers[:1], [f"#{'-'.join(self.numbers[1:])}"] if self.numbers[1:] else []
        name, town = self.words[: self.name_end], self.words[self.name_end :]
        street = [self.street_kind, *name] if self.street_kind in _LEADING else [*name, self.street_kind]
        return " ".join(filter(None, [*house, *self.marks, *street, *parts, *town, self.postcode]))


_LEADING = frozenset(_WORDS["before"]) - {"avenue", "boulevard", "place", "square", "allee"}


@lru_cache(maxsize=4096)
def parse_address(value: str) -> Address | None:
    """None for what is no street address, such as a town alone, an id or a hash."""
    if value.isascii() and " " not in value:
        return None
    text = unicodedata.normalize("NFKC", value.replace("№", " ")).casefold()
    if not text.isascii():
        # Other scripts stay, since their different words can have one Latin spelling.
        text = _LATIN.sub(lambda match: anyascii(match[0]), text)
        text = re.sub(r"\d", lambda match: str(int(match[0])), text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    reader = _Reader()
    if lettered := _LETTERED_POSTCODE.search(text):
        reader.postcode, text = lettered[0].replace(" ", ""), text.replace(lettered[0], " ")
    return reader.read(_tokens(text))


def _tokens(text: str) -> list[str]:
    tokens: list[str] = []
    for token in _TOKEN.findall(text):
        if token[0].isdigit():
            digits = token.rstrip("stndrhemo")
            is_ordinal = token != digits and not token.endswith("o")  # 3º is a floor, wherever it stands
            tokens.append(f"{int(digits)}th" if is_ordinal else digits)
        elif token not in _FILLERS:
            tokens += _word_tokens(token)
    if _STREETS.keys().isdisjoint(tokens):
        tokens = [_mended(token, of_street=True) for token in tokens]
    return tokens


@lru_cache(maxsize=20_000)
def _word_tokens(word: str) -> tuple[str, ...]:
    word = word.translate(_LOOKALIKES)
    if word not in _STREETS and (joined := _JOINED.fullmatch(word)):
        return joined[1], _JOINED_KINDS[joined[2]]
    return (_ORDINALS.get(word) or _mended(word, of_street=False),)


@lru_cache(maxsize=20_000)
def _mended(word: str, of_street: bool) -> str:
    """The long word of addresses that this is a typo of, or else itself. A changed letter makes Worth of North."""
    if len(word) < 4 or word in _NAMES or word in _DIRECTIONS or word in _PARTS:
        return word
    for known in _LONG_WORDS:
        is_slip = len(word) != len(known) or sorted(word) == sorted(known) or len(word) >= 6
        if word[0] == known[0] and is_slip and (known in _STREETS) == of_street and OSA.distance(word, known) == 1:
            return known
    return word


@dataclass
class _Reader:
    """One pass over an address's tokens."""

    postcode: str = ""
    plain: list[str] = field(default_factory=list)  # the numbers and letters that no word explains
    parts: list[tuple[int, str]] = field(default_factory=list)  # by size
    marks: set[str] = field(default_factory=set)
    street_kind: str = ""
    street_at: int | None = None  # in `words`
    name_end: int | None = None
    house_at: int | None = None  # how many words came before the first number
    words: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    in_note: bool = False

    def read(self, tokens: list[str]) -> Address | None:
        at = 0
        while at < len(tokens):
            at += self._take(tokens[at], tokens[at - 1] if at else "", tokens[at + 1 : at + 4])
        self._find_postcode()
        parts = [number for _, number in sorted(self.parts, key=lambda part: part[0])]
        numbers = tuple(number.lstrip("0") or "0" for number in (*self.plain, *parts))
        # Without a kind of street, a postcode and some words are a town, which strangers share.
        if not (self.street_kind or (self.words and any(not _is_postcode(number) for number in numbers))):
            return None
        if self.street_at is None:
            self.street_at = max((self.house_at or 0) - 1, 0)
        street = self.words[self.street_at] if self.street_at < len(self.words) else ""
        marks, words, notes = tuple(sorted(self.marks)), tuple(self.words), tuple(self.notes)
        return Address(
            numbers, self.postcode, marks, self.street_kind, street, words, self.name_end or len(words), notes
        )

    def _take(self, token: str, previous: str, following: list[str]) -> int:
        """Returns how many tokens it used."""
        after = following[0] if following else ""
        if token in _REFERENCES and (used := _reference_length(following)):
            self.notes += [token, *following[:used]]
            return 1 + used
        if token in _PARTS and (used := self._take_part(_PARTS[token], following)):
            return 1 + used
        if token[0].isdigit() and _PARTS.get(after) == _FLOOR and self._is_floor(token, following[1:]):
            self.parts.append((_FLOOR, token.removesuffix("th")))
            return 2
        # As in "5 Chez Martin" and "12 Door St".
        starts_name = previous.isdigit() and self.plain[-1:] == [previous] and not (self.words or self.street_kind)
        if token.isdigit():
            self._take_number(token, ends_name=after.isdigit())
        elif token in _NOTES and (token == "careof" or not starts_name):
            self.in_note = True
        elif (token in _NOTE_ENDS and not starts_name) or (after in _NOTE_ENDS and self.street_kind):
            self.notes.append(token)
        elif token in _STREETS and not self.street_kind and self._take_street(_STREETS[token]):
            pass
        elif self.in_note:
            self.notes.append(_NAMES.get(token, token))
        elif token != "#":
            self._take_word(token, previous, after)
        return 1

    def _take_part(self, size: int, following: list[str]) -> int:
        skipped = following[:1] == ["#"]
        names = following[skipped:]
        if not names or not (number := _CARDINALS.get(names[0], names[0])):
            return 0
        # "FL 33101" is a state and its postcode.
        if not (len(number) <= POSTCODE_DIGITS if number.isdigit() else _is_lettering(number)):
            return 0
        self.in_note = False
        self.parts.append((size, number))
        # 4B and B4
        goes_on = names[1:] and (_is_letter(names[1]) if number.isdigit() else self.plain and _is_short(names[1]))
        if goes_on and names[1] in _DIRECTIONS and not (self.street_kind or self.words):  # the street is yet to come
            goes_on = False
        if goes_on:
            self.parts.append((size, names[1]))
        return skipped + 1 + bool(goes_on)

    def _is_floor(self, number: str, after_floor: list[str]) -> bool:
        """Whether a number belongs to the "floor" that follows it, as in "2nd floor" and "2. OG"."""
        if not number.isdigit():
            return True
        return bool(self.plain) and len(number) <= 2 and not (after_floor and _is_short(after_floor[0]))

    def _take_number(self, number: str, ends_name: bool) -> None:
        if self.house_at is None:
            if ends_name and not self.words and len(self.notes) > 1:  # a note, and then a street of no known kind
                self.words.append(self.notes.pop())
            self.house_at = len(self.words)
        self.in_note = False
        self.plain.append(number)

    def _take_street(self, kind: str) -> bool:
        """Not for the "St" of a saint, or the "Dr" of a doctor."""
        follows_name = kind in _WORDS["after"]
        if self.in_note and follows_name:
            if len(self.notes) < 2 or self.plain:
                return False
            self.words.append(self.notes.pop())
        has_name = bool(self.words[self.house_at or 0 :])
        if follows_name and not (has_name or self.marks):
            return False
        is_before_name = kind in _LEADING or not has_name
        self.street_kind, self.street_at, self.in_note = kind, len(self.words) - (not is_before_name), False
        self.name_end = None if is_before_name else len(self.words)
        return True

    def _take_word(self, word: str, previous: str, after: str) -> None:
        leads_street = (
            not self.street_kind and not self.words[self.house_at or 0 :] and bool(after) and not after.isdigit()
        )
        follows_number = previous.isdigit() and _is_short(previous)
        if _DOORS.get(word) in ("left", "right") and self.parts and follows_number:  # of the floor that was named
            self.parts.append((_UNIT, _DOORS[word]))
        elif word in _DOORS and self.plain and (follows_number or not leads_street):
            self.plain.append(_DOORS[word])
        elif word in _SIDES and self.plain and self.street_kind and (self.name_end or previous.isdigit()):
            self.plain.append(_SIDES[word])
        elif _is_letter(word) and previous.isdigit() and not (word in _DIRECTIONS and leads_street):
            if _PARTS.get(after) == _FLOOR or word == "e" == after[:1]:  # 2e étage
                return
            self.plain.append(word)
        elif word in _DIRECTIONS and not (self.street_kind and previous.isdigit()):  # there it starts a town's name
            self.marks.add(_DIRECTIONS[word])
        elif word[0].isdigit() or _is_letter(word):
            self.marks.add(word)
        else:
            self.words.append(_NAMES.get(word, word))

    def _find_postcode(self) -> None:
        """The last long number, unless it is the house's."""
        long = [at for at, number in enumerate(self.plain) if number.isdigit() and len(number) >= POSTCODE_DIGITS]
        if self.postcode or not long:
            return
        if long[-1] > 0 or (_is_postcode(self.plain[0]) and any(map(str.isdigit, self.plain[1:]))):
            self.postcode = self.plain.pop(long[-1])


def _reference_length(following: list[str]) -> int:
    """How many tokens make the number after a word such as "ref", with the "#" or the letters before it."""
    for at, token in enumerate(following):
        if token.isdigit():
            return at + 1
        if token != "#" and len(token) > 3:
            break
    return 0


def _is_letter(token: str) -> bool:
    return len(token) == 1 and token.isalpha() and not is_logographic(token)


def _is_lettering(token: str) -> bool:
    """What names a unit, such as B or BB."""
    return _is_letter(token[0]) and token in (token[0], token[0] * 2)


def _is_postcode(token: str) -> bool:
    """Few houses have so long a number."""
    return token.isdigit() and len(token) > POSTCODE_DIGITS


def _is_short(token: str) -> bool:
    return token.isdigit() and len(token) < POSTCODE_DIGITS


def is_logographic(word: str) -> bool:
    """In Chinese, Japanese and Korean, one other character makes another name."""
    return max(word) >= "\u2e80"
