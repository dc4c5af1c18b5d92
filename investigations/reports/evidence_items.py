"""Citations: the ids by which a sentence cites the evidence sheet's items, and each item in words."""

from collections.abc import Iterable, Sequence
from zoneinfo import ZoneInfo

from django.utils.text import capfirst

from graphml import humanize
from investigations.activity import ActivityRow, Party, by_outcome, moved, period, total
from investigations.reports.evidence import Evidence, Extent, Side, involved
from investigations.sources import count_rows, counted
from scoring.models import FIRST_SOURCE
from scoring.typologies import Typology

ALL = "ALL"
EVENTS, RELATED_EVENTS = "EVENTS", "RELATED"
EARLIER_REPORTS = "EARLIER"
MOST_LISTED = 10  # with more transactions than this, a narrative points to the CSV attachment
LONGEST_NAME = 70


def row_id(entry: ActivityRow) -> str:
    return f"T{entry.seq}"


def outcome_id(outcome: str) -> str:
    return outcome.upper()


def party_id(party: Party) -> str:
    return f"E{party.id}"


def earlier_id(party: int, side: Side) -> str:
    return f"H{party}{'P' if side == 'payer' else 'R'}"


def block_id(party: Party) -> str:
    return f"B{party.id}"


def live_id(decision: str) -> str:
    return f"LIVE_{decision.upper()}"


def short_name(name: str) -> str:
    """A name as a narrative gives it."""
    name = " ".join(name.split())
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 3].rstrip()}…"


def full_id(entry: ActivityRow) -> str:
    """A transaction's id, with its source unless that is the first: sources may use the same ids."""
    return short_name(entry.id) + ("" if entry.source_id == FIRST_SOURCE else f" of source {entry.source}")


def rows_in_brief(rows: Sequence[ActivityRow]) -> str:
    return ", ".join(filter(None, [f"{count_rows(rows)} {period(rows)}", moved(rows)]))


def describe(sheet: Evidence, ids: Iterable[str]) -> dict[str, str]:
    """The items of these ids in words, leaving out any that the sheet doesn't have."""
    wanted, entries, zone = dict.fromkeys(ids), sheet.transactions, ZoneInfo(sheet.timezone)
    groups = {ALL: ("All transactions", entries) if entries else ("All events", sheet.events)}
    groups |= {EVENTS: ("Reported events", sheet.events), RELATED_EVENTS: ("Related events", sheet.related_events)}
    groups |= {outcome_id(outcome): (outcome.capitalize(), rows) for outcome, rows in by_outcome(entries).items()}
    for decision in set(sheet.live_decisions.values()):
        answered = [entry for entry in entries if sheet.live_decisions.get(entry.seq) == decision]
        groups[live_id(decision)] = f"Answered with {decision} by live scoring", answered
    for entry in sheet.rows:
        for party in set(entry.parties.values()):
            groups.setdefault(party_id(party), (str(party), []))[1].append(entry)
    items = {id: f"{name}: {rows_in_brief(rows)}" for id, (name, rows) in groups.items() if id in wanted and rows}
    items |= {row_id(entry): transaction_text(entry) for entry in sheet.rows if row_id(entry) in wanted}
    items |= {f"P{each.ring}": f"Ring {each.ring}: {each.words or 'no known pattern'}" for each in sheet.patterns}
    for review in sheet.reviews:
        when = f" on {humanize.day(review.decided_at.astimezone(zone))}" if review.decided_at else ""
        verdict = f"decided as {review.verdict}{when}" if review.verdict else "not yet decided"
        verdict += f" ({Typology(review.typology).label.lower()})" if review.typology else ""
        if review.raised_at:
            how = {"staff": "opened by hand", "outside": "raised by another system"}.get(review.origin, "raised")
            verdict = f"{how} on {humanize.day(review.raised_at.astimezone(zone))}, {verdict}"
        items[f"R{review.alert}"] = " ".join(
            [f"Alert {review.alert}, {verdict}.", *review.triggers, review.reason]
        ).strip()
    for block in sheet.blocks:
        items[block_id(block.party)] = f"Blocked on {humanize.day(block.at.astimezone(zone))}: {block.party}"
    items |= _earlier_activity(sheet) | earlier_reports(sheet)
    items |= {f"N{note.id}": f"Note by {note.author}: {note.text}" for note in sheet.notes}
    items |= {f"F{fact.id}": f"{fact.text} (source: {fact.source})" for fact in sheet.facts}
    for number, each in enumerate(sheet.particulars, 1):
        items[f"D{number}"] = f"From the filing form: {'; '.join([*each.names, *each.details])}"
    return {id: items[id] for id in wanted if id in items}


def background(sheet: Evidence, most: int) -> list[str]:
    """What live scoring answered, the first blocks, and the earlier activity of those with the most money, in words."""
    earlier = sheet.look_back.parties if sheet.look_back else []
    members = {member.party.id for member in (*sheet.subjects, *sheet.victims)}
    ids = [live_id(decision) for decision in sorted(set(sheet.live_decisions.values()))]
    ids += [block_id(block.party) for block in sheet.blocks[:most]]
    ids += [earlier_id(each.party, each.side) for each in earlier if each.side == "payer" or each.party in members][
        :most
    ]
    return list(describe(sheet, ids).values())


def earlier_reports(sheet: Evidence) -> dict[str, str]:
    """The reports that this one continues in words, by id."""
    if not (reports := sheet.earlier_reports):
        return {}
    told = [
        f"{counted(each.counts)} from {humanize.day(each.first)} "
        f"until {humanize.day(each.last)}, {involved([each]) or 'no amount'}"
        for each in reports
    ]
    cumulative = involved([*reports, Extent.of(sheet.reported)]) or "no amount"
    return {EARLIER_REPORTS: f"Reported earlier: {'; '.join(told)}. With this report: {cumulative}"}


def _earlier_activity(sheet: Evidence) -> dict[str, str]:
    """The look-back in words, by id."""
    if not sheet.look_back:
        return {}
    parties, items = {party.id: party for entry in sheet.transactions for party in entry.parties.values()}, {}
    for each in [each for each in sheet.look_back.parties if each.party in parties]:
        text = f"{'made' if each.side == 'payer' else 'received'} {humanize.count(each.payments, 'payment')}"
        text += f", the largest of {humanize.money(each.largest, each.currency)}" if each.largest else ""
        if familiar := [str(parties[id]) for id in each.familiar if id in parties]:
            text += f". Seen with it then too: {humanize.some_of(familiar, MOST_LISTED)}"
        before = f"In the {sheet.look_back.days} days before the activity"
        items[earlier_id(each.party, each.side)] = f"{before}, {parties[each.party]} {text}"
    return items


def transaction_text(entry: ActivityRow) -> str:
    if entry.is_event:
        what = ", ".join(filter(None, [entry.kind, *map(str, entry.parties.values())]))
        return f"{capfirst(entry.noun)} {entry.id}: {what} on {humanize.day(entry.time)}, {entry.outcome}"
    route = "".join(f" {word} {party}" for word, party in [("from", entry.payer), ("to", entry.payee)] if party)
    return f"Transaction {full_id(entry)}: {total([entry])}{route} on {humanize.day(entry.time)}, {entry.outcome}"
