"""The proposal's `time`: the columns that say when a transaction happened, and in what zone."""

import re
from datetime import date
from typing import Any

from graphml.data.canonical_names import quoted
from graphml.data.dates import DATE_ORDER
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.questions import Choice, Question, options
from graphml.data.zones import abbreviations_of, places_using, split_zones, zones_called

LABEL_TIME_WORDS = "fraud label labelled labeled chargeback cb cbk reported known confirmed"
_OF_SOMETHING_ELSE = (
    f"{LABEL_TIME_WORDS} dispute disputed status updated modified signup registered opened joined expiry expires due "
    "shipped delivered refunded cancelled canceled failed fulfilled closed payout deposit available"
)
_LATER = "paid capture captured settled settlement clearing value completed finished processed"
_TIME = "time timestamp ts date datetime dt step day hour epoch unix at on"
_GENERIC = frozenset(f"{_TIME} data tag timezone zone tz offset utc gmt local of".split())
_OFFSET = r"(?i)\d:\d\d(?:[.,]\d+)? ?(?:[ap]m)? ?(?:z|[+-]\d\d?(?::?\d\d)?|[a-z]{3,5}|[a-z]+/[a-z_]+)\)?$"
_UNITS = {"d": "Days", "h": "Hours", "m": "Minutes", "s": "Seconds"}
_ORIGIN = date(2025, 1, 1)


def propose_time(proposal: Proposal) -> None:
    proposal.keys["timezone"] = "UTC"
    if "time" not in proposal.keys and (column := _likeliest(proposal)):
        proposal.keys["time"] = take_time(proposal, column, "time")
        if not (column.is_time or column.epoch_unit):
            _propose_count(proposal, column)
    settle_zone_names(proposal)
    if (column := proposal.column_of("time")) and column.has("local"):
        ask_for_zone(proposal)
    if states_zone(proposal):
        proposal.notes["timezone"] = "for where a day ends. The file's times have their own zone, and won't move"
    else:
        proposal.notes["timezone"] = "for times that carry no offset, and for where a day ends"


def take_time(proposal: Proposal, column: ColumnProfile, use: str) -> dict[str, Any]:
    """A time's keys, with the columns that complete it."""
    column.assign(use)
    spec: dict[str, Any] = {"column": column.name}
    if not column.is_time and column.epoch_unit:
        return spec | {"unit": column.epoch_unit, "zone": "UTC"}
    clock = _clock_for(proposal, column)
    if clock:
        clock.assign(f"{use}'s clock")
        spec["clock"] = clock.name
        if clock.values.str.contains(r"^\d{1,5}$").any():  # as a number, 000512 has lost its zeros
            spec["clock"] = proposal.derive("clock", f'right(concat("00000", col({clock.name!r})), 6)')
    if zone := _zone_in(column.name) or (clock and _zone_in(clock.name)):
        spec["zone"] = zone
    elif not (clock or column).fits(_OFFSET) and (zones := _zones_for(proposal, column, clock, use)):
        zones.assign(zones.use or f"{use}'s zone")
        spec["zone_column"] = zones.name
    return spec


def states_zone(proposal: Proposal) -> bool:
    spec = proposal.keys.get("time", {})
    written = proposal.column_of("time", "clock") or proposal.column_of("time")
    return "zone" in spec or "zone_column" in spec or bool(written and written.fits(_OFFSET))


def ask_for_zone(proposal: Proposal) -> None:
    """Ask for the zone of times that are known to be local, unless they say where."""
    if not states_zone(proposal):
        text = f"{quoted(proposal.keys['time']['column'])} holds local times. In which time zone?"
        proposal.ask(Question("time.zone", text, example="Europe/Berlin"))


def settle_zone_names(proposal: Proposal) -> None:
    """CST is Chicago's beside CDT, and may be Shanghai's by itself."""
    spec = proposal.keys.get("time", {})
    written = proposal.column_of("time", "clock") or proposal.column_of("time")
    zones = proposal.column_of("time", "zone_column")
    if "zone" in spec or not (source := zones or written):
        return
    found = source.values if zones else split_zones(source.values)[1]
    names = [] if found is None else found.drop_nulls().unique(maintain_order=True).head(50).to_list()
    names = names or list(filter(None, [_abbreviation_in(source.name)]))
    for name in names:
        places = places_using(name)
        fitting = [place for place in places if all(each.lower() in abbreviations_of(place) for each in names)]
        if len(fitting) == 1 and (len(places) > 1 or found is None):
            spec["zone"] = fitting[0]
        elif len(places) > 1 and proposal.keys.get("timezone") not in places:
            choices = options("time.zone", {place: place.replace("_", " ") for place in places})
            text = f"Several time zones are called {quoted(name)}. Which is meant?"
            proposal.ask(Question("time.zone", text, choices))
        if "zone" in spec:
            return


def propose_date_order(proposal: Proposal) -> None:
    """Stated, since a later file of a month's first twelve days would show nothing."""
    times = [column for column in proposal.columns if column.is_time]
    used = DATE_ORDER.infer(column.values for column in times if column.use)
    undecided = any(len(set(map(tuple, DATE_ORDER.readings(column.values)))) > 1 for column in times if column.use)
    if order := used or (undecided and DATE_ORDER.infer(column.values for column in times)):
        proposal.keys["date_order"] = order


def _likeliest(proposal: Proposal) -> ColumnProfile | None:
    def rank(column: ColumnProfile) -> tuple[bool, ...]:
        is_real = column.is_time or bool(column.epoch_unit and column.has(f"{_TIME} created"))
        has_clock = column.fits(":") or bool(column.epoch_unit) or _clock_for(proposal, column) is not None
        is_zoned = bool(_zone_in(column.name)) or column.fits(_OFFSET)
        is_sign_up = column.has("created") and column.has("account customer user")
        is_own = not column.has(_OF_SOMETHING_ELSE) and not is_sign_up
        return (is_own, is_real, column.filled > 0.9, not column.has(_LATER), has_clock, column.has(_TIME), is_zoned)

    def may_be_time(column: ColumnProfile) -> bool:
        if column.is_time or column.numbers is None:
            return column.is_time
        return not column.is_clock and (column.has(_TIME) or _is_recent_epoch(column))

    return max(filter(may_be_time, proposal.unused()), key=rank, default=None)


def _is_recent_epoch(column: ColumnProfile) -> bool:
    """Under a name that says nothing, only this century's times tell themselves from ids and phones."""
    return bool(column.epoch_unit) and column.fits(r"^1[2-9]\d{8}") and not column.has("id number no phone account")


def _propose_count(proposal: Proposal, column: ColumnProfile) -> None:
    largest = 0.0 if column.numbers is None else float(column.numbers.drop_nulls().sort()[-1])
    if column.has("date at on timestamp") and 30_000 < largest < 60_000:
        proposal.keys["time"] |= {"unit": "d", "origin": date(1899, 12, 30)}
        proposal.notes["time"] = "these look like a spreadsheet's day numbers"
        return
    proposal.keys["time"]["origin"] = _ORIGIN
    proposal.notes["time"] = "the origin is a guess"
    named = {"d": "day days", "h": "hour hours", "m": "minute minutes", "s": "second seconds"}
    if unit := next((unit for unit, words in named.items() if column.has(words)), None):
        proposal.keys["time"]["unit"] = unit
        return
    likely = Choice("", {"time.unit": "s" if largest > 20_000 else "h" if largest > 400 else "d"})
    text = f"{quoted(column.name)} counts up to {largest:,.0f}. What does it count?"
    proposal.ask(Question("time.unit", text, options("time.unit", _UNITS), provisional=likely))


def _clock_for(proposal: Proposal, column: ColumnProfile) -> ColumnProfile | None:
    """The time of day that goes with a column of dates, and with no other."""
    if not _holds_days(column):
        return None
    days = [each for each in proposal.columns if _holds_days(each)]
    for clock in proposal.unused():
        if clock.is_clock:
            kin = [day for day in days if _subject(day) == _subject(clock)]
            others = [day for day in days if not day.has(f"{_OF_SOMETHING_ELSE} value")]
            # "Time" may go with "Posting Date", and "Dispute Time" only with "Dispute Date".
            choices = kin or ([] if clock.has(_OF_SOMETHING_ELSE) else others or days)
            if min(choices, key=lambda day: proposal.distance(clock, day), default=None) is column:
                return clock
    return None


def _holds_days(column: ColumnProfile) -> bool:
    return column.is_time and not column.values.str.contains(r"[1-9]\d?:\d\d|:\d?[1-9]").any()


def _zones_for(
    proposal: Proposal, column: ColumnProfile, clock: ColumnProfile | None, use: str
) -> ColumnProfile | None:
    """The column with a time's zone. A customer's or a browser's zone is not that."""
    for zones in proposal.columns:
        if zones.why_not or not (zones.use is None or zones.use.endswith("'s zone")):
            continue
        is_named = zones.has("timezone tz") or (zones.has("zone offset") and zones.has("time utc gmt"))
        is_beside = proposal.distance(zones, clock or column) < 1 and _holds_zones(zones)
        is_shared = not _subject(zones) and (use == "time" or zones.use is not None)
        if is_named and (_subject(zones) == _subject(column) or is_shared):
            return zones
        if is_beside and not zones.has("customer user device browser ip shipping billing"):
            return zones
    return None


def _holds_zones(column: ColumnProfile) -> bool:
    """By its values alone, so not cities or bare numbers, which may be zones under a name that says so."""
    written_so = r"^[A-Z]{3,5}$|/|(?i:time)|^(?:UTC|GMT)?[+-]\d\d:?\d\d$"
    return bool(column.folded) and column.fits(written_so) and all(map(zones_called, column.values))


def _subject(column: ColumnProfile) -> frozenset[str]:
    return column.words - _GENERIC


def _zone_in(heading: str) -> str | None:
    if offset := re.search(r"(?i)(?:utc|gmt) ?([+-])0?(\d\d?)(?::?00)?(?![\d:])", heading):
        return f"Etc/GMT{'-' if offset[1] == '+' else '+'}{offset[2]}"  # their signs are the other way round
    if re.search(r"(?i)(?<![a-z])(?:utc|gmt)(?![a-z]| ?[+-]\d)", re.sub("(?<=[a-z])(?=[A-Z])", " ", heading)):
        return "UTC"
    names = re.findall(r"[(\[](.{4,}?)[)\]]$", heading) or re.findall(r"(?i)[ _(\[]([pmce]t)[)\]]?$", heading)
    zones = [zone for name in names for zone in zones_called(name)]
    return next((zone for zone in zones if isinstance(zone, str)), None)


def _abbreviation_in(heading: str) -> str | None:
    """As in "Created (PST)" or `created_at_cet`."""
    found = re.search(r"(?i)[ _(\[]([a-z]{1,3}[sd]t|[ce]et|mes?z)[)\]]?$", heading)
    return found[1] if found else None
