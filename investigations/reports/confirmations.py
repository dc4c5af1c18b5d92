"""An approver's actions on the sentences that the fact checker didn't support: tick, overrule, and take either back."""

from collections.abc import Collection

from django.db import transaction

from accounts.models import User
from graphml import humanize
from graphml.errors import InputError
from investigations.models import Report
from investigations.reports.access import require_reviewer
from investigations.reports.contents import Contents, DoubtfulSentence
from investigations.reports.versions import audit_report, lock_report, require_current
from scoring.typed_text import checked_text

LONGEST_REASON = 1000


@transaction.atomic
def confirm_sentences(actor: User, report: Report, revision: int, sentences: Collection[int]) -> Report:
    """Tick sentences that code couldn't check, by their numbers from 0. A tick lasts until the report is edited."""
    report, chosen = _chosen(actor, report, revision, sentences)
    new = [each for each in chosen if not each.confirmation]
    if wrong := next((each for each in new if each.is_contradicted), None):
        raise InputError(f"The evidence contradicts “{wrong.sentence.text}” To accept it, overrule that with a reason.")
    for each in new:
        _store(actor, report, each, "")
    if new:
        audit_report(actor, report, "sentences_confirmed", sentences=[each.number for each in new])
    return report


@transaction.atomic
def overrule_sentence(actor: User, report: Report, revision: int, sentence: int, reason: str) -> Report:
    report, (chosen,) = _chosen(actor, report, revision, [sentence])
    if not chosen.is_contradicted:
        raise InputError(f"The evidence doesn't contradict “{chosen.sentence.text}” Tick it instead.")
    reason = checked_text(reason, "reason", LONGEST_REASON)
    if not chosen.confirmation or chosen.confirmation.reason != reason:
        _store(actor, report, chosen, reason)
        audit_report(actor, report, "sentence_overruled", sentence=sentence)
    return report


@transaction.atomic
def unconfirm_sentences(actor: User, report: Report, revision: int, sentences: Collection[int]) -> Report:
    report, chosen = _chosen(actor, report, revision, sentences)
    if ticked := {each.number: each.confirmation.pk for each in chosen if each.confirmation}:
        report.confirmations.filter(pk__in=ticked.values()).delete()
        audit_report(actor, report, "sentences_unconfirmed", sentences=list(ticked))
    return report


def _chosen(
    actor: User, report: Report, revision: int, numbers: Collection[int]
) -> tuple[Report, list[DoubtfulSentence]]:
    report = lock_report(report, [Report.State.IN_REVIEW])
    require_reviewer(actor, report)
    require_current(revision, report.revision, report, "The report has")
    contents, wanted = Contents(report), set(numbers)
    count = len(contents.checked.sentences)
    if unknown := wanted - set(range(count)):
        has = humanize.count(count, "sentence")
        raise InputError(f"There is no sentence {min(unknown)}: the narrative has {has}, numbered from 0.")
    chosen = [each for each in contents.doubtful if each.number in wanted]
    if supported := wanted - {each.number for each in chosen}:
        raise InputError(f"The evidence supports sentence {min(supported)}, so it needs no tick.")
    return report, chosen


def _store(actor: User, report: Report, chosen: DoubtfulSentence, reason: str) -> None:
    place = {"version": report.version, "start": chosen.sentence.start}
    report.confirmations.filter(**place).delete()
    report.confirmations.create(**place, text=chosen.sentence.text, reason=reason, actor=actor)
