"""A report's subjects and victims: the case's roles, with the analyst's choices laid over them, and FinCEN's limit."""

from collections import defaultdict
from typing import Any

from graphml.humanize import count
from graphml.rings.enums import MemberRole
from investigations.activity import Party
from investigations.reports.evidence import Evidence, EvidenceMember
from investigations.reports.form.details import MOST_SUBJECTS, Details, FormerSubject
from investigations.reports.form.prefill import subjects_for


def parties_in(sheet: Evidence) -> dict[int, Party]:
    """Everyone who could be a subject or a victim."""
    members = [member.party for member in (*sheet.subjects, *sheet.victims)]
    paying = [party for entry in sheet.reported for party in (entry.payer, entry.payee) if party]
    return {party.id: party for party in (*members, *paying)}


def with_standings(sheet: Evidence, details: Details) -> Evidence:
    """The sheet with the analyst's choices of subjects and victims."""
    parties, chosen = parties_in(sheet), details.standings
    subjects = {each.party.id: each for each in sheet.subjects if chosen.get(each.party.id, "subject") == "subject"}
    victims = {each.party.id: each for each in sheet.victims if chosen.get(each.party.id, "victim") == "victim"}
    for entity in [entity for entity in chosen if entity in parties]:
        party = parties[entity]
        if chosen[entity] == "subject":
            former = details.former_subjects.get(entity)
            role, decided = (former.role, former.decided) if former else ("", True)
            subjects.setdefault(entity, EvidenceMember(party=party, role=role, decided=decided))
        elif chosen[entity] == "victim":
            victims.setdefault(entity, EvidenceMember(party=party, role=MemberRole.VICTIM.value, decided=True))
    return sheet.model_copy(update={"subjects": list(subjects.values()), "victims": list(victims.values())})


def reconcile_subjects(sheet: Evidence, details: Details, limited: bool = True) -> tuple[Evidence, Details]:
    """The sheet with every subject, and the form with as many as fit. What was entered is kept, the rest prefilled."""
    members, sheet = {member.party.id: member for member in sheet.subjects}, with_standings(sheet, details)
    outsiders = [each for each in details.subjects if each.entity is None]
    fitting = _foremost(sheet, details, MOST_SUBJECTS - len(outsiders) if limited else len(sheet.subjects))
    former = details.former_subjects | {
        each.entity: FormerSubject(subject=each, **_role_of(members.get(each.entity)))
        for each in details.subjects
        if each.entity is not None
    }
    new = {each.entity: each for each in subjects_for([party for party in fitting if party.id not in former], sheet)}
    on_form = [new.get(party.id) or former.pop(party.id).subject for party in fitting]
    return sheet, details.model_copy(update={"subjects": [*on_form, *outsiders], "former_subjects": former})


def _role_of(member: EvidenceMember | None) -> dict[str, Any]:
    return member.model_dump(include={"role", "decided"}) if member else {}


def left_off(sheet: Evidence, details: Details) -> int:
    """How many subjects the form has no room for."""
    return len({member.party.id for member in sheet.subjects} - {subject.entity for subject in details.subjects})


def left_off_in_words(number: int) -> str:
    further = count(number, "further subject")
    return (
        f"The form takes {MOST_SUBJECTS} subjects at most, and leaves out {further}, named in the supporting records."
    )


def _foremost(sheet: Evidence, details: Details, room: int) -> list[Party]:
    """Those whom an analyst chose or worked on, then organisers, then those with the most money. In their order."""
    if len(sheet.subjects) <= room:
        return [member.party for member in sheet.subjects]
    entered = {subject.entity: subject for subject in details.subjects}
    prefilled = subjects_for([member.party for member in sheet.subjects if member.party.id in entered], sheet)
    edited = {each.entity for each in prefilled if each.person != entered[each.entity].person}
    money: dict[Party | None, float] = defaultdict(float)
    for entry in sheet.transactions:
        for party in {entry.payer, entry.payee}:
            money[party] += abs(entry.base_amount)

    def weight(member: EvidenceMember) -> tuple[bool, bool, bool, float]:
        entity = member.party.id
        return entity in details.standings, entity in edited, member.role == MemberRole.ORGANISER, money[member.party]

    kept = {member.party.id for member in sorted(sheet.subjects, key=weight, reverse=True)[:room]}
    return [member.party for member in sheet.subjects if member.party.id in kept]
