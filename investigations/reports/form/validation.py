"""Validation of the filing form: what FinCEN wouldn't accept, by field. Its schema lets most of this through."""

from collections.abc import Iterator, Mapping, Sequence

from django.utils import timezone

from investigations.reports.days import local_day
from investigations.reports.evidence import Evidence
from investigations.reports.form import codes, formats
from investigations.reports.form.addresses import filed_address, state_code
from investigations.reports.form.amendment import described_changes, unmade_changes
from investigations.reports.form.details import MOST_SUBJECTS, Details, Institution, Person
from investigations.reports.form.dollars import needed_rates, total_dollars
from investigations.reports.form.filled_form import FilledForm
from investigations.reports.form.formats import to_alnum, to_ascii
from investigations.reports.form.ip_addresses import MOST_IP_ADDRESSES, ip_addresses
from investigations.reports.form.required_text import RequiredText
from investigations.reports.form.states import STATES, TERRITORIES
from investigations.reports.narrative_text import LONGEST_NARRATIVE

Problems = dict[str, str]  # by field, such as "subjects.e12.zip"
Found = Iterator[tuple[str, str]]

REQUIRED = "FinCEN requires this."
LONGEST = {
    **dict.fromkeys(["name", "last_name", "contact_office", "transmitter_contact"], 150),
    **dict.fromkeys(["first_name", "middle_name"], 35),
    **dict.fromkeys(["city", "occupation", "other_organization", "other_relationship", "other_type", "note"], 50),
    "street": 100,
    "email": formats.LONGEST_EMAIL,
}
LARGEST_AMOUNT = 10**14 - 1
_SAY_NOTHING = ("kind", "tin_type", "relationship", "other_relationship", "insider_status", "insider_until")


def filing_problems(report: FilledForm, amended: FilledForm | None, required: Sequence[RequiredText]) -> Problems:
    sheet, details = report.sheet, report.details
    found = _first(_narrative(report.narrative, amended, required)) | _first(_activity(sheet, details), "activity.")
    if amended and (unmade := unmade_changes(amended, report)):
        found.setdefault("narrative", f"The form has no such change: “{unmade[0]}” Remove or correct that sentence.")
    if len(details.subjects) > MOST_SUBJECTS:
        found["subjects"] = f"A report takes {MOST_SUBJECTS} subjects at most. Gather the evidence again to fit them."
    victims = {member.party.id for member in sheet.victims}
    for subject in details.subjects:
        found |= _first(_person(subject.person), f"subjects.{subject.key}.")
        if subject.entity in victims:
            found[f"subjects.{subject.key}.kind"] = "A victim is never a subject."
    return found | {f"institution.{name}": text for name, text in institution_problems(report.institution).items()}


def institution_problems(institution: Institution) -> Problems:
    return _first(_institution(institution))


def _first(found: Found, prefix: str = "") -> Problems:
    problems: Problems = {}
    for field, message in found:
        problems.setdefault(prefix + field, message)
    return problems


def _narrative(narrative: str, amended: FilledForm | None, required: Sequence[RequiredText]) -> Found:
    if not (filed := to_ascii(narrative)):
        yield "narrative", "The narrative is empty."
    if len(filed) > LONGEST_NARRATIVE:
        yield "narrative", f"In ASCII the narrative has {len(filed):,} characters; FinCEN takes {LONGEST_NARRATIVE:,}."
    for comes_first, where in ((True, "at the start of"), (False, "in")):
        if missing := [each.text for each in required if not each.is_said and each.comes_first == comes_first]:
            yield "narrative", f"Say {where} the narrative: “{' '.join(missing)}”"
    if amended and not described_changes(narrative, amended):
        yield "narrative", "Begin the narrative with a paragraph on what changed, such as “This amendment corrects …”."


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
    if details.continuing and not activity.earlier_dollars:
        yield "earlier_dollars", "FinCEN requires this of a continuing report. Enter 0 if there was no amount."
    if sum(bool(ip.chosen) for ip in ip_addresses(sheet, details)) > MOST_IP_ADDRESSES:
        yield "ip_addresses", f"FinCEN takes {MOST_IP_ADDRESSES} IP addresses at most."
    if not all(1900 <= entry.time.year <= 2099 for entry in sheet.rows):
        yield "dates", "FinCEN takes dates from 1900 to 2099. Check the mapping's time column."


def _person(person: Person) -> Found:
    values = person.model_dump() | dict.fromkeys(person.unasked, "")
    if not any(to_ascii(value) for name, value in values.items() if name not in _SAY_NOTHING):
        yield "last_name", "Nothing is known of this subject. Enter a name or another detail, or remove the subject."
    yield from _texts(values)
    yield from _address(values)
    yield from _choices(values, tin_type=codes.TIN_TYPES)
    yield from _relationship(person, values)
    if not person.kind and person.last_name:
        yield "kind", "Say whether this is an individual or an organization: FinCEN files their names differently."
    if person.kind == "organization":
        for name in ("first_name", "middle_name", "birth_date"):
            if values[name]:
                yield name, "Leave this blank for an organization."
    yield from _past_day("birth_date", person.birth_date)
    if person.tin and not person.tin_type:
        yield "tin_type", "Say which kind of tax id it is."
    if person.tin and person.tin_type == codes.EIN and person.kind != "organization":
        yield "tin_type", "Only an organization has an EIN."
    yield from _tin("tin", person.tin, person.tin_type == codes.FOREIGN_TIN)
    yield from _phone("phone", person.phone)
    if person.email and not formats.is_email(person.email):
        yield "email", "This is not an email address."
    if person.account and not 1 <= len(to_alnum(person.account)) <= 40:
        yield "account", "An account number has up to 40 letters and digits."


def _relationship(person: Person, values: Mapping[str, str]) -> Found:
    for name in ("relationship", "other_relationship", "insider_status", "insider_until"):
        if name not in person.unasked and not to_ascii(values[name]):
            yield name, REQUIRED
    yield from _choices(values, relationship=codes.RELATIONSHIPS, insider_status=codes.INSIDER_STATUSES)
    yield from _past_day("insider_until", values["insider_until"])


def _institution(institution: Institution) -> Found:
    values = institution.model_dump(exclude={"control_code"})
    yield from _filer(values)
    needed = ["organization", "regulator", "contact_office", "contact_phone", "transmitter_contact"]
    if institution.organization == codes.OTHER_ORGANIZATION:
        needed.append("other_organization")
    yield from ((name, REQUIRED) for name in needed if not to_ascii(values[name]))
    yield from _choices(values, organization=codes.ORGANIZATIONS, regulator=codes.REGULATORS)
    yield from _phone("contact_phone", institution.contact_phone)
    if institution.organization.partition("/")[0] in codes.EXAMINED_BY_IRS and institution.regulator != codes.IRS:
        yield "regulator", "For a money services business, a casino or an insurer, FinCEN wants the IRS here."
    if institution.has_own_transmitter:
        yield from ((f"transmitter_{name}", message) for name, message in _filer(institution.transmitter()))
        if not institution.transmitter_phone:
            yield "transmitter_phone", REQUIRED
    if len((formats.phone_parts(institution.transmitter()["phone"]) or [""])[0]) != 10:
        name = "transmitter_phone" if institution.has_own_transmitter else "contact_phone"
        yield name, "Whoever sends the files needs a phone number of 10 digits, not all the same."


def _filer(values: Mapping[str, str]) -> Found:
    needed, filed = ["name", "tin", "street", "city", "zip", "country"], filed_address(values)
    if filed.country in ("", *STATES):
        needed.append("state")
    yield from ((name, REQUIRED) for name in needed if not to_ascii(values[name]))
    yield from _texts(values)
    yield from _address(values)
    if not filed.zip:
        yield "zip", "A postal code has up to 9 letters and digits."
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
    filed = filed_address(values)
    if values["country"] and not filed.country:
        yield "country", "Write the country's two-letter code, such as US or DE."
    if values["state"] and filed.country in STATES and not filed.state:
        yield "state", f"Write the state's name or its code, such as {next(iter(STATES[filed.country]))}."
    if values["state"] and filed.country in TERRITORIES and state_code(values["state"], "US") != filed.state:
        yield "state", f"In a US territory, the state is {filed.state} too."
    if values["zip"] and filed.in_us and not filed.zip[:5].strip("0"):
        yield "zip", "A ZIP code has 5 or 9 digits, and doesn't begin with five zeros."


def _tin(name: str, value: str, foreign: bool = False) -> Found:
    if value and not formats.is_tin(value, foreign):
        form = "A foreign tax id has up to 25 letters and digits" if foreign else "A US tax id has 9 digits"
        yield name, f"{form}, not all the same and not in sequence."


def _past_day(name: str, value: str) -> Found:
    day = formats.parse_day(value)
    if value and not (day and day <= timezone.now().date()):
        yield name, "Write a past date as YYYY-MM-DD."
    elif day and day.year < 1900:
        yield name, "FinCEN takes dates from 1900 on."


def _phone(name: str, value: str) -> Found:
    if value and formats.phone_parts(value) is None:
        yield name, "A phone number has 7 to 16 digits, not all the same."
