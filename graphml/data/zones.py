"""Time zones as exports name them: IANA and Windows names, cities, abbreviations and offsets."""

import re
from collections import defaultdict
from datetime import datetime, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

import polars as pl
from tzlocal.windows_tz import win_tz

from graphml.clock import HOUR
from graphml.data.canonical_names import quoted
from graphml.errors import InputError

Zone = str | int  # a place's IANA name, or a fixed offset in microseconds

# Their CST, CDT and PST would make North America's ambiguous, so they count only as the mapping's own zone.
_LOCAL_ONLY = ("America/Havana", "Asia/Manila")
# Abbreviations in common use that the IANA database spells otherwise, or as a number.
_MORE_ABBREVIATIONS = {
    **dict.fromkeys(("Asia/Riyadh", "Asia/Qatar", "Asia/Kuwait", "Asia/Bahrain", "Asia/Baghdad"), ("ast",)),
    "Asia/Singapore": ("sgt", "sst"),
    "Asia/Dubai": ("gst",),
    "Asia/Bangkok": ("ict",),
    "Asia/Kuala_Lumpur": ("myt",),
    "Asia/Manila": ("pht",),
    "Europe/Istanbul": ("trt",),
    "America/Sao_Paulo": ("brt",),
    "America/Argentina/Buenos_Aires": ("art",),
    "America/Bogota": ("cot",),
    "America/Lima": ("pet",),
}
_SYNONYMS = {
    "mez": "cet",
    "mesz": "cest",
    "z": "utc",
    "coordinated universal time": "utc",
    "greenwich mean time": "gmt",
}
# Names, most of them Rails's, that are neither Windows's nor a city in the IANA database.
_PLACES = {
    "America/New_York": "et, eastern time (us & canada)",
    "America/Chicago": "ct, central time (us & canada)",
    "America/Denver": "mt, mountain time (us & canada)",
    "America/Los_Angeles": "pt, pacific time (us & canada)",
    "America/Halifax": "atlantic time (canada)",
    "America/Indiana/Indianapolis": "indiana (east)",
    "America/Guatemala": "central america",
    "America/Mexico_City": "guadalajara",
    "America/Guayaquil": "quito",
    "America/Sao_Paulo": "brasilia",
    "Europe/London": "edinburgh, british standard time",
    "Europe/Zurich": "bern",
    "Europe/Moscow": "st. petersburg",
    "Africa/Johannesburg": "pretoria",
    "Asia/Dubai": "abu dhabi",
    "Asia/Karachi": "islamabad",
    "Asia/Kolkata": "chennai, mumbai, new delhi",
    "Asia/Colombo": "sri jayawardenepura",
    "Asia/Bangkok": "hanoi",
    "Asia/Shanghai": "beijing",
    "Asia/Tokyo": "osaka, sapporo, japan standard time",
    "Pacific/Auckland": "wellington",
}
_OFFSET = re.compile(r"(?a)(?:utc|gmt)? ?(?:([+-])(\d\d)([0-5]\d)|([+-]?)(\d\d?)(?::([0-5]\d))?)")
# What follows a time of day, with its offset or year. Offsets themselves are read with the date.
_AFTER_CLOCK = (
    r"(?i)\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\b\.?)?(?: ?(?:utc|gmt)?[+-]\d[\d:]*)?(?: \d{4})?"
    r"( ?[\[(]?[a-z].+)?$"
)


def find_zone(name: str, home: str) -> Zone | None:
    """None if it is no zone's name. The zone `home` settles an abbreviation with several meanings."""
    if (own := abbreviations_of(home).get(_folded(name))) is not None:
        return own
    found = zones_called(name)
    if len(found) > 1:
        places = " or ".join(f'"{place}"' for place in places_using(name))
        raise InputError(
            f"The time zone {quoted(name)} is ambiguous. Give the time in the mapping a `zone` that uses it, "
            f"such as {places}."
        )
    return found[0] if found else None


def places_using(abbreviation: str) -> list[str]:
    """A place for each of its meanings."""
    return list(_abbreviations().get(_folded(abbreviation), {}).values())


@lru_cache(maxsize=10_000)
def zones_called(name: str) -> tuple[Zone, ...]:
    """Each zone that a name may stand for."""
    name = _folded(name)
    if name in ("utc", "gmt"):
        return (0,)
    if match := _OFFSET.fullmatch(name):
        sign, hours, minutes = match.group(1, 2, 3) if match[1] else match.group(4, 5, 6)
        offset = int(hours) * HOUR + int(minutes or 0) * HOUR // 60
        return (-offset if sign == "-" else offset,) if int(hours) <= 14 else ()
    if name in _abbreviations():
        return tuple(_abbreviations()[name])
    # The offset in "(GMT+01:00) Amsterdam, Berlin" is the winter's all year, so only the places count.
    name = re.sub(r"^\((?:utc|gmt)[^)]*\) ?", "", name)
    standard = re.sub(r"(?: standard| daylight| summer)? time$", " standard time", name)
    known = (_places().get(each) for each in (_folded(name), standard, *name.split(", ")))
    return tuple(filter(None, known))[:1]


def split_zones(text: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """Times without the zone's name that follows them, and those names. None if there are none."""
    if not text.str.contains(r":\d\d.*(?:[B-OQ-Zb-oq-z][A-Za-z]|[AaPp][^Mm.])").any():
        return text, None
    ordered = text.str.replace(r"(:\d\d) ([A-Z]{3,5}) (\d{4})$", "${1} ${3} ${2}")  # as `date` prints it
    tails = ordered.str.extract(_AFTER_CLOCK)
    known = [tail for tail in tails.drop_nulls().unique() if tail.strip().lower() != "utc" and zones_called(tail)]
    if not known:
        return text, None
    named = tails.is_in(known).fill_null(False)
    return ordered.str.strip_suffix(tails).zip_with(named, text), tails.set(~named, None).str.strip_chars()


def _folded(name: str) -> str:
    name = " ".join(name.lower().replace("_", " ").replace("\u2212", "-").replace(" and ", " & ").split())
    name = re.sub(r"^[\[(]([^()]*)[\])]$", r"\1", name)
    return _SYNONYMS.get(name, name)


@cache
def abbreviations_of(place: str) -> dict[str, int]:
    moments = [datetime(2025, month, 15, tzinfo=ZoneInfo(place)) for month in (7, 1)]
    offsets = [(moment.utcoffset() or timedelta()) // timedelta(microseconds=1) for moment in moments]
    found = {str(moment.tzname()).lower(): offset for moment, offset in zip(moments, offsets, strict=True)}
    found |= dict.fromkeys(_MORE_ABBREVIATIONS.get(place, ()), offsets[-1])
    return {name: offset for name, offset in found.items() if name.isalpha()}


@cache
def _abbreviations() -> dict[str, dict[int, str]]:
    """Each abbreviation's offsets, and a place for each. Windows's zones are the best known, so they come first."""
    found: dict[str, dict[int, str]] = defaultdict(dict)
    known = available_timezones()
    for place in [*_PLACES, *win_tz.values(), *sorted(known)]:
        if "/" in place and place in known:
            for name, offset in abbreviations_of(place).items():
                if place not in _LOCAL_ONLY or name in _MORE_ABBREVIATIONS.get(place, ()):
                    found[name].setdefault(offset, place)
    return dict(found)


@cache
def _places() -> dict[str, str]:
    names = sorted(available_timezones() - {"localtime", "Factory"})
    cities = {name.rpartition("/")[2]: name for name in names if not name.startswith("Etc/")}
    others = {name: place for place, listed in _PLACES.items() for name in listed.split(", ")}
    every = cities | {name: name for name in names} | win_tz | others
    return {_folded(name): place for name, place in every.items()}
