"""A report's evidence as gathered from its case, whether it has become outdated, and when the deadline starts."""

import hashlib
from collections import Counter
from datetime import date

from graphml.errors import InputError
from investigations.activity import ActivityRow
from investigations.alerts.evidence_sentences import is_common
from investigations.graph.history_queries import history_queries
from investigations.models import Case, Report, Verdict
from investigations.reports.background import with_background
from investigations.reports.contents import Contents
from investigations.reports.days import local_day
from investigations.reports.evidence import Evidence, build_evidence
from scoring.db.bulk_sql import among
from scoring.events.benign import benign_ids
from scoring.models import Transaction


def collect_evidence(report: Report) -> Evidence:
    """Call it before locking the database: history has its own lock. What changes meanwhile shows as outdated."""
    sheet = _current_evidence(report)
    return with_background(sheet).model_copy(update={"widely_used": _widely_used(sheet)})


def _widely_used(sheet: Evidence) -> list[int]:
    """Benign identifiers, and those mostly used outside the case. A farm's own device may be a hub, and still ties."""
    here = Counter(party.id for entry in sheet.transactions for party in entry.identifiers)
    if not here:
        return []
    benign = benign_ids()
    with history_queries() as queries:
        elsewhere = {entity: queries.count(entity) - uses for entity, uses in here.items()}
        return sorted(
            entity
            for entity, uses in here.items()
            if entity in benign
            or is_common(uses, elsewhere[entity])
            or (elsewhere[entity] > uses and queries.is_hub(entity))
        )


def _current_evidence(report: Report) -> Evidence:
    """A continuing report, and any amendment of it, leaves out what the reports before it covered."""
    covered: set[str] = set()  # by id, which a correction keeps
    later, earlier, continued = report, report.prior, False
    while earlier is not None:
        continued = continued or later.kind == Report.Kind.CONTINUING
        if continued:
            covered.update(entry.id for entry in Contents(earlier).stored_sheet.transactions)
        later, earlier = earlier, earlier.prior
    sheet = build_evidence(report.case)
    if not covered:
        return sheet
    entries = [entry for entry in sheet.transactions if entry.id not in covered]
    present = {party.id for entry in entries for party in entry.parties.values()}
    members = {name: [m for m in getattr(sheet, name) if m.party.id in present] for name in ("subjects", "victims")}
    return sheet.model_copy(update={"transactions": entries, **members})


def require_transactions(sheet: Evidence, report: Report) -> None:
    if sheet.transactions:
        return
    if report.kind == Report.Kind.CONTINUING:
        raise InputError("The case has no transactions that the earlier report didn't cover. Add the new alerts first.")
    raise InputError(
        "There is nothing to report: the case has no alerts, or they were decided as legitimate, or their "
        "transactions were taken back."
    )


def basis_of(sheet: Evidence) -> str:
    """A hash of what outdates a report: its transactions, verdicts and roles, but not new notes and scores."""
    rows = [(entry.seq, str(entry.standing)) for entry in sheet.transactions]
    # A blank typology is left out, which keeps the hashes of reports that were stored without one.
    reviews = [(each.alert, each.verdict, each.reason, *filter(None, [each.typology])) for each in sheet.reviews]
    roles = sorted((member.party.id, member.role) for member in (*sheet.subjects, *sheet.victims))
    return hashlib.sha256(repr((rows, reviews, roles)).encode()).hexdigest()


def is_outdated(report: Report) -> bool:
    return basis_of(_current_evidence(report)) != report.basis or bool(
        revised_transactions(Contents(report).stored_sheet)
    )


def is_same_evidence(one: Evidence, other: Evidence) -> bool:
    return basis_of(one) == basis_of(other) and [*map(_stated, one.transactions)] == [*map(_stated, other.transactions)]


def revised_transactions(sheet: Evidence) -> dict[int, str]:
    """The transactions that are no longer as the sheet has them, by seq: "amended" or "taken back"."""
    stated = {entry.seq: _stated(entry) for entry in sheet.transactions}
    stored = Transaction.with_voided.filter(seq__in=among(stated), amended=True)
    return {
        row.seq: "taken back" if row.voided else "amended"
        for row in stored.defer("features")
        if row.voided or stated[row.seq] != (row.amount, row.currency, row.result, row.entities)
    }


def _stated(entry: ActivityRow) -> tuple[object, ...]:
    """What a report says of a transaction that an amendment can change."""
    return entry.amount, entry.currency, entry.result, {link: party.id for link, party in entry.parties.items()}


def determination_day(case: Case, prior: Report | None = None) -> date | None:
    """When review first found the case's activity to be fraud, since any prior report. An alert starts no clock."""
    decided = case.alerts.filter(verdict=Verdict.FRAUD, decided_at__isnull=False)
    if prior is not None and prior.case_id == case.pk and prior.approved_at:
        decided = decided.filter(decided_at__gt=prior.approved_at)
    first = decided.order_by("decided_at").values_list("decided_at", flat=True).first()
    return local_day(first) if first else None
