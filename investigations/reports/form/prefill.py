"""The form's prefilled values, from the evidence and the profiles."""

import re
from collections.abc import Mapping, Sequence

from graphml import humanize
from graphml.data.entity_kinds import entity_kind
from graphml.data.profile_fields import REPORT_FIELDS
from investigations.activity import Party
from investigations.reports.evidence import Evidence
from investigations.reports.form import codes
from investigations.reports.form.addresses import country_code, state_code
from investigations.reports.form.details import Person, Subject
from investigations.reports.form.formats import is_banned, to_alnum
from investigations.reports.form.states import TERRITORIES
from scoring.profiles.store import details_of
from scoring.typologies import Typology

_COMPANY = re.compile(r"(?i)\b(inc|llc|llp|ltd|limited|corp|corporation|gmbh|plc|s\.a|b\.v)\.?$")

# Words in an entity's type. An account, a seller or a supplier may be either.
_BUSINESSES = {"shop", "store", "storefront", "merchant", "retailer", "business", "company", "organization"}
_PEOPLE = {"user", "customer", "client", "buyer", "member", "person", "individual", "cardholder"}
ACTIVITIES_OF_TYPOLOGY = {
    Typology.ACCOUNT_TAKEOVER: ("9/920",),
    Typology.STOLEN_CARDS: (codes.CARD_FRAUD,),
    Typology.CARD_TESTING: (codes.CARD_FRAUD,),
    Typology.IDENTITY_FRAUD: ("4/409",),
    Typology.ACCOUNT_FARM: ("8/807",),
    Typology.SLEEPER_ACCOUNTS: ("8/807", "8/812"),
    Typology.COLLUSION: ("9/911",),
    Typology.MONEY_MULES: ("8/805",),
    Typology.LAYERING: ("8/807", "8/805"),
    Typology.STRUCTURING: ("1/114",),
    Typology.PASS_THROUGH: ("8/805", "8/821"),
    Typology.DORMANT_ACCOUNT: ("8/812",),
    Typology.LISTED_COUNTRY: ("9/928",),
}
_OWN_USERS = {"user", "customer", "client", "member"}
# A payment message may name the other side and its address, but these come from opening an account.
_KNOWN_OF_CUSTOMERS = {"birth_date", "tin", "occupation"}
US_TIN_TYPES = {"individual": "1", "organization": "2"}


def subjects_for(parties: Sequence[Party], sheet: Evidence) -> list[Subject]:
    if not parties:
        return []
    known, payees = details_of([party.id for party in parties]), {entry.payee for entry in sheet.transactions}
    return [
        Subject(
            key=f"e{party.id}",
            entity=party.id,
            label=str(party),
            person=_person(party, known.get(party.id, {}), party in payees),
        )
        for party in parties
    ]


def suggested_types(sheet: Evidence) -> list[str]:
    found = [code for each in sheet.fitting_patterns() for code in codes.ACTIVITIES_OF_PATTERN.get(each.pattern, ())]
    found += [code for each in sheet.typologies() for code in ACTIVITIES_OF_TYPOLOGY.get(each, ())]
    types = {party.type for entry in sheet.transactions for party in entry.parties.values()}
    if "card" in map(entity_kind, types) and not sheet.is_only_suspicious:
        found.append(codes.CARD_FRAUD)
    return sorted(set(found))


def other_type(sheet: Evidence) -> str:
    """For a typology that FinCEN has no code for."""
    return Typology.REFUND_ABUSE.label if Typology.REFUND_ABUSE in sheet.typologies() else ""


def _person(party: Party, mapped: Mapping[str, str], was_paid: bool) -> Person:
    values = {name: text for name, text in mapped.items() if name in REPORT_FIELDS and not is_banned(text)}
    # The entity itself says something of its holder.
    match entity_kind(party.type):
        case "email" | "phone" as kind:
            values.setdefault(kind, party.name)
        case "address":
            values.setdefault("street", party.name)
        case None | "card" if not is_banned(party.name) and 1 <= len(to_alnum(party.name)) <= 40:
            values.setdefault("account", party.name.replace("•", "X"))
    values["kind"] = _kind(party, values, was_paid)
    values |= _names(values)
    if _words(party) & _OWN_USERS or mapped.keys() & _KNOWN_OF_CUSTOMERS:
        values["relationship"] = "customer"
    if "country" not in values and state_code(values.get("state", ""), "US"):
        values["country"] = "US" if re.fullmatch(r"(\d{5}(\d{4})?)?", to_alnum(values.get("zip", ""))) else ""
    in_us = not values.get("country") or country_code(values["country"]) in ("US", *TERRITORIES)
    if "tin" in values:
        values["tin_type"] = US_TIN_TYPES.get(values["kind"], "") if in_us else codes.FOREIGN_TIN
    if born := re.match(r"\d{4}-\d\d-\d\d(?=[ T])", values.get("birth_date", "")):
        values["birth_date"] = born[0]
    return Person.model_validate({name: values[name][:600] for name in Person.model_fields if name in values})


def _words(party: Party) -> set[str]:
    return set(re.findall("[a-z]+", humanize.noun(party.type).lower()))


def _kind(party: Party, values: Mapping[str, str], was_paid: bool) -> str:
    """Blank where the data doesn't tell."""
    words = _words(party)
    if "organization" in values or _COMPANY.search(values.get("name", "")):
        return "organization"
    if values.keys() & {"first_name", "last_name", "birth_date"}:
        return "individual"
    return "organization" if words & _BUSINESSES else "individual" if words & _PEOPLE and not was_paid else ""


def _names(values: Mapping[str, str]) -> dict[str, str]:
    name = values.get("name", "")
    if values["kind"] == "individual":
        return {} if "last_name" in values or not name else split_name(name)
    return {"last_name": values.get("organization", name), "first_name": "", "middle_name": "", "birth_date": ""}


def split_name(name: str) -> dict[str, str]:
    family, comma, given = name.partition(",")
    if not comma or re.fullmatch(r"(?i)\s*(jr|sr|ii|iii|iv)\.?", given):
        given, _, last = family.rpartition(" ")
        family = last + name[len(family) :]
    first, _, middle = given.strip().partition(" ")
    return {"last_name": family, "first_name": first, "middle_name": middle}
