"""Quantity tagging: amounts and other numbers, in digits or words, exact or hedged."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import IntEnum

from investigations.reports.fact_check.lexicon import word_list
from investigations.reports.fact_check.tokens import TokenSource

_SMALL = word_list("""zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""")
NUMBER_WORDS = {word: number for number, word in enumerate(_SMALL)}
NUMBER_WORDS |= {
    word: 10 * n for n, word in enumerate(word_list("twenty thirty forty fifty sixty seventy eighty ninety"), 2)
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800, "month": 2_629_800}
_COUNTS = {"no": 0, "none": 0, "neither": 0, "a single": 1, "twice": 2}
_HEDGES = {
    "about": "about approximately approx. approx roughly around some circa ~ close_to an_estimated in_the_region_of",
    "nearly": "nearly almost just_under just_below just_short_of slightly_under slightly_less_than a_little_under",
    "just over": "just_over just_above slightly_over slightly_more_than a_little_over a_little_more_than",
    "over": "over more_than above in_excess_of exceeding exceeded exceeds exceed greater_than larger_than upwards_of",
    "at least": "at_least no_fewer_than no_less_than not_less_than",
    "under": "under less_than below fewer_than smaller_than",
    "at most": "at_most up_to no_more_than not_more_than not_exceeding within",
}
HEDGES = {word: hedge for hedge, words in _HEDGES.items() for word in word_list(words)}
CEILINGS = ("under", "at most")
BOUNDS = ("over", "at least", *CEILINGS)
_DOLLARS = "USD CAD AUD NZD SGD HKD MXN"
_CURRENCIES = {
    **dict.fromkeys(["$", "dollar"], _DOLLARS),
    **dict.fromkeys(["us$", "us $", "us dollar", "u.s. dollar", "united states dollar"], "USD"),
    **dict.fromkeys(["£", "pound", "pounds sterling", "british pound", "sterling"], "GBP"),
    **{"€": "EUR", "euro": "EUR", "¥": "JPY CNY", "yen": "JPY", "yuan": "CNY", "₹": "INR", "rupee": "INR PKR"},
    **{"c$": "CAD", "ca$": "CAD", "canadian dollar": "CAD", "a$": "AUD", "au$": "AUD", "australian dollar": "AUD"},
    **{"r$": "BRL", "reais": "BRL", "franc": "CHF", "swiss franc": "CHF", "peso": "MXN ARS CLP COP PHP"},
    **{"₩": "KRW", "₽": "RUB", "ruble": "RUB", "₦": "NGN", "naira": "NGN", "₺": "TRY", "bitcoin": "BTC"},
}
_CODES = f"{_DOLLARS} EUR GBP JPY CNY INR CHF BRL SEK NOK DKK PLN CZK HUF ZAR AED NGN RUB KRW ILS THB BTC"


def either(words: Collection[str]) -> str:
    return "|".join(re.escape(word) for word in sorted(words, key=len, reverse=True))


_WORD, _SCALE = either(NUMBER_WORDS), either(_SCALES)
_SPELT = (
    rf"(?:(?:half )?a (?:{_SCALE})|{_WORD})\b"
    rf"(?:[ -](?:{_WORD}|{_SCALE})\b|(?:(?<=hundred)|(?<=thousand)|(?<=illion))(?:,| and) (?:{_WORD})\b)*"
)
_DIGITS = r"\d{1,3}(?:[ ']\d{3})+(?:[.,]\d\d)?(?![\d,])|\d+(?:[.,]\d+)*"
NUMBER = rf"(?:(?:{_DIGITS})(?:[ -](?:{_SCALE})\b|(?:{either(_SHORT_SCALES)})\b)?|\b{_SPELT})"
_HEDGE = re.compile(rf"(?i)(?<!\w)(?<!add )(?<!adds )(?<!added )(?<!adding )({either(HEDGES)}) ?(?:the |a )?$")
_SPREADS = re.compile(r"(?i)(?:^|[\0,] |\b(?:place|occurred|spread|payments|transfers|transactions) )$")


class Fit(IntEnum):
    NO = 0
    LOOSE = 1  # not how the figure would be rounded, but too near to call wrong
    YES = 2


@dataclass(frozen=True)
class Quantity:
    """A number as it was written, with its hedge: "about $1.2 million"."""

    value: Decimal
    step: Decimal = Decimal(0)  # what it may have been rounded to, if written without cents or as "1.2 million"
    hedge: str = ""
    currencies: frozenset[str] = frozenset()  # any of them; none if it names none
    upper: "Quantity | None" = None  # the other end of a range

    def fit(self, actual: Decimal | int) -> Fit:
        actual = Decimal(actual) if self.value < 0 else abs(Decimal(actual))
        off, size = abs(actual - self.value), abs(self.value)
        if self.hedge in BOUNDS:
            holds = self.hedge.startswith("at") if not off else (actual < self.value) == (self.hedge in CEILINGS)
            return Fit.YES if holds else Fit.NO
        _, digits, exponent = self.value.normalize().as_tuple()
        unit = Decimal(10) ** int(exponent) * (5 if digits[-1] == 5 else 1)  # what a round figure is rounded to
        if not self.hedge:
            if not off or (self.step > 1 and off * 2 <= self.step):
                return Fit.YES
            rounded = self.step and ((off < self.step and off * 50 < size) or (off * 2 <= unit and off * 200 < size))
            return Fit.LOOSE if rounded else Fit.NO
        if off and self.hedge == ("nearly" if actual > self.value else "just over"):
            return Fit.LOOSE if off * 200 < size else Fit.NO
        if off * 20 <= size and off * (2 if self.hedge == "about" else 1) <= unit:
            return Fit.YES
        return Fit.LOOSE if off * 20 <= size or (off < unit and off * 6 <= size) else Fit.NO

    def is_in(self, currency: str | None) -> bool:
        """Data with no currency is taken to be in dollars, as its filing is."""
        return not self.currencies or (currency or "USD").upper() in self.currencies


def read_number(text: str) -> Quantity | None:
    text = text.lower()
    written = re.fullmatch(r"([\d.,' ]*\d)[ -]?([a-z]*)", text)
    if not written:
        return _spelt(text)
    digits, scale = re.sub("[' ]", "", written[1]), (_SCALES | _SHORT_SCALES).get(written[2], 1)
    if re.fullmatch(r"\d+(\.\d{3})*,\d\d?|\d{1,3}(\.\d{3}){2,}", digits):
        digits = digits.replace(".", "").replace(",", ".")
    if len(digits) > 40 or not re.fullmatch(r"(\d+|\d{1,3}(,\d\d)*(,\d{3})+)(\.\d+)?", digits):
        return None
    decimals = len(digits.partition(".")[2])
    step = Decimal(scale) / 10**decimals if scale > 1 or not decimals else Decimal(0)
    value = Decimal(digits.replace(",", ""))
    return Quantity(value * scale if scale > 1 else value, min(step, value * scale / 10))


def _spelt(text: str) -> Quantity:
    total = part = 0
    for word in re.findall("[a-z]+", text):
        if word in NUMBER_WORDS:
            part += NUMBER_WORDS[word]
        elif word in ("dozen", "hundred"):
            part = (part or 1) * _SCALES[word]
        elif word in _SCALES:
            total, part = total + (part or 1) * _SCALES[word], 0
    value = Decimal(total + part) / (2 if text.startswith("half") else 1)
    return Quantity(value, min(Decimal(1), value / 10))


def _take_hedged(source: TokenSource, kind: str, found: re.Match[str], quantity: Quantity | None) -> None:
    """The number, with any hedge such as "about" before it."""
    start = found.start()
    if quantity is None:
        source.take("word", *found.span())
        return
    if hedge := _HEDGE.search(source.remaining, max(0, start - 30), start):
        # In "sent $5 over three days", "over" is no bound.
        spreads = kind != "amount" and hedge[1].lower() == "over" and _SPREADS.search(source.remaining[: hedge.start()])
        if not spreads:
            start, quantity = hedge.start(), replace(quantity, hedge=HEDGES[hedge[1].lower()])
    source.take(kind, start, found.end(), quantity)


def take_amounts(source: TokenSource, currencies: Collection[str]) -> None:
    """Numbers with a currency. `currencies` are the evidence's own, which may be written in any way."""
    names = _CURRENCIES | {code.lower(): code for code in _CODES.split()}
    names |= {each.lower(): f"{each.upper()} {names.get(each.lower(), '')}" for each in currencies}
    unit = rf"(?:{either(names)})s?"
    pattern = (
        rf"(?i)(?P<minus>(?<![\w\0])-)?(?:(?<![a-z])(?P<before>{unit}) ?(?P<sign>[$€£])? ?(?P<a>-?{NUMBER})"
        rf"(?: ?(?P<also>{unit})(?![a-z]| ?[$€£]?\d))?"
        rf"|(?<![\w.,])(?P<b>{NUMBER})[ -]?(?:in )?(?P<after>{unit})(?!-?[a-z]| ?[$€£]?\d))"
    )
    for found in re.finditer(pattern, source.remaining):
        number = found["a"] or found["b"]
        if quantity := read_number(number.lstrip("-")):
            units = [unit.lower() for name in ("before", "sign", "also", "after") if (unit := found[name])]
            codes = set.intersection(*(set((names.get(unit) or names[unit[:-1]]).split()) for unit in units))
            codes |= {each.upper() for each in currencies if codes & set(names[each.lower()].split())}
            codes = {"USD"} if "USD" in codes and "USD" in currencies else codes
            value = -quantity.value if found["minus"] or number[0] == "-" else quantity.value
            quantity = replace(quantity, value=value, currencies=frozenset(codes or "?"))
        _take_hedged(source, "amount", found, quantity)


def take_numbers(source: TokenSource) -> None:
    """Durations, amounts without a currency, and all other numbers."""
    for found in re.finditer(rf"(?i)\b({NUMBER}|an?(?! second))[ -]({either(_SECONDS)})s?\b", source.remaining):
        number, unit = read_number("1" if found[1].lower() in ("a", "an") else found[1]), _SECONDS[found[2].lower()]
        _take_hedged(source, "duration", found, number and Quantity(number.value * unit, Decimal(unit)))
    for found in re.finditer(rf"(?i)\b({_SPELT}) \((\d{{1,9}})\)", source.remaining):  # "three (3)"
        spelt = _spelt(found[1].lower())
        _take_hedged(source, "number", found, spelt if spelt.value == Decimal(found[2]) else None)
    for found in re.finditer(rf"(?i)(?<![\w.])((?<![\w\0])-)?({NUMBER})(?!\w)( ?%| ?per ?cent\b)?", source.remaining):
        number = None if found[3] else read_number(found[2])
        has_cents = re.search(r"\.\d\d+$", found[2])
        if number:
            number = replace(number, value=-number.value if found[1] else number.value)
        _take_hedged(source, "amount" if has_cents else "number", found, number)
    for found in re.finditer(rf"(?i)\b(?:{either(_COUNTS)})\b(?![.-]\W*\w)", source.remaining):
        kind = "count" if found[0].lower() == "twice" else "number"
        _take_hedged(source, kind, found, Quantity(Decimal(_COUNTS[found[0].lower()])))
