"""What the institution learned elsewhere, what its records show it did, and where those records are."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from graphml import humanize
from investigations.activity import Party, ReviewStatus
from investigations.models import Verdict
from investigations.reports.composer import figures
from investigations.reports.composer.movement import MOST_TOLD_SINGLY, is_timed
from investigations.reports.composer.names import Names, counted
from investigations.reports.composer.statements import Slot, SlotKind, Statement, infer, say
from investigations.reports.evidence import Evidence, Review
from investigations.reports.evidence_items import ALL, MOST_LISTED, block_id, live_id, row_id
from investigations.reports.exports.attachment import attachment_of

# Whether the evidence bears out a person's own words. They are quoted only if it does.
Holds = Callable[[Sequence[Statement]], bool]

MOST_REASONS = 3
# Where all reviews found it, and where only some did.
FINDINGS = {
    Verdict.FRAUD: ("found the activity to be fraud", "found fraud"),
    Verdict.SUSPICIOUS: ("found the activity to be suspicious", "found suspicious activity"),
    Verdict.INCONCLUSIVE: ("could neither confirm nor rule out fraud",) * 2,
}
CLEARANCE = {Verdict.LEGITIMATE: ("found the activity to be legitimate", "found legitimate activity")}
ORIGINS = {
    "monitoring": "transaction monitoring raised",
    "outside": "another system raised",
    "staff": "the institution's staff opened",
}
# Live scoring only advises: what the payment system then did is in the transaction's own result.
SCREENING = {"review": "flagged {count} for review", "block": "advised blocking {count}"}


def outside_facts(sheet: Evidence, holds: Holds, most: int) -> Iterator[list[Statement]]:
    for fact in sheet.facts[:most]:
        claim = say("{fact}", f"F{fact.id}", fact=_quote(fact.text))
        credit = say("this information is taken from {source}", f"F{fact.id}", source=_quote(fact.source))
        yield next(filter(holds, ([claim, credit], [claim])), [])


def detection(sheet: Evidence, holds: Holds, most: int) -> Iterator[Statement]:
    rows = sheet.transactions
    for decision, words in SCREENING.items():
        if number := sum(sheet.live_decisions.get(row.seq) == decision for row in rows):
            yield say(f"real-time screening {words}", live_id(decision), count=figures.share(number, len(rows)))
    for origin, who in ORIGINS.items():
        if reviews := [each for each in _reported(sheet) if each.raised_at and each.origin == origin]:
            period = _days(sheet, (each.raised_at for each in reviews))
            yield say(f"{who} {{alerts}} {{period}}", *_ids(reviews), alerts=_alerts(reviews), period=period)
    grounds = {reason: review for review in _reported(sheet) for reason in review.triggers}
    for reason, review in list(grounds.items())[: min(most, MOST_REASONS)]:
        quoted = say('{alert} stated: "{ground}."', *_ids([review]), alert=_alerts([review]), ground=_quote(reason))
        if holds([quoted]):
            yield quoted
    if known := [row for row in rows if row.standing == ReviewStatus.KNOWN_FRAUD]:
        template = f"independently of this investigation, {{count}} {humanize.were(len(known))} reported as fraud"
        yield say(template, *map(row_id, known[:MOST_LISTED]), count=figures.share(len(known), len(rows)))


def findings(sheet: Evidence, holds: Holds, most: int) -> Iterator[Statement]:
    reported = _reported(sheet)
    for verdict, words in (CLEARANCE if sheet.is_retraction else FINDINGS).items():
        if not (reviews := [each for each in reported if each.verdict == verdict]):
            continue
        finding = words[len(reviews) < len(reported)]
        slots = {"alerts": _alerts(reviews)}
        if all(each.decided_at for each in reviews):
            slots["period"] = _days(sheet, (each.decided_at for each in reviews))
        when = " {period}" if "period" in slots else ""
        yield say(
            f"{'a review' if len(reviews) == 1 else 'reviews'} of {{alerts}}{when} {finding}", *_ids(reviews), **slots
        )
        reasons = {_quote(each.reason): each for each in reviews if _quote(each.reason).text}
        for reason, review in list(reasons.items())[: min(most, MOST_REASONS)]:
            which = "" if len(reviews) == 1 else " for {alert}"
            slots = {"alert": _alerts([review]), "reason": reason}
            quoted = say(f'the reason given{which} was: "{{reason}}."', *_ids([review]), **slots)
            if holds([quoted]):
                yield quoted


def blocks(sheet: Evidence, names: Names) -> Iterator[Statement]:
    if not (parties := [each.party for each in sheet.blocks]):
        return
    blocked = names.of(parties)
    if blocked.kind is SlotKind.COUNT:
        by_type: dict[str, list[Party]] = defaultdict(list)
        for party in parties:
            by_type[party.type].append(party)
        blocked = Slot(SlotKind.COUNT, humanize.listed(counted(group).text for group in by_type.values()))
    template, period = (
        "{period}, the institution put {blocked} on its block list",
        _days(sheet, (b.at for b in sheet.blocks)),
    )
    yield say(template, *map(block_id, parties[:MOST_LISTED]), blocked=blocked, period=period)


def records(sheet: Evidence) -> Iterator[Statement]:
    if is_timed(sheet):
        yield say("dates and times are in the {zone} time zone", ALL, zone=Slot(SlotKind.ID, sheet.timezone))
    if len(sheet.rows) > MOST_TOLD_SINGLY:
        tell = infer if attachment_of(sheet).is_cut else say
        yield tell(f"the {sheet.rows_noun} are listed in the attached CSV file", ALL)
    case = Slot(SlotKind.ID, f"case {sheet.case}")
    yield say("the supporting records are kept with {case}, and are available on request", ALL, case=case)


def _reported(sheet: Evidence) -> list[Review]:
    return [review for review in sheet.reviews if sheet.is_retraction or review.verdict != Verdict.LEGITIMATE]


def _ids(reviews: Sequence[Review]) -> list[str]:
    return [f"R{review.alert}" for review in reviews[:MOST_LISTED]]


def _alerts(reviews: Sequence[Review]) -> Slot:
    return Slot(SlotKind.ID, f"alert {reviews[0].alert}") if len(reviews) == 1 else figures.count(len(reviews), "alert")


def _days(sheet: Evidence, moments: Iterable[datetime | None]) -> Slot:
    return figures.days([moment.astimezone(ZoneInfo(sheet.timezone)).date() for moment in moments if moment])


def _quote(text: str) -> Slot:
    return Slot(SlotKind.QUOTE, " ".join(text.split()).rstrip("."), is_typed=True)
