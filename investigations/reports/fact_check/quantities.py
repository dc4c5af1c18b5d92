"""Quantity tagging: amounts and other numbers, in digits or words, exact or hedged."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import IntEnum

from investigations.reports.fact_check.lexicon import word_list
from investigations.reports.fact_check.tokens import Tag, TokenSource

_SMALL = word_list("""zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""")
NUMBER_WORDS = {word: number for number, word in enumerate(_SMALL)}
NUMBER_WORDS |= {
    word: 10 * n for n, word in enumerate(word_list("twenty thirty forty fifty sixty seventy eighty ninety"), 2)
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_HEDGES = {
    "about": "about approximately approx. approx roughly around some circa ~ close_to an_estimated in_the_region_of",
    "nearly": "nearly almost just_under just_below just_short_of slightly_under slightly_less_than a_little_under",
    "just over": "just_over just_above slightly_over slightly_more_than a_little_over a_little_more_than",
    "over": "over more_than above in_excess_of exceeding exceeded exceeds greater_than upwards_of well_over",
    "at least": "at_least no_fewer_than no_less_than not_less_than",
    "under": "under less_than below fewer_than",
    "at most": "at_most up_to no_more_than not_more_than not_exceeding",
}
HEDGES = {word: hedge for hedge, words in _HEDGES.items() for word in word_list(words)}
BOUNDS = ("over", "at least", "under", "at most")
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
_CODES = f"{_DOLLARS} EUR GBP JPY CNY INR CHF BRL SEK NOK DKK PLN CZK HUF ZAR AED SAR NGN RUB KRW ILS THB BTC"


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
        if self.hedge in BOUNDS:
            below, same = actual < self.value, actual == self.value
            holds = {"over": not below and not same, "at least": not below, "under": below, "at most": below or same}
            return Fit.YES if holds[self.hedge] else Fit.NO
        off = abs(actual - self.value)
        if not self.hedge:
            if off * 2 <= self.step:
                return Fit.YES
            return Fit.LOOSE if off < self.step and off * 50 < actual else Fit.NO
        wrong_side = actual != self.value and self.hedge == ("nearly" if actual > self.value else "just over")
        if off * 8 > abs(self.value) or wrong_side:
            return Fit.NO
        _, digits, exponent = self.value.normalize().as_tuple()
        step = Decimal(10) ** int(exponent)
        if self.hedge != "about":
            return Fit.YES if off < step * (5 if digits[-1] == 5 else 1) else Fit.NO
        if off * 2 <= step or (off * 2 <= step * 5 and digits[-1] == 5 and off * 50 <= actual):
            return Fit.YES
        return Fit.NO if off >= step else Fit.YES if off * 50 <= actual else Fit.LOOSE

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


def _take_hedged(source: TokenSource, tag: Tag, found: re.Match[str], quantity: Quantity, noun: str = "") -> None:
    """The number, with any hedge such as "about" before it."""
    start = found.start()
    if hedge := _HEDGE.search(source.remaining, max(0, start - 30), start):
        start, quantity = hedge.start(), replace(quantity, hedge=HEDGES[hedge[1].lower()])
    source.take(tag, start, found.end(), quantity, noun)


def take_amounts(source: TokenSource, currencies: Collection[str]) -> None:
    """Numbers with a currency. `currencies` are the evidence's own, which may be written in any way."""
    names = _CURRENCIES | {code.lower(): code for code in _CODES.split() if code != "SAR"}
    names |= {each.lower(): each.upper() for each in currencies}
    unit = rf"(?:{either(names)})s?"
    pattern = (
        rf"(?i)(?P<minus>(?<![\w\0])-)?(?:(?<![a-z])(?P<before>{unit}) ?(?P<sign>[$€£])? ?(?P<a>-?{NUMBER})"
        rf"(?: ?(?P<also>{unit})(?![a-z]| ?[$€£]?\d))?"
        rf"|(?<![\w.,])(?P<b>{NUMBER})[ -]?(?:in )?(?P<after>{unit})(?![a-z]| ?[$€£]?\d))"
        rf"(?:,? and (?P<cents>{NUMBER}) (?:cents?|pence))?"
    )
    for found in re.finditer(pattern, source.remaining):
        number = found["a"] or found["b"]
        quantity = read_number(number.lstrip("-"))
        if quantity is None:
            source.take(Tag.NAME, *found.span(), found[0])
            continue
        units = [unit.lower() for name in ("before", "sign", "also", "after") if (unit := found[name])]
        codes = set.intersection(*(set((names.get(unit) or names[unit[:-1]]).split()) for unit in units))
        codes |= {each.upper() for each in currencies if codes & set(names.get(each.lower(), "").split())}
        if "USD" in codes and "USD" in currencies:
            codes = {"USD"}
        codes |= {each.upper() for each in currencies if codes & set(_CURRENCIES.get(each.lower(), "").split())}
        if found["cents"] and (cents := read_number(found["cents"])):
            quantity = Quantity(quantity.value + cents.value / 100)
        value = quantity.value.copy_negate() if found["minus"] or number[0] == "-" else quantity.value
        _take_hedged(source, Tag.AMOUNT, found, replace(quantity, value=value, currencies=frozenset(codes or "?")))


def take_numbers(source: TokenSource) -> None:
    for found in re.finditer(rf"(?i)\b({_SPELT}) \((\d+)\)", source.remaining):  # "three (3)"
        spelt = _spelt(found[1].lower())
        if spelt.value == Decimal(found[2]):
            _take_hedged(source, Tag.NUMBER, found, spelt)
        else:
            source.take(Tag.NAME, *found.span(), found[0])
    for found in re.finditer(rf"(?i)(?<![\w.])(?:{NUMBER})(?!\w)( ?%| ?per ?cent\b)?", source.remaining):
        quantity = read_number(found[0].removesuffix(found[1] or ""))
        if quantity is None:
            source.take(Tag.NAME, *found.span(), found[0])
        else:
            _take_hedged(source, Tag.NUMBER, found, quantity, "percent" if found[1] else "")
    for found in re.finditer(r"(?i)\b(?:(twice)|a pair of|a single|none|no(?= ))\b", source.remaining):
        value = 0 if found[0].lower().startswith("no") else 1 if found[0].lower() == "a single" else 2
        source.take(Tag.COUNT if found[1] else Tag.NUMBER, *found.span(), Quantity(Decimal(value)))
