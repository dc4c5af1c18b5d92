"""Events without an amount, such as sign-ins: those that are reported, and those that led up to the transactions."""

from collections import Counter
from collections.abc import Iterator, Sequence

from graphml import humanize
from graphml.clock import to_micros
from investigations.activity import ActivityRow, by_party
from investigations.related_events import LEAD_UP
from investigations.reports.composer import figures
from investigations.reports.composer.movement import MOST_TOLD_SINGLY, is_timed
from investigations.reports.composer.names import Names
from investigations.reports.composer.statements import Slot, SlotKind, Statement, say
from investigations.reports.evidence import Evidence
from investigations.reports.evidence_items import EVENTS, RELATED_EVENTS, full_id, row_id, short_name

MOST_EXAMPLES = 2
MOST_IDENTIFIERS = 2


def extent(sheet: Evidence, subject: str = "it") -> Iterator[Statement]:
    if events := sheet.events:
        template = f"{subject}{' also' * bool(sheet.transactions)} covers {{count}} {{period}}, in which no money moved"
        yield say(template, EVENTS, count=figures.count_rows(events), period=figures.period(events))


def passages(sheet: Evidence, names: Names) -> Iterator[list[Statement]]:
    reported = sheet.events if len(sheet.events) <= MOST_TOLD_SINGLY else _most_telling(sheet.events)
    yield [_one(sheet, event, names) for event in reported]
    if related := sheet.related_events:
        slots = {"count": figures.count_rows(related), "period": figures.period(related)}
        template = "the records also hold {count} of {parties} {period}, in which no money moved"
        overview = say(template, RELATED_EVENTS, parties=names.of(by_party(related, "payer")), **slots)
        yield [overview, *_lead_up(sheet, names)]


def _lead_up(sheet: Evidence, names: Names) -> Iterator[Statement]:
    """What came shortly before a payer's first transaction."""
    firsts = {payer: rows[0] for payer, rows in by_party(sheet.transactions, "payer").items()}
    before = {
        event: firsts[event.payer]
        for event in sheet.related_events
        if event.payer in firsts and 0 <= _gap(event, firsts[event.payer]) <= LEAD_UP
    }
    for event in _most_telling(list(before)):
        yield _one(sheet, event, names, before[event] if is_timed(sheet) else None)


def _most_telling(events: Sequence[ActivityRow]) -> list[ActivityRow]:
    """Those of the rarest kinds, and among equals the earliest."""
    kinds = Counter(event.kind for event in events)
    chosen = sorted(events, key=lambda event: kinds[event.kind])[:MOST_EXAMPLES]
    return [event for event in events if event in chosen]


def _one(sheet: Evidence, event: ActivityRow, names: Names, following: ActivityRow | None = None) -> Statement:
    remarks = [*([f'"{event.kind}"'] if event.kind else []), *([] if event.completed else [event.outcome])]
    what = f"{event.noun} {short_name(event.id)}" + (f" ({', '.join(remarks)})" if remarks else "")
    slots = {
        "date": figures.day(event.time),
        "time": Slot(SlotKind.TIME, f"{event.time:%H:%M}"),
        "event": Slot(SlotKind.ID, what),
        "party": names.of([event.payer]),
        "identifiers": names.in_full(event.identifiers[:MOST_IDENTIFIERS]),
    }
    template = f"on {{date}}{' at {time}' * is_timed(sheet)}, {{event}} was recorded"
    template += " for {party}" * bool(event.payer) + " with {identifiers}" * bool(event.identifiers)
    if following is None:
        return say(template, row_id(event), **slots)
    slots["duration"] = Slot(SlotKind.DURATION, humanize.duration(_gap(event, following)))
    slots["transaction"] = Slot(SlotKind.ID, f"transaction {full_id(following)}")
    return say(f"{template}, {{duration}} before {{transaction}}", row_id(event), row_id(following), **slots)


def _gap(earlier: ActivityRow, later: ActivityRow) -> int:
    return to_micros(later.time) - to_micros(earlier.time)
