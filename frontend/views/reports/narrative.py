"""The narrative editor: the text with its fact check, autosave, and the progress of the model's draft."""

from collections import Counter
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string

from accounts.roles import Permission
from frontend.views.common import Request, action, keep_waiting, page, posted_number, reload_page
from frontend.views.reports.common import attempt, find_report, report_page
from graphml.errors import InputError
from investigations.errors import StaleError
from investigations.models import Draft, Report, ReportVersion
from investigations.reports import actions
from investigations.reports.access import READERS
from investigations.reports.contents import Contents
from investigations.reports.diff import text_diff
from investigations.reports.draft_job import latest_draft, model_name, paragraphs_of, worded_paragraphs
from investigations.reports.evidence_items import describe
from investigations.reports.exports.actions import record_view
from investigations.reports.form.formats import to_ascii
from investigations.reports.narrative_text import LONGEST_NARRATIVE
from investigations.reports.prior_reports import related_reports
from investigations.reports.versions import Change

MOST_ROWS = 30
MOST_ITEMS = 8
MOST_RELATED = 8


@page(*READERS)
def editor(request: Request, pk: UUID) -> HttpResponse:
    return narrative_page(request, pk)


def narrative_page(request: Request, pk: UUID, status: int = 200) -> HttpResponse:
    report = find_report(request, pk)
    contents, draft = Contents(report), latest_draft(report)
    unsaved = request.POST.get("narrative")
    return report_page(
        request,
        contents,
        "narrative",
        status,
        **_check(contents),
        marks=_marks(contents),
        unsaved=unsaved,
        differences=unsaved is not None
        and status == 409
        and text_diff(report.narrative, unsaved.replace("\r\n", "\n")),
        edited=_is_edited(report),
        model=model_name(),
        worded=worded_paragraphs(report),
        paragraph_count=len(paragraphs_of(report)),
        draft=draft if draft and _is_latest_change(draft) else None,
        related=related_reports(request.user, report)[:MOST_RELATED],
    )


@action(Permission.DRAFT_REPORTS)
def write(request: Request, pk: UUID) -> HttpResponse:
    def save() -> HttpResponse:
        _edit(request, pk, autosave=False)
        return redirect("report", pk)

    return attempt(request, save, lambda status: narrative_page(request, pk, status))


@action(Permission.DRAFT_REPORTS)
def autosave(request: Request, pk: UUID) -> HttpResponse:
    try:
        contents = Contents(_edit(request, pk, autosave=True))
    except InputError as error:
        return JsonResponse({"detail": str(error)}, status=409 if isinstance(error, StaleError) else 400)
    check = render_to_string("frontend/reports/parts/check.html", _check(contents), request)
    return JsonResponse({**_marks(contents), "check": check})


@page(*READERS)
def sentence(request: Request, pk: UUID, number: int) -> HttpResponse:
    """What one sentence rests on. The rows are the report's own copy."""
    contents = Contents(find_report(request, pk))
    record_view(request.user, contents.report)
    if number >= len(contents.checked.sentences):
        raise Http404
    chosen = contents.checked.sentences[number]
    seqs = set(chosen.rows)
    rows = [entry for entry in contents.sheet.rows if entry.seq in seqs]
    items = [text for id, text in describe(contents.sheet, chosen.evidence).items() if not id.startswith("T")]
    context = {"report": contents.report, "sentence": chosen, "number": number, "items": items[:MOST_ITEMS]}
    return render(
        request, "frontend/reports/parts/sentence.html", {**context, "rows": rows[:MOST_ROWS], "of": len(rows)}
    )


@page(*READERS)
def drafting(request: Request, pk: UUID) -> HttpResponse:
    report = find_report(request, pk)
    draft = latest_draft(report)
    if draft is None or not draft.is_running:
        return reload_page()
    if draft.job and draft.job.step == request.GET.get("step"):
        return keep_waiting()
    return render(request, "frontend/reports/parts/drafting.html", {"report": report, "draft": draft})


def _edit(request: Request, pk: UUID, autosave: bool) -> Report:
    text, revision = request.POST.get("narrative", ""), posted_number(request, "revision")
    return actions.edit_narrative(request.user, find_report(request, pk), text, revision, autosave)


def _is_edited(report: Report) -> bool:
    """An untouched copy is as its original was."""
    made_by = set(report.versions.filter(narrative=report.narrative).values_list("change", flat=True))
    if made_by & {Change.COMPOSED, Change.MODEL}:
        return False
    return Change.COPIED not in made_by or report.original is None or _is_edited(report.original)


def _is_latest_change(draft: Draft) -> bool:
    """Whether the draft still runs, or nobody has changed the narrative since it ended."""
    later = ReportVersion.objects.filter(report=draft.report_id, created_at__gt=draft.finished_at or draft.created_at)
    beside = [Change.DETAILS, Change.FACTS, Change.EVIDENCE, Change.UNUSED]
    return draft.is_running or not later.exclude(change__in=beside).exists()


def _check(contents: Contents) -> dict[str, Any]:
    sentences = contents.checked.sentences
    return {
        "report": contents.report,
        "contents": contents,
        "tally": Counter(each.status.value for each in sentences),
        "length": len(to_ascii(contents.report.narrative)),
        "longest": LONGEST_NARRATIVE,
    }


def _marks(contents: Contents) -> dict[str, Any]:
    """What the editor draws behind the text."""
    sentences = [
        {
            "start": each.start,
            "end": each.end,
            "status": each.status,
            "faults": [[p.start, p.end] for p in each.problems],
        }
        for each in contents.checked.sentences
    ]
    report = contents.report
    return {"text": report.narrative, "revision": report.revision, "version": report.version, "sentences": sentences}
