"""Date tagging: dates, ranges of dates and times of day, in the ways that people write them."""

import calendar
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise

from investigations.reports.fact_check.lexicon import word_list
from investigations.reports.fact_check.quantities import NUMBER, either, read_number
from investigations.reports.fact_check.tokens import Tag, Token, TokenSource

_NAMES = word_list("january february march april may june july august september october november december")
MONTHS = {form: number for number, name in enumerate(_NAMES, 1) for form in (name, name[:3])} | {"sept": 9}
WEEKDAYS = word_list("monday tuesday wednesday thursday friday saturday sunday")
_ORDINALS = word_list("""first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""")
_ORDINALS += [*(f"twenty-{each}" for each in _ORDINALS[:9]), "thirtieth", "thirty-first"]

_MONTH = rf"(?P<month>{either(MONTHS)})(?![a-z])"
_DAY = rf"(?:\d\d?(?:st|nd|rd|th)?|{either(_ORDINALS)})(?![\w:]|[.,]\d)"
_LINK = r"(?:,? and (?:on )?|, | ?- ?| to | through | thru | until | & )(?:the )?"
_NO_COUNT = (
    r"(?! (?!was\b|as\b|is\b|funds\b|this\b|its\b|across\b|payments? (?:of|from|to)\b)[a-z]+s\b"
    r"| of (?:the|wh)| on | (?:payment|transfer)\b)"
)
_YEAR = r"(?:\.?,? (?:of )?(?P<year>(?:19|20)\d\d|'\d\d)(?!\w|[.,]\d))?"
_WEEKDAY = rf"(?:(?P<weekday>{either([*WEEKDAYS, *(day[:3] for day in WEEKDAYS)])})\.?,? )?"
_WRITTEN = [
    rf"(?<![\w.,$€£]){_WEEKDAY}(?:the )?(?P<days>{_DAY}(?:{_LINK}{_DAY})*)(?: day)?(?: of)? {_MONTH}{_YEAR}",
    rf"\b{_WEEKDAY}{_MONTH}\.? (?:the )?(?P<days>{_DAY}(?:(?:, {_DAY})*(?!, \d){_LINK}{_DAY}{_NO_COUNT})?){_YEAR}",
    rf"\b{_WEEKDAY}(?P<days>\d\d?)[-/]?{_MONTH}[-/]?(?P<year>\d{{4}}|\d\d)?\b",
]
_NUMERIC = re.compile(
    rf"(?i)(?<![\w./]){_WEEKDAY}(?P<a>\d{{4}}|\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)"
    r"(?:(?P=mark)(?P<c>\d{4}|\d\d?)|(?<=/\d)|(?<=/\d\d))(?:T(?=\d)|(?![\w/]|\.\d))"
)
_RELATIVE = re.compile(
    r"(?i)\b(?:(?P<same>(?:the|that) same (?:day|date|morning|afternoon|evening|night)|same-day"
    r"|that (?:day|date|morning|afternoon|evening|night))"
    r"|(?P<next>the (?:next|following) (?:day|morning|afternoon|evening)|the day after(?! \w*ing))"
    r"|(?P<previous>the (?:previous|preceding|prior) day|the day before)"
    rf"|(?P<number>{NUMBER}|a) (?P<unit>day|week)s? (?P<way>later|earlier|afterwards?|after that))\b"
)
_OPENING = re.compile(
    r"(?i)\b(?:(?P<since>since|on or after|(?:starting|beginning)(?: on| from| in)?)|(?P<after>after)"
    r"|(?P<by>by|(?P<until>until|through)|as of|on or before|up to)|(?P<before>before|prior to)) $"
)
_CLOCK = re.compile(
    r"(?i)(?P<about>(?:about|around|approximately|roughly) )?(?<![\d:.,])(?:(?P<hour>\d\d?)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?Z?|(?= ?[ap]\.?m\b))(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"|\b(?P<word>noon|midnight)\b)(?: (?P<zone>UTC|GMT|[ECMP][SD]?T|CES?T|BST)\b)?"
)


@dataclass(frozen=True)
class DateSpan:
    """The days that a written date covers, both ends included, and what is wrong or doubtful about it."""

    first: date = date.min
    last: date = date.max
    form: str = "day"  # day, month (or year), range, open, relative or weekday
    has_year: bool = True
    offset: int = 0  # in days from the last date told, or the day of the week
    fault: str = ""
    doubt: str = ""


@dataclass(frozen=True)
class TimeSpan:
    first: int  # seconds since midnight
    last: int
    zone: str = ""


class DateTagger:
    """A tagger of dates and times. A missing year or month is filled in from the evidence and the dates before it."""

    def __init__(self, source: TokenSource, days: Collection[date]) -> None:
        self.source, self.days = source, days

    def take(self) -> None:
        self._take_numeric()
        for pattern in _WRITTEN:
            for found in re.finditer(pattern, self.source.remaining, re.IGNORECASE):
                if found["month"] != "may" or found["year"]:
                    self._take_written(found)
        self._take_partial()
        self._take_relative()
        _take_times(self.source)
        self._join_ranges()

    def _day(self, year: int | None, month: int, day: int, weekday: str | None = None) -> DateSpan:
        years = [year + 2000 if year < 100 else year] if year else sorted({each.year for each in self.days} or {2000})
        found = [date(y, month, day) for y in years if 0 < month < 13 and 0 < day <= calendar.monthrange(y, month)[1]]
        if not found:
            return DateSpan(date.max, date.min, fault="There is no such date.")
        best = min(found, key=lambda each: min((abs(each - known) for known in self.days), default=timedelta()))
        actual = WEEKDAYS[best.weekday()]
        wrong = weekday and not actual.startswith(weekday.lower())
        return DateSpan(best, best, has_year=bool(year), fault=f"That date is a {actual.title()}." if wrong else "")

    def _take_numeric(self) -> None:
        matches = list(_NUMERIC.finditer(self.source.remaining))
        pairs = [(int(m["a"]), int(m["b"]), int(m["c"] or 0)) for m in matches if len(m["a"]) < 4]
        evident_orders = {a > 12 for a, b, _ in pairs if max(a, b) > 12}
        readings = [[self._day(c, a, b) for a, b, c in pairs], [self._day(c, b, a) for a, b, c in pairs]]
        fits = [sum(when.first in self.days for when in each) for each in readings]
        for found in matches:
            a, b, c = int(found["a"]), int(found["b"]), int(found["c"] or 0)
            if len(found["a"]) == 4:
                when = self._day(a, b, c, found["weekday"])
            else:
                plain = max(a, b) > 12 or a == b
                guessed = not plain and len(evident_orders) != 1 and found["mark"] != "." and fits[1] > fits[0]
                day_first = a > 12 if plain else evident_orders == {True} or found["mark"] == "." or guessed
                when = self._day(c, *((b, a) if day_first else (a, b)), found["weekday"])
                if guessed:
                    when = replace(when, doubt="This date fits only if the day comes first. Spell out the month.")
            self.source.take(Tag.DATE, *found.span(), when)

    def _take_written(self, found: re.Match[str]) -> None:
        month, year = MONTHS[found["month"].lower()], int((found["year"] or "0").lstrip("'"))
        days = list(re.finditer(_DAY if " " in found[0] else r"\d+", found["days"], re.IGNORECASE))
        base = found.start("days")
        for day in days:
            number = int(re.sub(r"\D", "", day[0]) or _ORDINALS.index(day[0].lower()) + 1)
            start = found.start() if day is days[0] else base + day.start()
            end = found.end() if day is days[-1] else base + day.end()
            when = self._day(year, month, number, found["weekday"] if day is days[0] else None)
            self.source.take(Tag.DATE, start, end, when)

    def _take_partial(self) -> None:
        for found in re.finditer(rf"(?i)\b(?:(?:early|late|mid)[ -])?{_MONTH}{_YEAR}", self.source.remaining):
            name = found["month"]
            if found["year"] or (name.lower() in _NAMES and (name.lower() != "may" or self._follows(found, "in|of"))):
                when = self._day(int((found["year"] or "0").lstrip("'")), MONTHS[name.lower()], 1)
                first, last = 1, calendar.monthrange(when.first.year, when.first.month)[1]
                part = found[0].lower()[:3]
                first, last = {"ear": (1, 14), "mid": (8, 23), "lat": (17, last)}.get(part, (first, last))
                when = replace(when, first=when.first.replace(day=first), last=when.first.replace(day=last))
                self.source.take(Tag.DATE, *found.span(), replace(when, form="month"))
        for found in re.finditer(rf"\b(?:19|20)\d\d\b(?![.,]\d){_NO_COUNT}", self.source.remaining):
            if self._follows(found, "in|during|throughout|since|year"):
                year = int(found[0])
                self.source.take(Tag.DATE, *found.span(), DateSpan(date(year, 1, 1), date(year, 12, 31), "month"))
        alone = r"(?i)\bthe (\d\d?)(?:st|nd|rd|th)\b(?: of (?:that|the same|the) month)?(?! (?:payment|trans|attempt))"
        for found in re.finditer(alone, self.source.remaining):
            earlier = [
                t for t in self.source.tokens if t.tag is Tag.DATE and t.end < found.start() and not t.value.fault
            ]
            near = [max(earlier, key=lambda token: token.end).value.last] if earlier else sorted(self.days)
            month = next((day for day in near if day.day == int(found[1])), near[0] if near else date.min)
            self.source.take(Tag.DATE, *found.span(), self._day(month.year, month.month, int(found[1])))
        for found in re.finditer(rf"(?i)\b({either(WEEKDAYS)})\b", self.source.remaining):
            self.source.take(Tag.DATE, *found.span(), DateSpan(form="weekday", offset=WEEKDAYS.index(found[1].lower())))

    def _follows(self, found: re.Match[str], words: str) -> bool:
        before = self.source.remaining[max(0, found.start() - 12) : found.start()]
        return bool(re.search(rf"(?i)\b(?:{words}) $", before))

    def _take_relative(self) -> None:
        for found in _RELATIVE.finditer(self.source.remaining):
            offset = 0 if found["same"] else -1 if found["previous"] else 1
            if found["number"]:
                number = read_number("1" if found["number"].lower() == "a" else found["number"])
                offset = min(int(number.value), 9999) if number else 0
                offset *= 7 if found["unit"].lower() == "week" else 1
                offset *= -1 if found["way"].lower() == "earlier" else 1
            self.source.take(Tag.DATE, *found.span(), DateSpan(form="relative", offset=offset))

    def _join_ranges(self) -> None:
        source = self.source
        for tag in (Tag.TIME, Tag.DATE):
            tokens = sorted((token for token in source.tokens if token.tag is tag), key=lambda token: token.start)
            for first, last in pairwise(tokens):
                if first in source.tokens and (begins := _range_start(source, first, last)) is not None:
                    value = replace(last.value, first=first.value.first)
                    if tag is Tag.DATE:
                        value = _range(first.value, last.value)
                    source.tokens[:] = [token for token in source.tokens if token not in (first, last)]
                    source.take(tag, begins, last.end, value)
        for token in [token for token in source.tokens if token.is_date("day", "month")]:
            when, found = token.value, _OPENING.search(source.remaining, max(0, token.start - 20), token.start)
            if found and not when.fault:
                start = when.first if found["since"] else when.last + timedelta(1) if found["after"] else date.min
                end = when.last if found["by"] else when.first - timedelta(1) if found["before"] else date.max
                form = "range" if (found["since"] or found["until"]) and when.form == "day" else "open"
                source.tokens.remove(token)
                source.take(Tag.DATE, found.start(), token.end, replace(when, first=start, last=end, form=form))


def _range_start(source: TokenSource, first: Token, last: Token) -> int | None:
    if first.tag is Tag.DATE and not {first.value.form, last.value.form} <= {"day", "month"}:
        return None
    link = source.remaining[first.end : last.start].lower().strip(" ,")
    words = r"(?i)\b(?:(between)|from|(?:beginning|starting)(?: on)?) $"
    opening = re.compile(words).search(source.remaining, max(0, first.start - 14), first.start)
    until = r"(?:-|to|through|thru|until|till|through to|and (?:ending|continu\w+|lasted|ran) \w+)(?: the)?"
    if re.fullmatch(until, link) or (link in ("and", "and the") and opening and opening[1]):
        return opening.start() if opening else first.start
    return None


def _range(first: DateSpan, last: DateSpan) -> DateSpan:
    start = first.first
    if not first.has_year and not first.fault and not last.fault and (start.month, start.day) != (2, 29):
        start = start.replace(year=last.last.year - ((start.month, start.day) > (last.last.month, last.last.day)))
    fault = first.fault or last.fault or ("This period ends before it begins." if start > last.last else "")
    form = "range" if first.form == last.form == "day" else "month"
    return replace(last, first=start, form=form, fault=fault, doubt=first.doubt or last.doubt)


def _take_times(source: TokenSource) -> None:
    for found in _CLOCK.finditer(source.remaining):
        hour = int(found["hour"] or (12 if found["word"].lower() == "noon" else 0))
        if found["half"]:
            hour = hour % 12 + (12 if found["half"].lower() == "p" else 0)
        first = hour * 3600 + int(found["minute"] or 0) * 60 + int(found["second"] or 0)
        last = first + (0 if found["second"] else 59)
        slack = 1800 if not found["minute"] else 600 if found["about"] else 0
        source.take(Tag.TIME, *found.span(), TimeSpan(first - slack, last + slack, (found["zone"] or "").upper()))
