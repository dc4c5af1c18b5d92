"""Edits of a report's narrative, outside facts, form and subjects. Each checks the role, writes and audits at once.

`revision` is the one that the person was looking at, so that nobody overwrites what they haven't seen.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from graphml.errors import InputError
from investigations.models import Case, Policy, Report
from investigations.reports.access import require_writer
from investigations.reports.case_evidence import basis_of, collect_evidence, is_same_evidence, require_transactions
from investigations.reports.chain import Chain, take_place
from investigations.reports.composer import compose
from investigations.reports.contents import Contents
from investigations.reports.evidence import Evidence
from investigations.reports.form.amendment import PRIOR_REFERENCE, without_changes
from investigations.reports.form.details import MOST_SUBJECTS, Details, Person, Subject
from investigations.reports.form.prefill import US_TIN_TYPES, split_name, suggested_types
from investigations.reports.form.required_text import with_missing, without_stale
from investigations.reports.form.subjects import parties_in, reconcile_subjects
from investigations.reports.narrative_text import LONGEST_NARRATIVE, Narrative
from investigations.reports.regime import regime_of
from investigations.reports.versions import (
    Change,
    add_version,
    audit_report,
    lock_report,
    require_current,
    set_contents,
    store_version,
)
from scoring.typed_text import checked_text

# Longer than can be filed, so that work which runs over is saved while it is cut down.
LONGEST_SAVED = 3 * LONGEST_NARRATIVE
MOST_FACTS = 100

Values = Mapping[str, Any]


@transaction.atomic
def edit_narrative(actor: User, report: Report, text: str, revision: int, autosave: bool = False) -> Report:
    report = _editable(actor, report)
    text = checked_text(text, "narrative", LONGEST_SAVED, required=False)
    if text == report.narrative:
        return report
    require_current(revision, report.narrative_revision, report, "The narrative was")
    put_narrative(report, Contents(report).narrative.edited(text), report.origin)
    return store_version(actor, report, Change.AUTOSAVED if autosave else Change.EDITED)


@transaction.atomic
def compose_again(actor: User, report: Report, revision: int) -> Report:
    """Replace the narrative with the composed draft. The earlier text stays among the versions."""
    report = _editable(actor, report)
    require_current(revision, report.narrative_revision, report, "The narrative was")
    put_narrative(report, composed_narrative(report), Report.Origin.COMPOSED)
    return store_version(actor, report, Change.COMPOSED)


@transaction.atomic
def add_required_text(actor: User, report: Report, revision: int) -> Report:
    """Add the sentences that FinCEN wants and the narrative lacks. Nothing of it is replaced."""
    report = _editable(actor, report)
    contents = Contents(report)
    if (text := with_missing(report.narrative, contents.required_text)) == report.narrative:
        return report
    require_current(revision, report.narrative_revision, report, "The narrative was")
    put_narrative(report, contents.narrative.edited(text), report.origin)
    return store_version(actor, report, Change.EDITED)


@transaction.atomic
def restore_version(actor: User, report: Report, number: int, revision: int) -> Report:
    """Bring back an earlier narrative, as a new version."""
    report = _editable(actor, report)
    require_current(revision, report.narrative_revision, report, "The narrative was")
    version = report.versions.filter(number=number).first()
    if version is None:
        raise InputError(f"The report has no version {number}.")
    put_narrative(report, Narrative(text=version.narrative, citations=version.citations), version.origin)
    return store_version(actor, report, Change.RESTORED, restored=number)


@transaction.atomic
def store_draft(
    report: Report, actor: User, narrative: Narrative, evidence: Evidence, origin: str, since: int | None = None
) -> bool:
    """Put a finished draft in place, and say whether it was.

    If the narrative changed after revision `since`, or the evidence did, the draft is only kept as a version.
    """
    report = lock_report(report, Report.State.values)
    if not report.is_editable:
        return False
    overtaken = since is not None and report.narrative_revision > since
    if overtaken or not is_same_evidence(evidence, Contents(report).stored_sheet):
        add_version(actor, report, Change.UNUSED, narrative.text, narrative.citations, origin)
        report.save()
        audit_report(actor, report, "edited", change=Change.UNUSED)
        return False
    contents = Contents(report)
    put_narrative(report, with_required_text(contents, narrative), origin)
    if outdated := contents.details.outdated_sentences:  # what was drafted just now rests on today's verdicts
        still = [sentence for sentence in outdated if sentence not in narrative.text]
        set_contents(report, contents.stored_sheet, contents.details.model_copy(update={"outdated_sentences": still}))
    store_version(actor, report, Change.MODEL if origin == Report.Origin.MODEL else Change.COMPOSED)
    return True


def gather_again(actor: User, report: Report) -> Report:
    """Take in the case as it is now. The narrative, the form and the outside facts stay."""
    require_writer(actor, report.case)
    sheet = collect_evidence(report)
    with transaction.atomic():
        report = lock_report(report, Report.EDITABLE)
        require_transactions(sheet, report)
        old, followed = Contents(report), (report.kind, report.prior)
        old_sheet, outdated = old.sheet, _resting_on_changed_verdicts(old, sheet)
        take_place(report)
        details = Chain(report).recounted(old.details)
        if has_moved := followed != (report.kind, report.prior):
            details = details.changed({"activity": details.activity.changed({"prior_bsa_id": ""})})
        # The kinds of activity follow the typology, but for those that were ticked or unticked by hand.
        before, now = (set(suggested_types(each)) for each in (old_sheet, sheet))
        if before != now and not sheet.is_retraction:  # the form can't do without a kind
            types = sorted(set(details.activity.types) - (before - now) | (now - before))
            details = details.changed({"activity": details.activity.changed({"types": types})})
        report.basis = basis_of(sheet)
        sheet, details = reconcile_subjects(sheet.keeping_additions_of(old_sheet), details)
        set_contents(report, sheet, details)
        if outdated:
            still_true = compose(Contents(report).sheet).text
            outdated = [sentence for sentence in outdated if sentence not in still_true]
            set_contents(report, sheet, details.model_copy(update={"outdated_sentences": outdated}))
        if has_moved or Contents(report).misnames_prior:
            renew_opening(report)
        return store_version(actor, report, Change.EVIDENCE)


def _resting_on_changed_verdicts(old: Contents, sheet: Evidence) -> list[str]:
    """The drafted sentences that may have fallen with a verdict. Typed ones are left to the checker."""
    now = {each.alert: (each.verdict, each.reason, each.typology) for each in sheet.reviews}
    changed = [each for each in old.sheet.reviews if now.get(each.alert) != (each.verdict, each.reason, each.typology)]
    composed = compose(old.sheet).citations if changed and old.sheet.reported else {}
    cited = {f"R{each.alert}" for each in changed}
    found = [sentence for sentence, ids in (composed | old.report.citations).items() if cited.intersection(ids)]
    if any(each.verdict for each in changed):  # its roles and its typology went with it
        found += composed | old.report.citations
    return list(dict.fromkeys([*old.details.outdated_sentences, *found]))


@transaction.atomic
def add_fact(actor: User, report: Report, text: str, source: str) -> Report:
    report = _editable(actor, report)
    contents = Contents(report)
    if len(contents.sheet.facts) >= MOST_FACTS:
        raise InputError(f"A report takes {MOST_FACTS} outside facts at most.")
    set_contents(report, contents.sheet.with_fact(text, source, actor.username, timezone.now()), contents.details)
    return store_version(actor, report, Change.FACTS)


@transaction.atomic
def remove_fact(actor: User, report: Report, fact: int) -> Report:
    report = _editable(actor, report)
    contents = Contents(report)
    if all(each.id != fact for each in contents.sheet.facts):
        raise InputError(f"The report has no outside fact {fact}.")
    set_contents(report, contents.sheet.without_fact(fact), contents.details)
    return store_version(actor, report, Change.FACTS)


@transaction.atomic
def edit_form(
    actor: User,
    report: Report,
    revision: int,
    activity: Values | None = None,
    subjects: Mapping[str, Values] | None = None,
) -> Report:
    """Change the fields given: of the activity, and of subjects by their keys."""
    report, details = _form(actor, report)
    if activity or subjects:
        require_current(revision, report.details_revision, report, "The form was")
    regime_of(report.filer).require_own_fields(activity or {}, *(subjects or {}).values())
    people = {key: _person(_subject(details, key).person, values) for key, values in (subjects or {}).items()}
    edited = [each.model_copy(update={"person": people.get(each.key, each.person)}) for each in details.subjects]
    return _store_form(actor, report, details, activity=details.activity.changed(activity or {}), subjects=edited)


@transaction.atomic
def add_subject(actor: User, report: Report, values: Values) -> Report:
    """Someone who isn't in the data. `set_standing` makes a subject of someone who is."""
    report, details = _form(actor, report)
    regime_of(report.filer).require_own_fields({}, values)
    if report.is_fincen and sum(each.entity is None for each in details.subjects) >= MOST_SUBJECTS:
        raise InputError(f"A report takes {MOST_SUBJECTS} subjects at most.")
    number = max((int(each.key[1:]) for each in details.subjects if each.entity is None), default=0) + 1
    subject = Subject(key=f"p{number}", person=_person(Person(), values))
    return _store_form(actor, report, details, subjects=[*details.subjects, subject])


@transaction.atomic
def remove_subject(actor: User, report: Report, key: str) -> Report:
    report, details = _form(actor, report)
    if (entity := _subject(details, key).entity) is not None:
        return _store_form(actor, report, details, standings=details.standings | {entity: "neither"})
    return _store_form(actor, report, details, subjects=[each for each in details.subjects if each.key != key])


@transaction.atomic
def set_standing(actor: User, report: Report, entity: int, standing: Literal["subject", "victim", "neither"]) -> Report:
    """Make a payer or payee a subject, a victim or neither, whatever its role in the case."""
    report, details = _form(actor, report)
    sheet = Contents(report).stored_sheet
    if entity not in parties_in(sheet):
        raise InputError(f"Entity {entity} is no payer or payee in this report's evidence.")
    if standing == "subject" and any(member.party.id == entity for member in sheet.victims):
        raise InputError("A victim is never a subject. If this is no victim, first take it off the victims.")
    return _store_form(actor, report, details, standings=details.standings | {entity: standing})


def follow_merge(source: Case, target: Case, actor: User | None = None) -> None:
    """Part of a merge of cases. It never refuses, since a refusal would tell that a report exists."""
    Policy.lock()
    for report in source.reports.only("pk"):
        Report.objects.filter(pk=report.pk).update(case=target)
        audit.record(actor, "report.moved", report, case=target.pk, source=source.pk)


def composed_narrative(report: Report) -> Narrative:
    contents = Contents(report)
    return with_required_text(contents, compose(contents.sheet))


def with_required_text(contents: Contents, narrative: Narrative) -> Narrative:
    """The text, after the sentence that names its prior report, and with what FinCEN wants said."""
    known = contents.prior_bsa_id.strip("0")
    prior = f"the report filed under BSA id {contents.prior_bsa_id}" if known else "an earlier report"
    if not contents.report.is_fincen and contents.prior_filed_as:
        prior = f"the report filed under reference “{contents.prior_filed_as}”"
    opening = {
        Report.Kind.AMENDMENT.value: f"This report amends {prior}.",
        Report.Kind.CONTINUING.value: f"This report continues {prior}.",
    }.get(contents.report.kind)
    text = "\n\n".join(filter(None, [opening, narrative.text]))
    return narrative.edited(with_missing(text, contents.required_in(text)))


def renew_opening(report: Report) -> None:
    """In place of the sentence that named another prior report, or another id for it."""
    contents = Contents(report)
    # An amendment that became a rejected report's correction has no changes to describe.
    was_amendment = report.kind != Report.Kind.AMENDMENT and report.narrative.startswith("This report amends")
    text = without_changes(replace(contents.filled_form, is_amendment=was_amendment))
    body = contents.narrative.edited(PRIOR_REFERENCE.sub("", text))
    put_narrative(report, with_required_text(contents, body), report.origin)


def put_narrative(report: Report, narrative: Narrative, origin: str) -> None:
    report.narrative, report.citations, report.origin = narrative.text, narrative.citations, origin


def _editable(actor: User, report: Report) -> Report:
    require_writer(actor, report.case)
    return lock_report(report, Report.EDITABLE)


def _form(actor: User, report: Report) -> tuple[Report, Details]:
    report = _editable(actor, report)
    return report, Contents(report).details


def _store_form(actor: User, report: Report, details: Details, **changes: Any) -> Report:
    if (changed := details.model_copy(update=changes)) == details:
        return report
    old = Contents(report)
    required = old.required_text
    set_contents(report, *reconcile_subjects(old.stored_sheet, changed))
    new = Contents(report)
    if (text := without_stale(report.narrative, required, new.required_text)) != report.narrative:
        closing = [each for each in new.required_in(text) if not each.comes_first]
        put_narrative(report, new.narrative.edited(with_missing(text, closing)), report.origin)
    return store_version(actor, report, Change.DETAILS)


def _subject(details: Details, key: str) -> Subject:
    if (subject := next((each for each in details.subjects if each.key == key), None)) is None:
        raise InputError("The report has no such subject. It may have been removed meanwhile.")
    return subject


def _person(person: Person, values: Values) -> Person:
    """A masked card is written as FinCEN takes it. A name is split once it is known to be an individual's."""
    had_kind, person = person.kind, person.changed(values)
    if not had_kind:
        kind = person.kind or ("individual" if person.first_name or person.birth_date else "")
        is_whole = kind == "individual" and not person.first_name and "last_name" not in values
        names = split_name(person.last_name) if is_whole else {}
        tin_type = person.tin_type or (US_TIN_TYPES.get(kind, "") if person.tin else "")
        person = person.changed({**names, "tin_type": tin_type, "kind": kind})
    return person.changed({"account": person.account.replace("•", "X")})
