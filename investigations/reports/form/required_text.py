"""What FinCEN wants said in the narrative because of what the form holds, or has no room for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graphml import humanize
from investigations.reports.exports.attachment import CsvAttachment
from investigations.reports.form.addresses import filed_address, written_address
from investigations.reports.form.amendment import changes, described_changes, split_opening
from investigations.reports.form.details import Subject
from investigations.reports.form.filled_form import FilledForm
from investigations.reports.form.formats import to_ascii
from investigations.reports.form.ip_addresses import filed_ip_addresses
from investigations.reports.form.subject_records import MOST_ACCOUNT_HOLDERS, subject_records
from investigations.reports.form.subjects import left_off, left_off_in_words
from investigations.reports.narrative_text import describes_attachment

MOST_LISTED = 20  # so that the narrative keeps room. The evidence has them all


@dataclass(frozen=True)
class RequiredText:
    """Other words will do, if they have what marks the subject."""

    text: str
    is_said: bool
    comes_first: bool = False


def required_text(report: FilledForm, amended: FilledForm | None, transactions: CsvAttachment) -> list[RequiredText]:
    found = list(_closing(report, transactions))
    if amended is None:
        return found
    opening = described_changes(report.narrative, amended)
    return [
        RequiredText(each.sentence, each.is_described_in(opening), True) for each in changes(amended, report)
    ] + found


def with_missing(narrative: str, required: Sequence[RequiredText]) -> str:
    """The narrative with what it doesn't say yet: an amendment's changes at its start, and the rest at its end."""
    missing = [each for each in required if not each.is_said]
    if first := [each.text for each in missing if each.comes_first]:
        reference, opening, rest = split_opening(narrative)
        narrative = f"{' '.join(filter(None, [reference, *first, opening]))}\n\n{rest}".strip()
    return "\n\n".join(filter(None, [narrative, " ".join(each.text for each in missing if not each.comes_first)]))


def without_stale(narrative: str, before: Sequence[RequiredText], now: Sequence[RequiredText]) -> str:
    """Without the sentences that were there only for what the form held before."""
    wanted = {each.text for each in now}
    stale = [each.text for each in before if not each.comes_first and each.text not in wanted]
    text = narrative
    for sentence in stale:
        text = re.sub(rf" {re.escape(sentence)}|{re.escape(sentence)} ?", "", text)
    return narrative if text == narrative else re.sub(r"\n{3,}", "\n\n", text).strip()


def tells_of_accounts_left_off(narrative: str) -> bool:
    return bool(re.search(r"(?i)\bitem 27\b", narrative))


def _closing(report: FilledForm, transactions: CsvAttachment) -> Iterator[RequiredText]:
    said, records = to_ascii(report.narrative), subject_records(report.details.subjects)

    def required(text: str, cue: str) -> RequiredText:
        return RequiredText(text, to_ascii(text) in said or bool(re.search(cue, said.replace(",", ""), re.IGNORECASE)))

    if transactions.is_cut and describes_attachment(report.narrative):
        yield required(transactions.description, rf"\b{transactions.rows}\b")
    if number := left_off(report.sheet, report.details):
        yield required(left_off_in_words(number), rf"\b{number} further")
    if records.identified and records.unidentified:  # p. 147
        known_as = humanize.some_of([*map(_known_as, records.unidentified)], MOST_LISTED)
        who = "subject known only as {} has" if len(records.unidentified) == 1 else "subjects known only as {} have"
        yield required(f"The {who.format(known_as)} not been identified.", "unidentified|not (been |be )?identified")
    if cut := records.accounts_left_off:  # p. 79
        accounts = humanize.some_of([f"{each.person.account} of {each}" for each in cut], MOST_LISTED)
        text = (
            f"Item 27 takes the accounts of {MOST_ACCOUNT_HOLDERS} subjects at most, so it shows no known account "
            f"for the rest, whose accounts are {accounts}."
        )
        yield RequiredText(text, tells_of_accounts_left_off(said))
    partial = [(each, parts) for each in records.identified if (parts := _unfiled_parts(each))]
    for subject, parts in partial[:MOST_LISTED]:  # p. 143
        text = f"The full address of {subject} is {written_address(subject.person.model_dump())}."
        yield required(text, "^" + "".join(rf"(?=.*\b{re.escape(part)}(?!\w))" for part in parts))
    if filed_ip_addresses(report.sheet, report.details):  # p. 94
        origin = f"{report.sheet.rows_noun} in it" if report.sheet.all_events else "reported transactions"
        yield required(f"The IP addresses in this report were recorded with the {origin}.", r"\bIP\b")


def _known_as(subject: Subject) -> str:
    person = subject.person
    return subject.label or person.account or person.email or person.phone or person.occupation


def _unfiled_parts(subject: Subject) -> list[str]:
    """The parts of a foreign address that have no place on FinCEN's form."""
    typed = subject.person.model_dump()
    filed = filed_address(typed)
    unfiled = [to_ascii(typed[name]).replace(",", "") for name in ("state", "zip") if not getattr(filed, name)]
    return [] if filed.in_us else list(filter(None, unfiled))
