"""The one CSV file that FinCEN takes with a report."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from investigations.activity import ActivityRow, Party
from investigations.csv_export import write_csv
from investigations.models import Report
from investigations.reports.evidence import Evidence
from investigations.reports.form.formats import to_ascii
from investigations.sources import count_rows

LARGEST_ATTACHMENT = 1_000_000  # bytes


@dataclass(frozen=True)
class CsvAttachment:
    content: bytes
    rows: int
    of: int  # transactions and events in the evidence
    with_events: str = ""  # what it holds in words, if that is not transactions alone

    @property
    def is_cut(self) -> bool:
        return self.rows < self.of

    @property
    def description(self) -> str:
        if self.with_events:
            return f"To meet the size limit, the attached CSV file holds {self.rows:,} rows: {self.with_events}."
        return f"To meet the size limit, the attached CSV file holds the {self.rows:,} largest transactions."


def attachment_name(report: Report) -> str:
    return f"{report.file_stem}-transactions.csv"


def attachment_of(sheet: Evidence, withheld: Collection[Party] = ()) -> CsvAttachment:
    """Every row. To fit the limit, first the identifiers go, then events, and then the smallest transactions."""
    entries, related = sheet.rows, {entry.seq for entry in sheet.related_events}
    content = transactions_csv(sheet, entries, identifiers=True, ascii_only=True, withheld=withheld)
    if len(content) > LARGEST_ATTACHMENT:
        content = transactions_csv(sheet, entries, identifiers=False, ascii_only=True)
    kept = entries
    while len(content) > LARGEST_ATTACHMENT:
        fitting = int(len(kept) * LARGEST_ATTACHMENT / len(content) * 0.995)
        largest = {
            entry.seq
            for entry in sorted(
                kept, key=lambda entry: (entry.seq in related, entry.is_event, -abs(entry.base_amount))
            )[:fitting]
        }
        kept = [entry for entry in kept if entry.seq in largest]
        content = transactions_csv(sheet, kept, identifiers=False, ascii_only=True)
    return CsvAttachment(
        content, len(kept), len(entries), count_rows(kept) if any(entry.is_event for entry in kept) else ""
    )


def transactions_csv(
    sheet: Evidence,
    entries: Sequence[ActivityRow],
    identifiers: bool,
    ascii_only: bool,
    withheld: Collection[Party] = (),
) -> bytes:
    def text(value: str) -> str:
        return to_ascii(value) if ascii_only else value

    def identifiers_of(entry: ActivityRow) -> dict[str, str]:
        others = ((link, party) for link, party in entry.by_key.items() if party not in (entry.payer, entry.payee))
        return {link: party.name for link, party in others if party not in withheld}

    related, names_source = {entry.seq for entry in sheet.related_events}, any(e.source or e.is_event for e in entries)

    def origin(entry: ActivityRow) -> list[str]:
        return [text(each) for each in (entry.source, "related " * (entry.seq in related) + entry.noun, entry.kind)]

    extra = [identifiers_of(entry) if identifiers else {} for entry in entries]
    links = sorted({link for each in extra for link in each})
    rows = (
        [
            text(entry.id),
            entry.time.isoformat(timespec="seconds"),
            None if entry.is_event else entry.amount,
            text(entry.currency or ""),
            entry.outcome,
            *(text(party.name) if party else "" for party in (entry.payer, entry.payee)),
            *(text(named.get(link, "")) for link in links),
            *(origin(entry) if names_source else ()),
        ]
        for entry, named in zip(entries, extra, strict=True)
    )
    header = ["id", "time", "amount", "currency", "outcome", "payer", "payee", *map(text, links)]
    content = write_csv([*header, *(("source", "record", "event") if names_source else ())], rows)
    return content.decode("utf-8-sig").encode() if ascii_only else content
