"""The plain report's form: which fields it has, what it calls them, and the few checks that hold in any country."""

import re
from collections.abc import Iterator

from pydantic import Field

from investigations.reports.days import local_day
from investigations.reports.evidence import Evidence
from investigations.reports.exports.attachment import CsvAttachment, transactions_csv
from investigations.reports.form.details import ADDRESS_FIELDS, Details, Institution, Person, Text
from investigations.reports.form.formats import parse_day

# Lists of what is kept, so that a field added for FinCEN stays out.
ACTIVITY_FIELDS = ("determined_on", "other_type")
PERSON_FIELDS = (
    *("kind", "last_name", "first_name", "middle_name", *ADDRESS_FIELDS),
    *("phone", "email", "birth_date", "tin", "account", "occupation"),
)
INSTITUTION_GROUPS = {
    "Institution": ("name", "registration", "authority"),
    "Address": ADDRESS_FIELDS,
    "Contact": ("contact_office", "contact_phone", "contact_email"),
}
# A field's label and hint, where FinCEN's form has others.
WORDING = {
    "state": ("Region", "If addresses there have one"),
    "zip": ("Postal code", ""),
    "country": ("Country", ""),
    "tin": ("Tax or identity number", ""),
    "account": ("Account number or IBAN", ""),
    "other_type": ("Kind of activity", "If not the verdict's typology"),
    "contact_office": ("Contact office", "Who answers the authority's questions"),
}


class PlainInstitution(Institution, frozen=True):
    registration: Text = Field("", title="Registration number", description="With the authority, or as a company")
    authority: Text = Field("", title="Reports go to", description="Your financial intelligence unit")
    contact_email: Text = Field("", title="Its email")


def whole_csv(sheet: Evidence) -> CsvAttachment:
    """Every transaction and event, as it is spelt."""
    entries = sheet.rows
    return CsvAttachment(
        transactions_csv(sheet, entries, identifiers=True, ascii_only=False), len(entries), len(entries)
    )


def plain_problems(narrative: str, sheet: Evidence, details: Details) -> dict[str, str]:
    found = {} if narrative.strip() else {"narrative": "The narrative is empty."}
    if details.activity.determined_on > local_day():
        found["activity.determined_on"] = "This day is still to come."
    victims = {member.party.id for member in sheet.victims}
    for subject in details.subjects:
        found |= {f"subjects.{subject.key}.{name}": text for name, text in _person(subject.person)}
        if subject.entity in victims:
            found[f"subjects.{subject.key}.kind"] = "A victim is never a subject."
        elif subject.entity is None and not any(getattr(subject.person, name) for name in PERSON_FIELDS[1:]):
            found[f"subjects.{subject.key}.last_name"] = "Enter a name or another detail, or remove the subject."
    return found


def plain_institution_problems(institution: Institution) -> dict[str, str]:
    return {} if institution.name else {"name": "A report needs the institution's name."}


def _person(person: Person) -> Iterator[tuple[str, str]]:
    born = parse_day(person.birth_date)
    if person.birth_date and not (born and born <= local_day()):
        yield "birth_date", "Write a past date as YYYY-MM-DD."
    if person.kind == "organization":
        for name in ("first_name", "middle_name", "birth_date"):
            if getattr(person, name):
                yield name, "Leave this blank for an organization."
    if person.email and not re.fullmatch(r"[^@ ]+@[^@ ]+", person.email):
        yield "email", "This is not an email address."
