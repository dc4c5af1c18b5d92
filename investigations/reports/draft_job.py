"""The background job in which a language model drafts a report's narrative, and the action that requests it."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts.models import User
from graphml.errors import InputError
from graphml.progress import Progress
from investigations.models import Draft, Exchange, Report
from investigations.reports.access import require_writer
from investigations.reports.actions import store_draft
from investigations.reports.contents import Contents
from investigations.reports.narrative_text import sentence_spans
from investigations.reports.versions import audit_report, lock_report
from jobs.queue import enqueue

OVERTAKEN = "The report changed while the model wrote, so the draft wasn't put in place."


def model_name() -> str:
    """Empty unless RINGTRACE_LLM_MODEL is set, and then nothing is sent anywhere."""
    return str(settings.LLM_MODEL)


def latest_draft(report: Report) -> Draft | None:
    return Draft.objects.filter(report=report).select_related("job").order_by("-pk").first()


def worded_paragraphs(report: Report) -> list[tuple[int, str]]:
    """The narrative's paragraphs, numbered, that hold a sentence in a model's words, also after edits around it."""
    stored = [each for paragraphs in report.drafts.values_list("paragraphs", flat=True) for each in paragraphs]
    worded = {text for each in stored for text in _sentences(each["text"]) - _sentences(each["composed"])}
    return [(number, text) for number, text in enumerate(paragraphs_of(report), 1) if worded & _sentences(text)]


def paragraphs_of(report: Report) -> list[str]:
    return [each for each in report.narrative.split("\n\n") if each.strip()]


def _sentences(text: str) -> set[str]:
    return {text[start:end] for start, end in sentence_spans(text)}


@transaction.atomic
def request_draft(actor: User, report: Report) -> Draft:
    """Also the retry after a failure. Asking again while the model writes changes nothing."""
    require_writer(actor, report.case)
    report = lock_report(report, Report.EDITABLE)
    if not model_name():
        raise InputError("No language model is set up: RINGTRACE_LLM_MODEL isn't set.")
    if (latest := latest_draft(report)) and latest.is_running:
        return latest
    draft = Draft.objects.create(report=report, actor=actor, model=model_name(), revision=report.narrative_revision)
    draft.job = enqueue("draft", actor, draft=draft.pk)
    draft.save()
    audit_report(actor, report, "draft_requested", model=draft.model)
    return draft


def run_draft(progress: Progress, draft: int) -> None:
    # Importing the client takes a second, which no page should wait for.
    from investigations.reports.llm.client import Client, LlmError
    from investigations.reports.llm.drafter import Drafter

    row = Draft.objects.select_related("report__case", "actor").get(pk=draft)
    if row.state != Draft.State.WAITING:
        return
    require_writer(row.actor, row.report.case)
    if not row.report.is_editable:
        _finish(row, Draft.Cause.OVERTAKEN, "The report was sent for review before the model was asked.")
        return
    sheet = Contents(row.report).sheet
    drafter = Drafter(sheet)

    def record_exchange(request: dict[str, Any]) -> Callable[[int, str], None]:
        exchange = Exchange.objects.create(draft=row, sent=request)

        def answered(status: int, body: str) -> None:
            Exchange.objects.filter(pk=exchange.pk).update(status=status, received=body)

        return answered

    try:
        narrative = drafter.write(Client(model_name() and row.model, record_exchange), progress)
    except LlmError as error:
        _finish(row, error.cause, str(error))
        return
    finally:
        Draft.objects.filter(pk=draft).update(paragraphs=[each.as_stored() for each in drafter.sendable])
    with transaction.atomic():
        if store_draft(row.report, row.actor, narrative, sheet, Report.Origin.MODEL, since=row.revision):
            Draft.objects.filter(pk=draft).update(stopped_by=str(drafter.error) if drafter.stopped else "")
            _finish(row)
        else:
            _finish(row, Draft.Cause.OVERTAKEN, OVERTAKEN)


def _finish(draft: Draft, cause: str = "", error: str = "") -> None:
    state = Draft.State.FAILED if cause else Draft.State.DONE
    Draft.objects.filter(pk=draft.pk).update(state=state, cause=cause, error=error, finished_at=timezone.now())
