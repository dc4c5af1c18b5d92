"""What the PDF of a plain report says of the report, its institution and each subject."""

from graphml import humanize
from investigations.activity import by_outcome, period, total
from investigations.reports.contents import Contents
from investigations.reports.form.details import Addressed, Subject
from investigations.sources import count_rows

Pairs = list[tuple[str, object]]


def summary(contents: Contents) -> Pairs:
    report, activity, entries = contents.report, contents.details.activity, contents.sheet.reported
    filed = f" on {humanize.day(report.filed_on)}" if report.filed_on else ""
    return [
        ("State", f"{report.get_state_display()}{filed}"),
        ("Filing reference", report.filing_reference),
        ("Prior report's reference", contents.prior_filed_as),
        ("Activity", entries and f"{count_rows(entries)} {period(entries)}"),
        ("Kind of activity", activity.other_type or "; ".join(each.label for each in contents.sheet.typologies())),
        *((outcome.capitalize(), total(rows)) for outcome, rows in by_outcome(entries).items()),
        ("Found suspicious on", humanize.day(activity.determined_on)),
        ("Narrative began as", report.get_origin_display()),
        ("SHA-256 at approval", report.digest),
    ]


def institution(contents: Contents) -> Pairs:
    filer = contents.institution.model_dump()
    return [
        ("Name", filer["name"] or "Not entered yet"),
        ("Address", _address(contents.institution)),
        ("Registration number", filer["registration"]),
        ("Contact", ", ".join(filter(None, [filer[f"contact_{part}"] for part in ("office", "phone", "email")]))),
        ("Reports to", filer["authority"]),
    ]


def subject_row(subject: Subject) -> list[str]:
    person = subject.person
    cells = [
        [person.name or "Name unknown", subject.label, person.occupation],
        [_address(person) or "Address unknown", person.phone, person.email],
        [
            person.birth_date and f"Born {person.birth_date}",
            person.tin and f"Tax or identity number {person.tin}",
            person.account and f"Account {person.account}",
        ],
    ]
    return ["\n".join(filter(None, lines)) for lines in cells]


def _address(place: Addressed) -> str:
    """The postal code goes before the city, as in most countries."""
    return ", ".join(filter(None, [place.street, f"{place.zip} {place.city}".strip(), place.state, place.country]))
