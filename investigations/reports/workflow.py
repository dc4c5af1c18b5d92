"""A report's workflow: start, submit, return, approve, amend, correct, continue or not file, with role and audit."""

from django.db import transaction
from django.utils import timezone

from accounts.models import User
from accounts.roles import Permission, require
from graphml import humanize
from graphml.errors import InputError
from investigations.errors import StaleError
from investigations.models import Case, FilingInstitution, Policy, Report, ReportStep
from investigations.reports.access import require_reader, require_reviewer, require_writer
from investigations.reports.actions import composed_narrative, put_narrative, renew_opening
from investigations.reports.case_evidence import basis_of, collect_evidence, determination_day, require_transactions
from investigations.reports.chain import Chain, copy_of, record_transactions, take_place
from investigations.reports.conflicts import CaseChanges
from investigations.reports.contents import Contents, digest
from investigations.reports.days import local_day
from investigations.reports.evidence import Evidence
from investigations.reports.form.amendment import without_changes
from investigations.reports.form.details import Activity, Details
from investigations.reports.form.formats import parse_dollars
from investigations.reports.form.prefill import other_type, suggested_types
from investigations.reports.form.subjects import reconcile_subjects
from investigations.reports.institution import institution_to_file, put_filer
from investigations.reports.versions import (
    Change,
    lock_report,
    require_current,
    set_contents,
    store_step,
    store_version,
)
from scoring.typed_text import checked_text

LONGEST_COMMENT = 2000
State, Step = Report.State, ReportStep.Kind


def start_report(actor: User, case: Case, institution: FilingInstitution | None = None) -> Report:
    """A case's initial report, with the composed draft as its narrative."""
    require_writer(actor, case)
    _require_first(case)
    report = Report(case=case, filer=institution_to_file(institution))
    sheet = collect_evidence(report)
    with transaction.atomic():
        Policy.lock()
        _require_first(case)
        report.filer = institution_to_file(institution)
        return _start(actor, report, sheet)


def continue_report(actor: User, prior: Report, case: Case | None = None) -> Report:
    """A report on what happened since, in the prior report's case or in another. It follows the chain's newest."""
    case = case or prior.case
    require_reader(actor, prior.case)
    require_writer(actor, case)
    report = Report(case=case, kind=Report.Kind.CONTINUING, prior_id=prior.pk, filer=prior.filer)
    sheet = collect_evidence(report)
    with transaction.atomic():
        report.prior = prior = lock_report(prior, Report.FROZEN)
        _require_newest(prior)
        _require_none_under_way(case)
        take_place(report)
        if report.prior and report.prior.rejected_at:
            raise StaleError("The report to continue was rejected. Correct it first.")
        return _start(actor, report, sheet)


@transaction.atomic
def amend_report(actor: User, prior: Report) -> Report:
    """A copy of an approved report to change. The approved one stays as it is."""
    require_writer(actor, prior.case)
    prior = lock_report(prior, Report.FROZEN)
    _require_newest(prior)
    if prior.rejected_at:
        raise StaleError("That report was rejected, so there is nothing to amend. Correct it, and file it again.")
    return _copy(actor, Report(kind=Report.Kind.AMENDMENT, prior=prior), prior)


@transaction.atomic
def correct_report(actor: User, rejected: Report) -> Report:
    """A copy of a rejected report, to approve anew and file as what that one was. The rejected one stays as it is."""
    require_writer(actor, rejected.case)
    rejected = lock_report(rejected, Report.FROZEN)
    if not rejected.rejected_at:
        raise StaleError("That report was not rejected. Amend it to change it.")
    _require_newest(rejected)
    return _copy(actor, Report(replaces=rejected), rejected)


@transaction.atomic
def submit_report(actor: User, report: Report, revision: int) -> Report:
    require_writer(actor, report.case)
    report = _lock_unchanged(report, revision, *Report.EDITABLE)
    if not report.narrative:
        raise InputError("The narrative is empty.")
    report.state = State.IN_REVIEW
    return store_step(actor, report, Step.SUBMITTED)


@transaction.atomic
def withdraw_report(actor: User, report: Report) -> Report:
    require_writer(actor, report.case)
    report = lock_report(report, [State.IN_REVIEW])
    report.state = State.DRAFT
    return store_step(actor, report, Step.WITHDRAWN)


@transaction.atomic
def return_report(actor: User, report: Report, comment: str, revision: int) -> Report:
    require(actor, Permission.APPROVE_REPORTS)
    report = _lock_unchanged(report, revision, State.IN_REVIEW)
    report.state = State.RETURNED
    return store_step(actor, report, Step.RETURNED, checked_text(comment, "comment", LONGEST_COMMENT))


@transaction.atomic
def approve_report(actor: User, report: Report, revision: int) -> Report:
    """Freeze the narrative, the evidence, the form and the institution's details under one hash."""
    require(actor, Permission.APPROVE_REPORTS)
    report = _lock_unchanged(report, revision, State.IN_REVIEW)
    require_reviewer(actor, report)
    if conflicts := CaseChanges(report).conflicts(actor):
        raise InputError(f"The report can't be approved as it is. {' '.join(conflicts)}")
    contents = Contents(report)
    if blockers := contents.blockers:
        first = _first_blocker(contents)
        raise InputError(f"The report can't be approved with {humanize.listed(blockers)}. The first is {first}")
    _freeze(contents)
    record_transactions(report)
    report.state, report.approved_at, report.digest = State.APPROVED, timezone.now(), digest(report)
    overruled = "\n".join(
        f"{tick.actor} overruled the checker on “{tick.text}” Reason: {tick.reason}"
        for each in contents.doubtful
        if (tick := each.confirmation) and tick.reason
    )
    return store_step(actor, report, Step.APPROVED, overruled, sha256=report.digest)


def decide_not_to_file(
    actor: User, case: Case, reason: str, report: Report | None = None, institution: FilingInstitution | None = None
) -> Report:
    """Record the decision on the report given or, if the case has none, on a new one that keeps the evidence."""
    require_writer(actor, case)
    reason = checked_text(reason, "reason", LONGEST_COMMENT)
    is_new = report is None
    if report is None:
        report = Report(case=case)
        _fill(report, collect_evidence(report))
    with transaction.atomic():
        Policy.lock()
        if not is_new:
            report = lock_report(report, Report.OPEN)
        elif case.reports.exists():
            raise StaleError(f"Case {case.pk} already has a report. Record the decision there.")
        else:
            put_filer(report, institution_to_file(institution))
            report.save()
            store_version(actor, report, Change.EVIDENCE)
        report.state = State.NOT_FILED
        return store_step(actor, report, Step.NOT_FILED, reason)


def reopen_report(actor: User, report: Report) -> Report:
    """Take back a decision not to file. It stays in the report's history."""
    require_writer(actor, report.case)
    sheet = collect_evidence(report)
    with transaction.atomic():
        report = lock_report(report, [State.NOT_FILED])
        if report.original is not None:
            _require_newest(report.original)
        else:
            _require_none_under_way(report.case)
            require_transactions(sheet, report)
        if not report.narrative:
            _draft(report, sheet)
            store_version(actor, report, Change.COMPOSED)
        report.state = State.DRAFT
        return store_step(actor, report, Step.REOPENED)


def _first_blocker(contents: Contents) -> str:
    waiting = next(iter(contents.unconfirmed), None)
    if waiting is None or (contents.problems and not waiting.is_contradicted):
        return ": ".join(next(iter(contents.problems.items())))
    return " ".join([f"“{waiting.sentence.text}”", *(problem.message for problem in waiting.sentence.problems)])


def _lock_unchanged(report: Report, revision: int, *states: str) -> Report:
    report = lock_report(report, states)
    require_current(revision, report.revision, report, "The report has")
    return report


def _require_newest(report: Report) -> None:
    if (copy := copy_of(report)) is not None:
        raise StaleError(f"That report has {'a correction' if copy.replaces_id else 'an amendment'}. Go on from there.")


def _require_first(case: Case) -> None:
    if case.reports.exists():
        raise StaleError(f"Case {case.pk} already has a report. Open it to go on, to amend it or to continue it.")


def _require_none_under_way(case: Case) -> None:
    if case.reports.filter(state__in=Report.OPEN).exists():
        raise StaleError(f"Case {case.pk} has a report under way. Finish it, or record a decision not to file it.")


def _freeze(contents: Contents) -> None:
    """Copy in all that the exports would otherwise read from the institution, the prior report and the case."""
    report, regime, details = contents.report, contents.regime, contents.details
    activity = details.activity.changed({"prior_bsa_id": contents.prior_bsa_id})
    report.evidence, report.institution = (
        contents.sheet.model_dump_json(),
        regime.institution_json(contents.institution),
    )
    report.details = regime.details_json(details.changed({"activity": activity}))
    report.as_approved = {"case": report.case_id, "title": report.case.title, "prior": contents.prior_filed_as}


def _copy(actor: User, report: Report, original: Report) -> Report:
    report.case, report.filer, report.basis = original.case, original.filer, original.basis
    take_place(report)
    old = Contents(original)
    # Only an id that was typed for the same prior report carries over, not the one that approval filled in.
    typed = Details.model_validate_json(original.versions.latest("number").details).activity.prior_bsa_id
    activity = old.details.activity.changed({"prior_bsa_id": typed if report.prior == original.prior else ""})
    set_contents(report, old.sheet, Chain(report).recounted(old.details.changed({"activity": activity})))
    # A correction is the same filing again. An amendment has changes of its own to describe.
    text = original.narrative if report.replaces_id else without_changes(old.filled_form)
    put_narrative(report, old.narrative.edited(text), original.origin)
    renew_opening(report)
    return store_version(actor, store_step(actor, report, Step.STARTED, of=report.kind), Change.COPIED)


def _start(actor: User, report: Report, sheet: Evidence) -> Report:
    _draft(report, sheet)
    return store_version(actor, store_step(actor, report, Step.STARTED, of=report.kind), Change.COMPOSED)


def _draft(report: Report, sheet: Evidence) -> None:
    require_transactions(sheet, report)
    _fill(report, sheet)
    put_narrative(report, composed_narrative(report), Report.Origin.COMPOSED)


def _fill(report: Report, sheet: Evidence) -> None:
    """Without a verdict of fraud or suspicious, starting a report is what finds the activity suspicious."""
    day = determination_day(report.case, report.prior) or local_day()
    details = Details(activity=Activity(determined_on=day, types=suggested_types(sheet), other_type=other_type(sheet)))
    if report.prior is not None:
        old = Contents(report.prior)
        before = parse_dollars(Chain(report.prior).recounted(old.details).activity.earlier_dollars) or 0
        activity = {
            "types": sorted({*old.details.activity.types, *details.activity.types}),
            "other_type": old.details.activity.other_type,
            "earlier_dollars": str(before + (old.dollars or 0) or ""),
        }
        kept = {name: getattr(old.details, name) for name in ("subjects", "former_subjects", "standings")}
        details = details.model_copy(
            update={"activity": details.activity.changed(activity), "continuing": True, **kept}
        )
        details = Chain(report).recounted(details)
    report.basis = basis_of(sheet)
    set_contents(report, *reconcile_subjects(sheet, details))
