"""The one CSV file that FinCEN takes with a report."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from investigations.activity import ActivityRow, Party
from investigations.csv_export import write_csv
from investigations.models import Report
from investigations.reports.evidence import Evidence
from investigations.reports.form.formats import to_ascii

LARGEST_ATTACHMENT = 1_000_000  # bytes


@dataclass(frozen=True)
class CsvAttachment:
    content: bytes
    rows: int
    of: int  # transactions in the evidence

    @property
    def is_cut(self) -> bool:
        return self.rows < self.of

    @property
    def description(self) -> str:
        return f"To meet the size limit, the attached CSV file holds the {self.rows:,} largest transactions."


def attachment_name(report: Report) -> str:
    return f"{report.file_stem}-transactions.csv"


def attachment_of(sheet: Evidence, withheld: Collection[Party] = ()) -> CsvAttachment:
    """Every transaction. To fit the limit, first the identifiers go, and then the smallest transactions."""
    entries = sheet.transactions
    content = transactions_csv(entries, identifiers=True, ascii_only=True, withheld=withheld)
    if len(content) > LARGEST_ATTACHMENT:
        content = transactions_csv(entries, identifiers=False, ascii_only=True)
    kept = entries
    while len(content) > LARGEST_ATTACHMENT:
        fitting = int(len(kept) * LARGEST_ATTACHMENT / len(content) * 0.995)
        largest = {entry.seq for entry in sorted(kept, key=lambda entry: -abs(entry.base_amount))[:fitting]}
        kept = [entry for entry in kept if entry.seq in largest]
        content = transactions_csv(kept, identifiers=False, ascii_only=True)
    return CsvAttachment(content, len(kept), len(entries))


def transactions_csv(
    entries: Sequence[ActivityRow], identifiers: bool, ascii_only: bool, withheld: Collection[Party] = ()
) -> bytes:
    def text(value: str) -> str:
        return to_ascii(value) if ascii_only else value

    def identifiers_of(entry: ActivityRow) -> dict[str, str]:
        others = ((link, party) for link, party in entry.parties.items() if party not in (entry.payer, entry.payee))
        return {link: party.name for link, party in others if party not in withheld}

    extra = [identifiers_of(entry) if identifiers else {} for entry in entries]
    links = sorted({link for each in extra for link in each})
    rows = (
        [
            text(entry.id),
            entry.time.isoformat(timespec="seconds"),
            entry.amount,
            text(entry.currency or ""),
            entry.outcome,
            *(text(party.name) if party else "" for party in (entry.payer, entry.payee)),
            *(text(named.get(link, "")) for link in links),
        ]
        for entry, named in zip(entries, extra, strict=True)
    )
    content = write_csv(["id", "time", "amount", "currency", "outcome", "payer", "payee", *map(text, links)], rows)
    return content.decode("utf-8-sig").encode() if ascii_only else content
