"""Seeded reports of every shape, filled in as carelessly as people and mapped columns do, and then put right."""

import random
from datetime import date, timedelta

from investigations.activity import Party
from investigations.models import Report
from investigations.reports.contents import Contents
from investigations.reports.evidence import Evidence, EvidenceMember
from investigations.reports.exports.attachment import attachment_of
from investigations.reports.form import codes
from investigations.reports.form.details import Activity, Details, Institution, Person, Subject
from investigations.reports.form.filled_form import FilledForm
from investigations.reports.form.required_text import required_text, with_missing
from investigations.reports.form.validation import filing_problems
from ringtrace.demo_reports import INSTITUTION
from tests.investigations.reports.sheets import NOW, entry

JUNK = ["unknown", "N/A", "-", "\x07", "xx", "Ж" * 30, "a" * 200, "x.x", "\u200b", "None.", "0", "<&>"]
PLACES = [
    *(("US", state, postal) for state in ("NY", "ohio", "PR", "ZZ", "") for postal in ("10001", "10001-0000", "1")),
    *(("CA", state, "K1A 0B1") for state in ("ON", "Québec", "NY", "")),
    *(("Mexico", state, "06000") for state in ("JAL", "Nuevo León", "JA")),
    *(
        (country, state, "D-80331")
        for country in ("DE", "Germany", "UK", "XK", "UM", "")
        for state in ("Bayern", "BY", "")
    ),
    *(("GU", state, "96910-1234") for state in ("GU", "CA", "")),
    ("IR", "", "11369-12345"),
]
PHONES = ["(617) 555-0142", "+1 617 555 0142 x12", "+49 30 1234567", "000-000-0000", "555-0142"]
TYPED = {
    "last_name": ["Quill", "Müller & Söhne", "Voss, Jr.", "王"],
    "first_name": ["Ann", "José"],
    "middle_name": ["B.", "Lena"],
    "street": ["12 Alder Row", "Straße 1"],
    "city": ["Boston", "Köln"],
    "birth_date": ["1980-02-03", "1980-02-30", "1899-01-01"],
    "tin": ["900-12-3456", "123-45-6789", "111111111", "DE 136 695 976"],
    "tin_type": ["1", "2", "9"],
    "occupation": ["Mechanic", "Trader in used cars, boats and trailers of all kinds"],
    "phone": PHONES,
    "email": ["a@b.co", "a@b", f"{'a' * 50}@b.co"],
    "account": ["7103-180887", "XXXX 4242", "DE89 3704 0044 0532 0130 00"],
    "relationship": [*codes.RELATIONSHIPS, *["customer"] * 9],
    "other_relationship": ["Mortgage broker"],
    "insider_status": list(codes.INSIDER_STATUSES),
    "insider_until": ["2020-01-02"],
}
NOT_IDENTIFYING = ("occupation", "phone", "email", "account", "relationship")
IPS = ["203.0.113.9", "2001:db8::1", "::ffff:198.51.100.7", "0.1.2.3", "fe80::1%eth0", "no address"]
# What someone enters who is told that a field is wrong. Otherwise they clear it.
RIGHT = {"relationship": "none", "other_relationship": "Broker", "insider_status": "continues", "kind": "individual"}
RIGHT |= {
    "insider_until": "2020-01-02",
    "last_name": "Voss",
    "tin_type": "9",
    "earlier_dollars": "0",
    "types": ["8/807"],
}
RIGHT_OF_INSTITUTION = INSTITUTION | {"regulator": "7", "other_organization": "Wallet", "state": "", "country": "DE"}


def varied_report(seed):
    """The contents of an approved report, which passed the checks of approval."""
    rng = random.Random(seed)
    size, kind = [0, 1, 3, 3, 6, 6, 6, 130][seed % 8], ["initial", "amendment", "continuing"][seed % 3]
    share_identified = [1, 0, 0.5, 1, 1][seed % 5]
    parties = [Party(number, "account", f"ACC-{number}") for number in range(size + 2)]
    sheet = _sheet(rng, parties)
    subjects = [
        Subject(key=f"e{party.id}", entity=party.id, label=str(party), person=_person(rng, party, share_identified))
        for party in parties[2:]
    ]
    activity = Activity(
        determined_on=date(2024, 5, 1),
        types=rng.sample(list(codes.ACTIVITIES), rng.randint(0, 5)),
        other_type=rng.choice(["", "Refund abuse", "other"]),
        note=rng.choice(["", "FIN-2016-A003", *JUNK]),
        earlier_dollars=rng.choice(["", "12,500", "1.5"]),
    )
    details = Details(activity=activity, subjects=subjects, continuing=kind == "continuing" or seed % 6 == 1)
    words = "It is <odd> & “unusual”.\n" * rng.choice([1, 200]) + rng.choice(["", "See the attached CSV file."])
    form = _put_right(FilledForm(words, sheet, details, _institution(rng)))
    return approved_contents(
        form, kind, prior_bsa_id="" if kind == "initial" else rng.choice(["31000012345678", "0" * 14])
    )


def approved_contents(form, kind="initial", prior_bsa_id=""):
    stored = {name: getattr(form, name).model_dump_json() for name in ("details", "institution")}
    report = Report(case_id=7, kind=kind, state="approved", narrative=form.narrative, **stored)
    report.evidence = form.sheet.model_dump_json()
    contents = Contents(report)
    contents.prior_bsa_id = prior_bsa_id
    return contents


def problems_of(form):
    return filing_problems(form, None, required_text(form, None, attachment_of(form.sheet)))


def _sheet(rng, parties):
    amounts, hours, rows = rng.choice([["0"], ["0.01", "99.5", "-20"]]), rng.choice([0, 9]), []
    for seq, payer in enumerate([*parties[:-1], *rng.choices(parties, k=3)]):
        ip = rng.choice([*IPS, *[f"198.51.100.{seq + 10}"] * len(parties)])
        time = NOW + timedelta(hours=seq * hours)
        identifiers = [Party(1000 + (IPS.index(ip) if ip in IPS else seq + 10), "ip", ip)]
        rows.append(entry(seq, time, payer, rng.choice(parties), rng.choice(amounts), "USD", True, identifiers))
    subjects, victims = (
        [EvidenceMember(party=party, role="") for party in each] for each in (parties[2:], parties[:1])
    )
    return Evidence(case=7, timezone="UTC", transactions=rows, subjects=subjects, victims=victims)


def _person(rng, party, share_identified):
    values = {name: rng.choice([*options * 8, *[""] * 6, *rng.sample(JUNK, 3)]) for name, options in TYPED.items()}
    values |= dict(zip(("country", "state", "zip"), rng.choice(PLACES), strict=True))
    values["account"] = rng.choice([values["account"], *[party.name] * 4])
    if rng.random() >= share_identified:
        values = {name: values[name] for name in NOT_IDENTIFYING} | {"account": party.name}
    return Person(kind=rng.choice(["individual", "organization", ""]), **values)


def _institution(rng):
    values = {"organization": rng.choice(list(codes.ORGANIZATIONS)), "regulator": rng.choice(list(codes.REGULATORS))}
    values |= dict(zip(("country", "state", "zip"), rng.choice(PLACES), strict=True))
    values |= {"contact_phone": rng.choice(PHONES), "tin": rng.choice(["04-2103594", "12-3456789", "1"])}
    if rng.random() < 0.4:
        sender = {"name": "Relay", "tin": "001234568", "phone": rng.choice(PHONES), "street": "Weg 1", "city": "Köln"}
        sender |= dict(zip(("country", "state", "zip"), rng.choice(PLACES), strict=True))
        values |= {f"transmitter_{name}": value for name, value in sender.items()}
    return Institution(**INSTITUTION | values)


def _put_right(form):
    for _ in range(9):
        if not (problems := problems_of(form)):
            return form
        people = {each.key: each.person for each in form.details.subjects}
        activity, institution, narrative = form.details.activity, form.institution, form.narrative
        for field in problems:
            match field.split("."):
                case ["subjects", key, name]:
                    is_wrong_again = getattr(people[key], name) == RIGHT.get(name)
                    people[key] = people[key].changed({name: "" if is_wrong_again else RIGHT.get(name, "")})
                case ["activity", name]:
                    activity = activity.changed({name: RIGHT.get(name, "")})
                case ["institution", name]:
                    plain = name.removeprefix("transmitter_")
                    right = RIGHT_OF_INSTITUTION[{"phone": "contact_phone"}.get(plain, plain)]
                    abroad = {name.replace("state", "country"): "DE"} if plain == "state" else {}
                    institution = institution.changed({name: right} | abroad)
                case _ if len(problems) == 1:
                    narrative = with_missing(narrative, required_text(form, None, attachment_of(form.sheet)))
        subjects = [each.model_copy(update={"person": people[each.key]}) for each in form.details.subjects]
        details = form.details.model_copy(update={"activity": activity, "subjects": subjects})
        form = FilledForm(narrative, form.sheet, details, institution)
    raise AssertionError(problems)
