"""Validation of the filing form: what FinCEN wouldn't accept, by field. Its schema lets most of this through."""

import re
from collections.abc import Iterator, Mapping

from django.utils import timezone

from investigations.reports.days import local_day
from investigations.reports.evidence import Evidence
from investigations.reports.exports.attachment import CsvAttachment
from investigations.reports.form import codes, formats
from investigations.reports.form.details import MOST_SUBJECTS, Details, Institution, Person
from investigations.reports.form.dollars import needed_rates, total_dollars
from investigations.reports.form.formats import to_alnum, to_ascii
from investigations.reports.form.subjects import left_off, left_off_in_words
from investigations.reports.narrative_text import LONGEST_NARRATIVE

Problems = dict[str, str]  # by field, such as "subjects.e12.zip"
Found = Iterator[tuple[str, str]]

REQUIRED = "FinCEN requires this."
LONGEST = {
    **dict.fromkeys(["name", "last_name", "contact_office", "transmitter_contact"], 150),
    **dict.fromkeys(["first_name", "middle_name"], 35),
    **dict.fromkeys(["city", "occupation", "other_organization", "other_type", "note"], 50),
    "street": 100,
    "email": 517,
}
LARGEST_AMOUNT = 10**14 - 1


def filing_problems(
    narrative: str, attachment: CsvAttachment | None, sheet: Evidence, details: Details, institution: Institution
) -> Problems:
    found = _first(_narrative(narrative, attachment)) | _first(_activity(sheet, details), "activity.")
    if len(details.subjects) > MOST_SUBJECTS:
        found["subjects"] = f"A report takes {MOST_SUBJECTS} subjects at most. Gather the evidence again to fit them."
    unlisted = left_off(sheet, details)
    if unlisted and not re.search(rf"\b{unlisted} further", narrative.replace(",", "")):
        found.setdefault("narrative", f"Say in the narrative: “{left_off_in_words(unlisted)}”")
    victims = {member.party.id for member in sheet.victims}
    for subject in details.subjects:
        found |= _first(_person(subject.person), f"subjects.{subject.key}.")
        if subject.entity in victims:
            found[f"subjects.{subject.key}.kind"] = "A victim is never a subject."
    return found | {f"institution.{name}": text for name, text in institution_problems(institution).items()}


def institution_problems(institution: Institution) -> Problems:
    return _first(_institution(institution))


def _first(found: Found, prefix: str = "") -> Problems:
    problems: Problems = {}
    for field, message in found:
        problems.setdefault(prefix + field, message)
    return problems


def _narrative(narrative: str, attachment: CsvAttachment | None) -> Found:
    if not (filed := to_ascii(narrative)):
        yield "narrative", "The narrative is empty."
    if len(filed) > LONGEST_NARRATIVE:
        yield "narrative", f"In ASCII the narrative has {len(filed):,} characters; FinCEN takes {LONGEST_NARRATIVE:,}."
    if attachment and attachment.is_cut and not re.search(rf"\b{attachment.rows}\b", narrative.replace(",", "")):
        yield "narrative", f"Say in the narrative: “{attachment.description}”"


def _activity(sheet: Evidence, details: Details) -> Found:
    activity = details.activity
    if activity.determined_on > local_day():
        yield "determined_on", "This day is still to come."
    if not activity.types and not activity.other_type:
        yield "types", "Choose at least one kind of activity, or describe another."
    if unknown := [code for code in activity.types if code not in codes.ACTIVITIES]:
        yield "types", f"{unknown[0]} is not a kind of activity that Ringtrace can file."
    yield from _texts({"other_type": activity.other_type, "note": activity.note})
    for currency, rate in needed_rates(sheet, activity).items():
        if not rate.dollars:
            asked = f"Record the dollar rate for {currency}." if currency else "If the amounts are dollars, enter 1."
            yield f"rates.{currency}.dollars", asked
        elif formats.parse_rate(rate.dollars) is None:
            yield f"rates.{currency}.dollars", "Write a number above zero with a decimal point, such as 1.085."
        if not rate.source:
            yield f"rates.{currency}.source", "Say where the rate comes from."
    if (total_dollars(sheet, activity) or 0) > LARGEST_AMOUNT:
        yield "amount", "The amount is larger than FinCEN's form takes. Check the rates."
    if activity.prior_bsa_id and not formats.is_bsa_id(to_alnum(activity.prior_bsa_id)):
        yield "prior_bsa_id", "A BSA id has 14 digits."
    if activity.earlier_dollars and formats.parse_dollars(activity.earlier_dollars) is None:
        yield "earlier_dollars", "Write whole dollars, such as 12500."
    if not all(1900 <= entry.time.year <= 2099 for entry in sheet.transactions):
        yield "dates", "FinCEN takes dates from 1900 to 2099. Check the mapping's time column."


def _person(person: Person) -> Found:
    values = person.model_dump()
    if not any(to_ascii(value) for name, value in values.items() if name not in ("kind", "tin_type", "relationship")):
        yield "last_name", "Nothing is known of this subject. Enter a name or another detail, or remove the subject."
    yield from _texts(values)
    yield from _address(values)
    yield from _choices(values, tin_type=codes.TIN_TYPES, relationship=codes.RELATIONSHIPS)
    if not person.kind and person.last_name:
        yield "kind", "Say whether this is an individual or an organization: FinCEN files their names differently."
    if person.kind == "organization":
        for name in ("first_name", "middle_name", "birth_date"):
            if values[name]:
                yield name, "Leave this blank for an organization."
    born = formats.parse_day(person.birth_date)
    if person.birth_date and not (born and born.year >= 1900 and born <= timezone.now().date()):
        yield "birth_date", "Write a past date as YYYY-MM-DD."
    if person.tin and not person.tin_type:
        yield "tin_type", "Say which kind of tax id it is."
    if person.tin_type != codes.FOREIGN_TIN:
        yield from _tin("tin", person.tin)
    elif person.tin and not 1 <= len(to_alnum(person.tin)) <= 25:
        yield "tin", "A foreign tax id has up to 25 letters and digits."
    yield from _phone("phone", person.phone)
    if person.email and not re.fullmatch(r"[^@ ]+@[^@ ]+\.[^@ ]+", to_ascii(person.email)):
        yield "email", "This is not an email address."
    if person.account and not 1 <= len(to_alnum(person.account)) <= 40:
        yield "account", "An account number has up to 40 letters and digits."


def _institution(institution: Institution) -> Found:
    values = institution.model_dump()
    yield from _filer(values)
    needed = ["organization", "regulator", "contact_office", "contact_phone", "control_code", "transmitter_contact"]
    if institution.organization == codes.OTHER_ORGANIZATION:
        needed.append("other_organization")
    yield from ((name, REQUIRED) for name in needed if not to_ascii(values[name]))
    yield from _choices(values, organization=codes.ORGANIZATIONS, regulator=codes.REGULATORS)
    yield from _phone("contact_phone", institution.contact_phone)
    if len(to_alnum(institution.control_code)) != 8:
        yield "control_code", "A transmitter control code has 8 letters and digits."
    if institution.has_own_transmitter:
        yield from ((f"transmitter_{name}", message) for name, message in _filer(institution.transmitter()))
        if not institution.transmitter_phone:
            yield "transmitter_phone", REQUIRED
        yield from _phone("transmitter_phone", institution.transmitter_phone)


def _filer(values: Mapping[str, str]) -> Found:
    needed = ["name", "tin", "street", "city", "zip", "country"]
    if formats.country_code(values["country"]) in ("", "US", "CA", "MX"):
        needed.append("state")
    yield from ((name, REQUIRED) for name in needed if not to_ascii(values[name]))
    yield from _texts(values)
    yield from _address(values)
    yield from _tin("tin", values["tin"])


def _texts(values: Mapping[str, str]) -> Found:
    for name, value in values.items():
        if name != "relationship" and (formats.is_banned(value) or formats.is_banned(to_alnum(value))):
            yield name, f"FinCEN doesn't accept “{value}”. Leave out what isn't known."
        if name in LONGEST and len(to_ascii(value)) > LONGEST[name]:
            yield name, f"In ASCII this has {len(to_ascii(value))} characters; FinCEN takes {LONGEST[name]}."


def _choices(values: Mapping[str, str], **allowed: Mapping[str, str]) -> Found:
    for name, choices in allowed.items():
        if values[name] and values[name] not in choices:
            yield name, f"Choose one of: {', '.join(choices)}."


def _address(values: Mapping[str, str]) -> Found:
    country, state, postal = (
        formats.country_code(values["country"]),
        formats.state_code(values["state"]),
        to_alnum(values["zip"]),
    )
    if values["country"] and not formats.is_country(country):
        yield "country", "Write the country's two-letter code, such as US or DE."
    if values["state"] and (state not in codes.US_STATES if country == "US" else not 1 <= len(state) <= 3):
        yield "state", "Write the state's postal code, such as NY, or leave it blank outside North America."
    if values["zip"] and country == "US" and not re.fullmatch(r"\d{5}(\d{4})?", postal):
        yield "zip", "A ZIP code has 5 or 9 digits."
    if values["zip"] and not 1 <= len(postal) <= 9:
        yield "zip", "A postal code has up to 9 letters and digits."


def _tin(name: str, value: str) -> Found:
    if value and (not re.fullmatch(r"\d{9}", to_alnum(value)) or len(set(to_alnum(value))) == 1):
        yield name, "A US tax id has 9 digits, not all the same."


def _phone(name: str, value: str) -> Found:
    if value and formats.phone_parts(value) is None:
        yield name, "A phone number has 7 to 16 digits."
