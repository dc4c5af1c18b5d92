"""A first filling of the form from the evidence and the mapped columns."""

import re
from collections.abc import Mapping, Sequence

from graphml.data.entities import entity_kind
from investigations.activity import Party
from investigations.reports.evidence import Evidence
from investigations.reports.form import codes
from investigations.reports.form.details import Person, Subject
from investigations.reports.form.spelling import bare, country_code, is_banned, state_code
from scoring.details import details_of

_COMPANY = re.compile(r"(?i)\b(inc|llc|llp|ltd|limited|corp|corporation|gmbh|plc|s\.a|b\.v)\.?$")


def subjects_for(parties: Sequence[Party]) -> list[Subject]:
    known = details_of([party.id for party in parties])
    return [
        Subject(key=f"e{party.id}", entity=party.id, label=str(party), person=_person(party, known.get(party.id, {})))
        for party in parties
    ]


def suggested_types(sheet: Evidence) -> list[str]:
    found = [code for each in sheet.patterns for code in codes.ACTIVITIES_OF_PATTERN.get(each.pattern, ())]
    if any(entity_kind(party.type) == "card" for entry in sheet.transactions for party in entry.parties.values()):
        found.append(codes.CARD_FRAUD)
    return sorted(set(found))


def _person(party: Party, mapped: Mapping[str, str]) -> Person:
    values = {name: text for name, text in mapped.items() if not is_banned(text)}
    # The entity itself says something of its holder.
    match entity_kind(party.type):
        case "email" | "phone" as kind:
            values.setdefault(kind, party.name)
        case "address":
            values.setdefault("street", party.name)
        case None | "card" if not is_banned(party.name) and 1 <= len(bare(party.name)) <= 40:
            values.setdefault("account", party.name.replace("•", "X"))
    values |= _names(values)
    if "country" not in values and state_code(values.get("state", "")) in codes.US_STATES:
        values["country"] = "US" if re.fullmatch(r"\d{5}(\d{4})?", bare(values.get("zip", ""))) else ""
    in_us = country_code(values.get("country", "")) in ("US", "")
    if "tin" in values:
        values["tin_type"] = codes.FOREIGN_TIN if not in_us else "2" if values.get("kind") == "organization" else "1"
    if born := re.match(r"\d{4}-\d\d-\d\d(?=[ T])", values.get("birth_date", "")):
        values["birth_date"] = born[0]
    return Person.model_validate({name: values[name][:600] for name in Person.model_fields if name in values})


def _names(values: Mapping[str, str]) -> dict[str, str]:
    name = values.get("name", "")
    if organization := values.get("organization", name if _COMPANY.search(name) else ""):
        return {
            "kind": "organization",
            "last_name": organization,
            "first_name": "",
            "middle_name": "",
            "birth_date": "",
        }
    if "last_name" in values or not name:
        return {}
    family, comma, given = name.partition(",")
    if not comma or re.fullmatch(r"(?i)\s*(jr|sr|ii|iii|iv)\.?", given):
        given, _, last = family.rpartition(" ")
        family = last + name[len(family) :]
    first, _, middle = given.strip().partition(" ")
    return {"last_name": family, "first_name": first, "middle_name": middle}
