"""A report's evidence as gathered from its case, and when the deadline starts."""

import hashlib
from collections import Counter
from datetime import date

from graphml.errors import InputError
from investigations.activity import ActivityRow, RowKey, in_time_order, to_activity_rows
from investigations.alerts.evidence_sentences import is_common, telling_keys
from investigations.graph.history_queries import history_queries
from investigations.models import UPHELD, Alert, Case, Report
from investigations.related_events import related_events
from investigations.reports.background import with_background
from investigations.reports.chain import Chain
from investigations.reports.contents import Contents
from investigations.reports.days import local_day
from investigations.reports.evidence import REPORTED, Evidence, EvidenceMember, Extent, build_evidence
from investigations.reports.presumed_roles import roles_from_the_past, with_presumed_roles
from investigations.shared_keys import keys_of
from investigations.sources import current_sources
from investigations.transactions import alerts_containing, load_rows
from scoring.db.bulk_sql import among, in_chunks
from scoring.events.benign import benign_ids
from scoring.models import Transaction
from scoring.sources.mappings import installation_schema

MEMBERS = ("subjects", "victims")


def collect_evidence(report: Report) -> Evidence:
    """Call it before locking the database: history has its own lock. What changes meanwhile shows as outdated."""
    sheet = _with_related_events(_reportable(report))
    earlier = [Extent.of(Contents(each).stored_sheet.reported) for each in Chain(report).earlier]
    found = {"widely_used": _widely_used(sheet), "keys": _telling_keys(sheet), "earlier_reports": earlier}
    sheet = sheet.model_copy(update=found)
    return with_background(with_presumed_roles(sheet.model_copy(update={"presumed_roles": roles_from_the_past(sheet)})))


def _with_related_events(sheet: Evidence) -> Evidence:
    if sheet.is_retraction or not (seqs := related_events([entry.seq for entry in sheet.reported]).seqs):
        return sheet
    return sheet.model_copy(update={"related_events": to_activity_rows(load_rows(seqs), installation_schema())})


def _widely_used(sheet: Evidence) -> list[int]:
    """Benign identifiers, and those mostly used outside the case. A farm's own device may be a hub, and still ties."""
    here = Counter(party.id for entry in sheet.rows for party in entry.identifiers)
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


def _telling_keys(sheet: Evidence) -> dict[int, dict[str, int]]:
    if not (keys := keys_of(sheet.rows, installation_schema())):
        return {}
    with history_queries() as queries:
        telling = telling_keys(sheet.rows, keys, queries)
    return {value.id: {each.kind: each.id} for each in telling for value in each.values}


def current_evidence(report: Report) -> Evidence:
    """The sheet as it would be gathered now, as far as the database alone tells."""
    stored = Contents(report).stored_sheet
    return with_presumed_roles(_reportable(report).model_copy(update={"presumed_roles": stored.presumed_roles}))


def unreported(report: Report) -> list[ActivityRow]:
    """The transactions of an approved report's case that no report holds."""
    chain, entries = Chain(report), build_evidence(report.case).reported
    held = {*chain.own_transactions(), *chain.reported_elsewhere(entry.key for entry in entries)}
    return [entry for entry in entries if entry.key not in held]


def _reportable(report: Report) -> Evidence:
    """The case's transactions and those that the report's line has reported, without any that another line holds.

    They go by source and id, which a correction keeps.
    """
    chain, sheet = Chain(report), build_evidence(report.case)
    own = chain.own_transactions()
    if chain.own_line:
        sheet = _with_reported(sheet, Contents(chain.own_line[-1]).stored_sheet, own)
    others = set(chain.reported_elsewhere(entry.key for entry in sheet.reported))
    if chain.own_line:
        others |= _being_continued(report) - own
    sheet = _without(sheet, others) if others else sheet
    return _retraction(sheet, chain.own_line[-1]) if chain.own_line and not sheet.reported else sheet


def _with_reported(sheet: Evidence, earlier: Evidence, keys: set[RowKey]) -> Evidence:
    """What was reported stays so when its alert leaves the case."""
    gone = keys - {entry.key for entry in sheet.reported}
    kept = [entry for entry in _as_they_are(earlier, gone) if entry.standing in REPORTED]
    if not kept:
        return sheet
    parties = {party.id for entry in kept for party in entry.parties.values()}
    parties -= {member.party.id for member in (*sheet.subjects, *sheet.victims)}
    members = {
        name: [*getattr(sheet, name), *(each for each in getattr(earlier, name) if each.party.id in parties)]
        for name in MEMBERS
    }
    return sheet.reporting(in_time_order(sheet.reported, kept), **members)


def _retraction(sheet: Evidence, standing: Report) -> Evidence:
    """With nothing left to report, an amendment keeps the transactions, to say what became of them."""
    earlier = Contents(standing).stored_sheet
    entries = _as_they_are(earlier, {entry.key for entry in earlier.reported})
    subjects = [EvidenceMember(party=each.party, role="") for each in earlier.subjects]  # roles went with the suspicion
    victims = [each.model_copy(update={"decided": False}) for each in earlier.victims]
    return sheet.reporting(entries, subjects=subjects, victims=victims)


def _as_they_are(sheet: Evidence, keys: set[RowKey]) -> list[ActivityRow]:
    """Some of a sheet's transactions as they are stored now, corrected or taken back."""
    seqs = {entry.key: entry.seq for entry in sheet.reported if entry.key in keys}
    for some in in_chunks(list(seqs)):
        namesakes = Transaction.objects.filter(external_id__in=[id for _, id in some])
        found = namesakes.values_list("source", "external_id", "seq")
        seqs |= {(source, id): seq for source, id, seq in found if (source, id) in seqs}
    rows = load_rows(seqs.values()) if seqs else []
    return to_activity_rows(
        rows, installation_schema(), Alert.objects.filter(pk__in=among(alerts_containing(seqs.values())))
    )


def _being_continued(report: Report) -> set[RowKey]:
    """The ids that an amendment leaves to a continuing report under way, unless it has taken them in already."""
    drafts = report.case.reports.filter(state__in=Report.OPEN, kind=Report.Kind.CONTINUING).exclude(pk=report.pk)
    theirs = {entry.key for draft in drafts for entry in Contents(draft).stored_sheet.reported}
    return theirs and theirs - {entry.key for entry in Contents(report).stored_sheet.reported}


def _without(sheet: Evidence, keys: set[RowKey]) -> Evidence:
    """Also without the parties and the verdicts that only those transactions had."""
    entries = [entry for entry in sheet.reported if entry.key not in keys]
    present = {party.id for entry in entries for party in entry.parties.values()}
    members = {name: [each for each in getattr(sheet, name) if each.party.id in present] for name in MEMBERS}
    done = alerts_containing([entry.seq for entry in sheet.reported if entry.key in keys])
    done -= alerts_containing([entry.seq for entry in entries])
    reviews = [review for review in sheet.reviews if review.alert not in done]
    return sheet.reporting(entries, reviews=reviews, **members)


def require_transactions(sheet: Evidence, report: Report) -> None:
    if sheet.reported:
        return
    if report.kind == Report.Kind.CONTINUING:
        raise InputError("The case has no transactions that the earlier report didn't cover. Add the new alerts first.")
    raise InputError(
        "There is nothing to report: the case has no transactions, or they were decided as legitimate, "
        "were taken back or are in another report. You can record a decision not to file."
    )


def basis_of(sheet: Evidence) -> str:
    """A hash of what outdates a report: its transactions, verdicts and roles, but not new notes and scores."""
    rows = [(entry.seq, str(entry.standing)) for entry in sheet.reported]
    # A blank typology is left out, which keeps the hashes of reports that were stored without one.
    reviews = [(each.alert, each.verdict, each.reason, *filter(None, [each.typology])) for each in sheet.reviews]
    roles = sorted((member.party.id, member.role) for member in (*sheet.subjects, *sheet.victims))
    return hashlib.sha256(repr((rows, reviews, roles)).encode()).hexdigest()


def is_same_evidence(one: Evidence, other: Evidence) -> bool:
    return basis_of(one) == basis_of(other) and [*map(stated_values, one.reported)] == [
        *map(stated_values, other.reported)
    ]


def revised_transactions(sheet: Evidence) -> dict[int, str]:
    """The transactions that are no longer as the sheet has them, by seq: "amended" or "taken back"."""
    stated = {entry.seq: stated_values(entry) for entry in sheet.reported}
    stored = Transaction.with_voided.filter(seq__in=among(stated), amended=True)
    return {
        row.seq: "taken back" if row.voided else "amended"
        for row in stored.defer("features")
        if row.voided
        or stated[row.seq]
        != (row.amount, row.currency or current_sources()[row.source_id].currency, row.result, row.entities)
    }


def stated_values(entry: ActivityRow) -> tuple[object, ...]:
    """What a report says of a transaction that an amendment can change."""
    return entry.amount, entry.currency, entry.result, {link: party.id for link, party in entry.parties.items()}


def determination_day(case: Case, prior: Report | None = None) -> date | None:
    """When review first found the activity fraud or suspicious, since any prior report. An alert starts no clock."""
    decided = case.alerts.filter(verdict__in=UPHELD, decided_at__isnull=False)
    if prior is not None and prior.case_id == case.pk and prior.approved_at:
        decided = decided.filter(decided_at__gt=prior.approved_at)
    first = decided.order_by("decided_at").values_list("decided_at", flat=True).first()
    return local_day(first) if first else None
