"""The detector of card numbers: by first digits, length and check digit, in time linear in the text's length."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, cycle
from operator import getitem
from typing import NamedTuple

from graphml.data.ibans import without_ibans

GAP = r"[\s\-\u2010-\u2015\u2212\u200b._,/]"
# Stored entities and the names of rows depend on what this finds, so it can't change. Python and Polars read it alike.
RUN_IN_CELL = rf"\d(?:{GAP}{{0,5}}\d){{12,}}"
# The first digits and lengths that are issued, which leaves out counts of time since 1970.
ISSUED = re.compile(r"[2-9]\d{15}|[3-6]\d{16,18}|4\d{12}|3[0689]\d{12}|(?:1\d|21|3[47])\d{13}|(?:5[06-8]|6\d)\d{11,13}")
UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
# Fractions, UUIDs and digests have long runs of digits by chance.
NO_CARD = re.compile(rf"(?i)-?\d{{1,12}}\.\d+|{UUID.pattern}|(?=.*[a-f])[\da-f]{{32,}}")

# A comma and a space end a typed number, since prose has lists of amounts.
_TYPED_GAP = rf"(?:(?!,\s){GAP}|[\\|*·•\xad\u200c-\u200f\u2060\ufeff\u30fb\u30fc\uff0d-\uff0f])"
_TYPED_RUN = re.compile(rf"\d(?:{_TYPED_GAP}*+\d){{12,}}+")
_MONTH = "(?:0[1-9]|1[0-2])"
# An expiry date may follow the number with no gap.
_TYPED_GROUP = re.compile(rf"(?:3[47]\d{{13}}|\d{{16}})(?={_MONTH}[23]\d)|\d{{4,16}}(?={_MONTH}/\d\d(?!\d{{3}}))|\d+")
_IN_LONG_GROUPS = re.compile(r"\d{4,}(?:\D+\d{4,})*|(?:\d{4}\D+){3,4}\d{1,3}|\d{13,}\D+\d{1,3}")
_EVENLY_SPACED = re.compile(r"\d+(?:\s+\d+)*|\d+([^\d,]+)\d+(?:\1\d+)*")
_EXPIRY_OR_NOTHING = re.compile(r"(?:\D+\d\d[/-]\d{2,4}(?:\D+\d{3,4})?)?")
# These have long runs of digits by chance: UUIDs, digests, fractions, and the seconds of a time.
_CHANCE_DIGITS = re.compile(
    rf"(?i){UUID.pattern}|\b(?=\d*+[a-f])[\da-f]{{32,}}+\b|(?<![\w.])0\.\d+|:\d\d:\d\d\.\d{{5,9}}(?!\d)"
)
# A card's first digits, in one group or in those that cards are printed in, give or take a digit.
_LIKE_CARD = re.compile(
    r"(?<![\d+])(?<!\d[.,])(?=2[1-7]|[3-6])"
    r"(?:\d{15,}|\d{3,5}(?:[\W_]{1,5}\d{3,5}){3}|\d{4}[\W_]{1,5}\d{5,7}[\W_]{1,5}\d{4,6})(?!\d)"
)
# A space or a punctuation mark as a URL, a web page or a program's string spells it.
_ESCAPED_GAP = re.compile(
    r"(?i)%(?:25)?(?:0[9ad]|2[\da-f]|3[a-f]|5f|7c|c2%a0)|&(?:nbsp|#32|#160|#x20|#xa0);|\\(?:[nrt]|u00[2a]0)"
)
# Numbers in a list are a card only if their lengths are those of a printed card, perhaps with its security code.
_LIST = re.compile(r"(?<![\d.])\d{3,6}+(?:\s*+[,;:+]\s*+\d{3,6}+(?!\.?\d))++")
_PRINTED_LENGTHS = re.compile(r"(?:444[34]|46[45])+3?")
_GROUP = re.compile(r"\d+")
_NOT_ZERO = re.compile("[1-9]")
_PLAIN, _DOUBLED = tuple(range(10)), (0, 2, 4, 6, 8, 1, 3, 5, 7, 9)
_MOST_CHARACTERS = 120  # of a number in a cell, with its gaps and padding


class CardNumber(NamedTuple):
    start: int
    end: int
    digits: str  # in ASCII, without gaps or padding


def cards_in_cell(text: str) -> Iterator[CardNumber]:
    """Whatever passes for a card number, whatever it is part of."""
    for run in re.finditer(RUN_IN_CELL, text):
        taken_to = 0
        for found in _candidates(text, run, _GROUP):
            fitting = [card for card in found if card.start >= taken_to and card.end - card.start <= _MOST_CHARACTERS]
            if fitting:
                card = min(fitting, key=lambda card: (card.end != run.end(), abs(len(card.digits) - 16)))
                taken_to = card.end
                yield card


def typed_cards(text: str) -> Iterator[CardNumber]:
    """Card numbers as people type them. Dates, amounts, phones and IBANs are passed over, also in a row."""
    found = [card for reading in {text, _with_plain_gaps(text)} for card in _typed_in(reading)]
    taken_to = 0
    for card in sorted(found, key=lambda card: (card.start, -card.end)):
        if card.start >= taken_to:
            taken_to = card.end
            yield card


def _typed_in(text: str) -> Iterator[CardNumber]:
    """They may overlap."""
    if not _TYPED_RUN.search(text):
        return
    text = _without_chance_digits(text)
    for run in _TYPED_RUN.finditer(text):
        if _is_list_of_ids(run[0]):
            continue
        yield from _run_together(run)
        for found in _candidates(text, run, _TYPED_GROUP):
            if fitting := [card for card in found if _is_typed_as_card(card, run)]:
                yield min(fitting, key=lambda card: abs(len(card.digits) - 16))


def _with_plain_gaps(text: str) -> str:
    """Spaces for escaped gaps, and for the marks in a list that is grouped like a card. The rest stays in its place."""

    def spaced(found: re.Match[str]) -> str:
        lengths = "".join(str(len(group)) for group in _GROUP.findall(found[0]))
        return re.sub(r"\D", " ", found[0]) if _PRINTED_LENGTHS.fullmatch(lengths) else found[0]

    return _LIST.sub(spaced, _ESCAPED_GAP.sub(lambda found: " " * len(found[0]), text))


def _run_together(run: re.Match[str]) -> Iterator[CardNumber]:
    """Two or more numbers with no gap between them, as from pasting twice."""
    groups = list(_GROUP.finditer(run.string, *run.span()))
    places = [place for group in groups for place in range(*group.span())]
    digits = _in_ascii("".join(group[0] for group in groups))

    def cards_from(begin: int) -> Iterator[CardNumber]:
        while is_card(number := digits[begin : begin + (15 if digits.startswith(("34", "37"), begin) else 16)]):
            card = CardNumber(places[begin], places[begin + len(number) - 1] + 1, number)
            if not _is_typed_as_card(card, run):
                return
            yield card
            begin += len(number)

    taken_to = 0
    for group, begin in zip(groups, accumulate((len(group[0]) for group in groups), initial=0), strict=False):
        if len(group[0]) >= 4 and group.start() >= taken_to and len(cards := list(cards_from(begin))) > 1:
            taken_to = cards[-1].end
            yield from cards


def mistyped_cards(text: str) -> Iterator[CardNumber]:
    """What is written like a card number, whatever its check digit. With commas it is likelier a list or an amount."""
    if not _LIKE_CARD.search(text):
        return
    for found in _LIKE_CARD.finditer(_without_chance_digits(text)):
        digits = digits_of(found[0])
        if len(digits) >= 15 and not _is_list_of_ids(found[0]) and ("," not in found[0] or is_card(digits)):
            yield CardNumber(*found.span(), digits)


def replace_cards(text: str, cards: Iterable[CardNumber], spell: Callable[[str], str]) -> str:
    pieces, shown_from = [], 0
    for card in cards:
        pieces += [text[shown_from : card.start], spell(card.digits)]
        shown_from = card.end
    return "".join(pieces) + text[shown_from:]


def last_four(digits: str) -> str:
    return f"•••• {digits[-4:]}"


def digits_of(text: str) -> str:
    """Without any zeros that pad the number to a fixed width."""
    return _in_ascii(re.sub(r"\D", "", text)).lstrip("0")


def is_card(digits: str) -> bool:
    return bool(ISSUED.fullmatch(digits)) and _luhn_totals(digits)[len(digits) % 2][-1] % 10 == 0


def is_rounded_card(digits: str) -> bool:
    """A spreadsheet keeps 15 digits of a number, and makes the rest zeros."""
    return set(digits[15:]) == {"0"} and bool(ISSUED.fullmatch(digits)) and not is_card(digits)


def _without_chance_digits(text: str) -> str:
    """The rest stays in its place."""
    return _CHANCE_DIGITS.sub(lambda found: "x" * len(found[0]), without_ibans(text))


def _is_list_of_ids(run: str) -> bool:
    """Three or more numbers of one length, which is longer than a card's groups and shorter than a card."""
    lengths = [len(group) for group in _GROUP.findall(run)]
    return len(lengths) >= 3 and len(set(lengths)) == 1 and 4 < lengths[0] < 13


def _candidates(text: str, run: re.Match[str], group: re.Pattern[str]) -> Iterator[list[CardNumber]]:
    """For each group of digits in turn, the card numbers that start with it and end with a whole group."""
    groups = list(group.finditer(text, *run.span()))
    digits = _in_ascii("".join(each[0] for each in groups))
    offsets = list(accumulate((len(each[0]) for each in groups), initial=0))
    group_ending_at = {offset: place for place, offset in enumerate(offsets[1:])}
    totals = _luhn_totals(digits)
    for place, first in enumerate(groups):
        if not (lead := _NOT_ZERO.search(digits, offsets[place], offsets[place] + _MOST_CHARACTERS)):
            continue
        begin, found = lead.start(), []
        for end in range(begin + 13, begin + 20):
            if end in group_ending_at and (totals[end % 2][end] - totals[end % 2][begin]) % 10 == 0:
                last = group_ending_at[end]
                if last - place < 19 and ISSUED.fullmatch(digits, begin, end):
                    found.append(CardNumber(first.start(), groups[last].end(), digits[begin:end]))
        if found:
            yield found


def _is_typed_as_card(card: CardNumber, run: re.Match[str]) -> bool:
    text = run.string
    is_dialled = text.endswith("+", 0, card.start) or text.startswith("00", card.start)
    if (is_dialled and len(card.digits) < 15) or card.digits.startswith("20"):  # a phone, or a year
        return False
    if _IN_LONG_GROUPS.fullmatch(text, card.start, card.end):
        return True
    is_whole_run = card.start == run.start() and _EXPIRY_OR_NOTHING.fullmatch(text, card.end, run.end())
    return bool(is_whole_run and _EVENLY_SPACED.fullmatch(text, card.start, card.end))


def _luhn_totals(digits: str) -> list[list[int]]:
    """Running totals for the Luhn check: of a number that ends at an even offset, and of one that ends at an odd."""
    values = list(map(int, digits))
    orders = [(_DOUBLED, _PLAIN), (_PLAIN, _DOUBLED)]
    return [list(accumulate(map(getitem, cycle(order), values), initial=0)) for order in orders]


def _in_ascii(digits: str) -> str:
    return digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)
