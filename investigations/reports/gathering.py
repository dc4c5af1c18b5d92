"""Gathering a report's evidence from its case, with the analyst's choice of subjects laid over it."""

import hashlib
from datetime import date

from graphml.errors import InputError
from graphml.rings.names import MemberRole
from investigations.activity import Party
from investigations.models import Case, Report, Verdict
from investigations.reports.contents import Contents
from investigations.reports.days import local_day
from investigations.reports.evidence import Evidence, Member, build_evidence
from investigations.reports.form.details import Details
from investigations.reports.form.prefill import subjects_for


def gather(report: Report) -> Evidence:
    """A continuing report, and any amendment of it, leaves out what the reports before it covered."""
    covered: set[int] = set()
    later, earlier, continued = report, report.prior, False
    while earlier is not None:
        continued = continued or later.kind == Report.Kind.CONTINUING
        if continued:
            covered.update(entry.seq for entry in Contents(earlier).stored_sheet.transactions)
        later, earlier = earlier, earlier.prior
    sheet = build_evidence(report.case)
    if not covered:
        return sheet
    entries = [entry for entry in sheet.transactions if entry.seq not in covered]
    present = {party.id for entry in entries for party in entry.parties.values()}
    members = {name: [m for m in getattr(sheet, name) if m.party.id in present] for name in ("subjects", "victims")}
    return sheet.model_copy(update={"transactions": entries, **members})


def require_transactions(sheet: Evidence, report: Report) -> None:
    if sheet.transactions:
        return
    if report.kind == Report.Kind.CONTINUING:
        raise InputError("The case has no transactions that the earlier report didn't cover. Add the new alerts first.")
    raise InputError("There is nothing to report: the case has no alerts, or they were decided as legitimate.")


def basis_of(sheet: Evidence) -> str:
    """New notes and scores don't outdate a report. New transactions, verdicts and roles do."""
    rows = [(entry.seq, str(entry.standing)) for entry in sheet.transactions]
    reviews = [(review.alert, review.verdict, review.reason) for review in sheet.reviews]
    roles = sorted((member.party.id, member.role) for member in (*sheet.subjects, *sheet.victims))
    return hashlib.sha256(repr((rows, reviews, roles)).encode()).hexdigest()


def is_outdated(report: Report) -> bool:
    return basis_of(gather(report)) != report.basis


def parties_in(sheet: Evidence) -> dict[int, Party]:
    """Everyone who could be a subject or a victim."""
    members = [member.party for member in (*sheet.subjects, *sheet.victims)]
    paying = [party for entry in sheet.transactions for party in (entry.payer, entry.payee) if party]
    return {party.id: party for party in (*members, *paying)}


def arranged(sheet: Evidence, details: Details) -> tuple[Evidence, Details]:
    """The sheet and the form with the same subjects. Details that were entered are kept, and new ones prefilled."""
    parties, chosen = parties_in(sheet), details.standings
    subjects = {each.party.id: each for each in sheet.subjects if chosen.get(each.party.id, "subject") == "subject"}
    victims = {each.party.id: each for each in sheet.victims if chosen.get(each.party.id, "victim") == "victim"}
    for entity in [entity for entity in chosen if entity in parties]:
        if chosen[entity] == "subject":
            subjects.setdefault(entity, Member(party=parties[entity], role="", decided=True))
        elif chosen[entity] == "victim":
            victims.setdefault(entity, Member(party=parties[entity], role=MemberRole.VICTIM.value, decided=True))
    entered = {subject.entity: subject for subject in details.subjects}
    new = subjects_for([member.party for entity, member in subjects.items() if entity not in entered])
    entered |= {subject.entity: subject for subject in new}
    listed = [*(entered[entity] for entity in subjects), *(each for each in details.subjects if each.entity is None)]
    return (
        sheet.model_copy(update={"subjects": list(subjects.values()), "victims": list(victims.values())}),
        details.model_copy(update={"subjects": listed}),
    )


def determination_day(case: Case, prior: Report | None = None) -> date | None:
    """When review first found the case's activity to be fraud, since any prior report. An alert starts no clock."""
    decided = case.alerts.filter(verdict=Verdict.FRAUD, decided_at__isnull=False)
    if prior is not None and prior.case_id == case.pk and prior.approved_at:
        decided = decided.filter(decided_at__gt=prior.approved_at)
    first = decided.order_by("decided_at").values_list("decided_at", flat=True).first()
    return local_day(first) if first else None
