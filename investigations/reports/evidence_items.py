"""Citations: the ids by which a sentence cites the evidence sheet's items, and each item in words."""

from collections.abc import Iterable, Sequence
from zoneinfo import ZoneInfo

from graphml import humanize
from investigations.activity import ActivityRow, Party, by_outcome, moved, period, total
from investigations.reports.evidence import Evidence

ALL = "ALL"
MOST_LISTED = 10  # with more transactions than this, a narrative points to the CSV attachment


def row_id(entry: ActivityRow) -> str:
    return f"T{entry.seq}"


def outcome_id(outcome: str) -> str:
    return outcome.upper()


def party_id(party: Party) -> str:
    return f"E{party.id}"


def notable(entries: Sequence[ActivityRow], most: int) -> list[ActivityRow]:
    """All of them or, if they are too many, the first, the last and the largest between. In time order."""
    if len(entries) <= most:
        return list(entries)
    largest = sorted(entries[1:-1], key=lambda entry: -abs(entry.base_amount))[: most - 2]
    return [entries[0], *sorted(largest, key=lambda entry: (entry.time, entry.seq)), entries[-1]]


def describe(sheet: Evidence, ids: Iterable[str]) -> dict[str, str]:
    """The items of these ids in words, leaving out any that the sheet doesn't have."""
    wanted, entries, zone = dict.fromkeys(ids), sheet.transactions, ZoneInfo(sheet.timezone)
    groups = {ALL: ("All transactions", entries)}
    groups |= {outcome_id(outcome): (outcome.capitalize(), rows) for outcome, rows in by_outcome(entries).items()}
    for entry in entries:
        for party in set(entry.parties.values()):
            groups.setdefault(party_id(party), (str(party), []))[1].append(entry)
    items = {
        id: f"{name}: {humanize.count(len(rows), 'transaction')} {period(rows)}, {moved(rows)}"
        for id, (name, rows) in groups.items()
        if id in wanted and rows
    }
    items |= {row_id(entry): transaction_text(entry) for entry in entries if row_id(entry) in wanted}
    items |= {f"P{each.ring}": f"Ring {each.ring}: {each.words or 'no known pattern'}" for each in sheet.patterns}
    for review in sheet.reviews:
        when = f" on {humanize.day(review.decided_at.astimezone(zone))}" if review.decided_at else ""
        verdict = f"decided as {review.verdict}{when}" if review.verdict else "not yet decided"
        items[f"R{review.alert}"] = f"Alert {review.alert}, {verdict}. {review.reason}".strip()
    items |= {f"N{note.id}": f"Note by {note.author}: {note.text}" for note in sheet.notes}
    items |= {f"F{fact.id}": f"{fact.text} (source: {fact.source})" for fact in sheet.facts}
    for number, each in enumerate(sheet.particulars, 1):
        items[f"D{number}"] = f"From the filing form: {'; '.join([*each.names, *each.details])}"
    return {id: items[id] for id in wanted if id in items}


def transaction_text(entry: ActivityRow) -> str:
    route = "".join(f" {word} {party}" for word, party in [("from", entry.payer), ("to", entry.payee)] if party)
    return f"Transaction {entry.id}: {total([entry])}{route} on {humanize.day(entry.time)}, {entry.outcome}"
