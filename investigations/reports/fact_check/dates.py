"""Date tagging: dates, periods and times of day, in the ways that people write them."""

import calendar
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise

from investigations.reports.fact_check.lexicon import word_list
from investigations.reports.fact_check.quantities import NUMBER, either, read_number
from investigations.reports.fact_check.tokens import TokenSource, of_kind

_NAMES = word_list("january february march april may june july august september october november december")
MONTHS = {form: number for number, name in enumerate(_NAMES, 1) for form in (name, name[:3])} | {"sept": 9}
_WEEKDAYS = word_list("monday tuesday wednesday thursday friday saturday sunday")

_MONTH = rf"(?P<month>{either(MONTHS)})(?![a-z])"
_DAY = r"\d\d?(?:st|nd|rd|th)?(?![\w:]|[.,]\d)"
_LINK = r"(?:,? and (?:on )?|, | ?- ?| to | through | until | & )(?:the )?"
_NO_COUNT = r"(?! (?!was\b|as\b|is\b|funds\b|its\b|across\b)[a-z]+s\b| of (?:the|wh)| (?:payment|transfer|w[ae]re?)\b)"
_YEAR = r"(?:\.?,? (?:of )?(?P<year>(?:19|20)\d\d)(?!\w|[.,]\d))?"
_WEEKDAY = rf"(?:(?P<weekday>{either([*_WEEKDAYS, *(day[:3] for day in _WEEKDAYS)])})\.?,? )?"
_WRITTEN = [
    rf"(?<![\w.,$€£]){_WEEKDAY}(?:the )?(?P<days>{_DAY}(?:{_LINK}{_DAY}){{0,9}})(?: of)? {_MONTH}{_YEAR}",
    rf"\b{_WEEKDAY}{_MONTH}\.? (?:the )?(?P<days>{_DAY}"
    rf"(?:(?:, {_DAY}){{0,9}}(?!, \d){_LINK}{_DAY}{_NO_COUNT})?){_YEAR}",
    rf"\b{_WEEKDAY}(?P<days>\d\d?)[-/]?{_MONTH}[-/]?(?P<year>\d{{4}}|\d\d)?\b",
]
_WHOLE_MONTH = re.compile(rf"(?i)(?:(?<=\bin )|(?<=during )|\b(?=\w+,? \d{{4}})){_MONTH}{_YEAR}")
_NUMERIC = re.compile(
    rf"(?i)(?<![\w./]){_WEEKDAY}(?P<a>\d{{4}}|\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark)(?P<c>\d{{4}}|\d\d?)"
    r"(?:T(?=\d)|(?![\w/]|\.\d))"
)
_RELATIVE = re.compile(
    r"(?i)\b(?:(?P<same>(?:the|that) same|that)|(?P<next>the (?:next|following))|the previous) "
    rf"(?:day|date|period|(?P<part>morning|afternoon|evening))\b"
    rf"|\b(?P<number>{NUMBER}|a) days? (?P<way>later|earlier)\b"
)
_OPENING = re.compile(
    r"(?i)\b(?:(?P<since>since|on or after|after|(?:starting|beginning)(?: on| from| in)?)"
    r"|(?P<until>until|through)|by|as of|on or before|up to|before|prior to|(?P<about>on or about|around)) $"
)
_CLOCK = re.compile(
    r"(?i)(?:\b(?P<near>about|around|approximately|roughly|after|before|by|until|since) )?(?<![\d:.,])(?P<hour>\d\d?)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?Z?|(?= ?[ap]\.?m\b))(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"(?: (?P<zone>(?-i:[A-Z]{1,3}T|UTC))\b)?"
)


@dataclass(frozen=True)
class DateSpan:
    """The days that a written date covers, both ends included."""

    first: date = date.min
    last: date = date.max
    form: str = "day"  # day, month, range (whose ends are days of activity), open or relative
    has_year: bool = True
    offset: int = 0  # if relative, in days from the last date told
    fault: str = ""


@dataclass(frozen=True)
class TimeSpan:
    first: int  # seconds since midnight
    last: int


class DateTagger:
    """A tagger of dates and times. A missing year is the one that is nearest to the evidence's days."""

    def __init__(self, source: TokenSource, days: Collection[date], zones: Collection[str]) -> None:
        self.source, self.days, self.zones = source, days, zones

    def take(self) -> None:
        for found in _NUMERIC.finditer(self.source.remaining):
            self._take_numeric(found)
        for pattern in _WRITTEN:
            for found in re.finditer(pattern, self.source.remaining, re.IGNORECASE):
                if found["month"] != "may" or found["year"]:
                    self._take_written(found)
        for found in _WHOLE_MONTH.finditer(self.source.remaining):
            when = self._day(int(found["year"] or 0), MONTHS[found["month"].lower()], 1)
            last = when.first.replace(day=calendar.monthrange(when.first.year, when.first.month)[1])
            self.source.take("date", *found.span(), replace(when, last=last, form="month"))
        for found in _RELATIVE.finditer(self.source.remaining):
            offset = 0 if found["same"] else 1 if found["next"] else -1
            if found["number"] and (number := read_number("1" if found["number"] in "aA" else found["number"])):
                offset = min(int(number.value), 9999) * (1 if found["way"].lower() == "later" else -1)
            self.source.take("date", *found.span(), DateSpan(form="relative", offset=offset), vague=bool(found["part"]))
        for found in _CLOCK.finditer(self.source.remaining):
            self._take_time(found)
        self._join_ranges()
        self._open_ranges()

    def _day(self, year: int, month: int, day: int, weekday: str | None = None) -> DateSpan:
        years = [year + 2000 if year < 100 else year] if year else sorted({each.year for each in self.days} or {2000})
        found = [date(y, month, day) for y in years if 0 < month < 13 and 0 < day <= calendar.monthrange(y, month)[1]]
        if not found:
            return DateSpan(date.max, date.min, fault="There is no such date.")
        best = min(found, key=lambda each: min((abs(each - known) for known in self.days), default=timedelta()))
        actual = _WEEKDAYS[best.weekday()]
        wrong = weekday and not actual.startswith(weekday.lower())
        return DateSpan(best, best, has_year=bool(year), fault=f"That date is a {actual.title()}." if wrong else "")

    def _take_numeric(self, found: re.Match[str]) -> None:
        """The month comes first, unless only the other order makes a date or a day of the case."""
        a, b, c = int(found["a"]), int(found["b"]), int(found["c"])
        when, guessed = self._day(*((a, b, c) if len(found["a"]) == 4 else (c, a, b)), found["weekday"]), False
        if len(found["a"]) < 4:
            other = self._day(c, b, a, found["weekday"])
            guessed = a <= 12 and other.first in self.days and when.first not in self.days
            when = other if a > 12 or guessed or found["mark"] == "." else when
        self.source.take("date", *found.span(), when, vague=guessed)

    def _take_written(self, found: re.Match[str]) -> None:
        days, base = list(re.finditer(r"(\d+)(?:st|nd|rd|th)?", found["days"])), found.start("days")
        for day in days:
            start = found.start() if day is days[0] else base + day.start()
            end = found.end() if day is days[-1] else base + day.end()
            weekday = found["weekday"] if day is days[0] else None
            when = self._day(int(found["year"] or 0), MONTHS[found["month"].lower()], int(day[1]), weekday)
            self.source.take("date", start, end, when)

    def _take_time(self, found: re.Match[str]) -> None:
        hour, near = int(found["hour"]), (found["near"] or "").lower()
        if found["half"]:
            hour = hour % 12 + (12 if found["half"].lower() == "p" else 0)
        first = hour * 3600 + int(found["minute"] or 0) * 60 + int(found["second"] or 0)
        slack = 3600 if not found["minute"] else 1800 if near else 0
        span = TimeSpan(first - slack, first + slack + (0 if found["second"] else 59))
        if near in ("after", "since", "before", "by", "until"):
            span = TimeSpan(first, 86_400) if near in ("after", "since") else TimeSpan(0, first + 59)
        elsewhere = bool(found["zone"]) and found["zone"] not in self.zones
        self.source.take("other" if elsewhere else "time", *found.span(), span, vague=bool(slack))

    def _join_ranges(self) -> None:
        source = self.source
        for kind in ("time", "date"):
            for first, last in pairwise(sorted(of_kind(source.tokens, kind), key=lambda token: token.start)):
                link = source.remaining[first.end : last.start].lower().strip(" ,").removesuffix(" the")
                opening = re.search(r"(?i)\b(?:(between)|from) $", source.remaining[: first.start][-9:])
                joined = link in ("-", "to", "through", "thru", "until") or (link == "and" and opening and opening[1])
                a, b = first.value, last.value
                value = TimeSpan(a.first, b.last) if kind == "time" else _range(a, b)
                if joined and value and first in source.tokens:
                    source.tokens[:] = [token for token in source.tokens if token not in (first, last)]
                    start = first.start - (len(opening[0]) if opening else 0)
                    source.take(kind, start, last.end, value, vague=first.vague or last.vague)

    def _open_ranges(self) -> None:
        for token in of_kind(self.source.tokens, "date"):
            when, found = token.value, _OPENING.search(self.source.remaining, max(0, token.start - 20), token.start)
            if found and when.form in ("day", "month") and not when.fault and 1 < when.first.year < 9999:
                first, last = (when.first, date.max) if found["since"] else (date.min, when.last)
                if found["about"]:
                    first, last = when.first - timedelta(2), when.last + timedelta(2)
                self.source.tokens.remove(token)
                span = DateSpan(first, last, "range" if found["until"] and when.form == "day" else "open")
                self.source.take("date", found.start(), token.end, span, vague=True)


def _range(first: DateSpan, last: DateSpan) -> DateSpan | None:
    if not {first.form, last.form} <= {"day", "month"}:
        return None
    start, fault = first.first, first.fault or last.fault
    if not first.has_year and not fault and (start.month, start.day) != (2, 29):
        start = start.replace(year=last.last.year - ((start.month, start.day) > (last.last.month, last.last.day)))
    fault = fault or ("This period ends before it begins." if start > last.last else "")
    return replace(last, first=start, form="range" if first.form == last.form == "day" else "month", fault=fault)
