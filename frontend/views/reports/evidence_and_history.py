"""A report's read-only tabs: its evidence, its version history, and its exchanges with the language model."""

import json
from uuid import UUID

from django.http import HttpResponse

from frontend.views.common import Request, page, paged
from frontend.views.reports.common import find_report, report_page
from investigations.activity import by_outcome, period, total
from investigations.models import ReportStep, ReportVersion
from investigations.reports.access import READERS
from investigations.reports.contents import Contents
from investigations.reports.diff import compared_with, other_changes, text_diff
from investigations.reports.evidence_items import background

MOST_BACKGROUND = 20
MOST_SHARED = 5


@page(*READERS)
def evidence(request: Request, pk: UUID) -> HttpResponse:
    contents = Contents(find_report(request, pk))
    entries, chosen = contents.sheet.reported, _number(request, "sentence")
    sentence = None if chosen is None else next(iter(contents.checked.sentences[chosen:]), None)
    seqs = set(sentence.rows if sentence else ())
    return report_page(
        request,
        contents,
        "evidence",
        sentence=sentence,
        page=paged(request, [entry for entry in contents.sheet.rows if not sentence or entry.seq in seqs]),
        related={entry.seq for entry in contents.sheet.related_events},
        names_source=any(entry.source or entry.kind for entry in contents.sheet.rows),
        period=entries and period(entries),
        shared=list(contents.sheet.ties().items())[:MOST_SHARED],
        background=[] if sentence else background(contents.sheet, MOST_BACKGROUND),
        totals={outcome: total(rows) for outcome, rows in by_outcome(entries).items()},
    )


@page(*READERS)
def history(request: Request, pk: UUID) -> HttpResponse:
    """`version` is shown against `against`, which is by default the version before it."""
    report = find_report(request, pk)
    versions = report.versions.select_related("actor").order_by("-number")
    new = versions.filter(number__lte=min(_number(request, "version") or report.version, report.version))[0]
    old = compared_with(new, _number(request, "against"))
    listed = list(versions.defer("narrative", "citations", "details", "evidence_outline"))
    events: list[ReportVersion | ReportStep] = [*listed, *report.steps.select_related("actor")]
    events.sort(key=lambda each: each.created_at, reverse=True)
    return report_page(
        request,
        Contents(report),
        "history",
        events=events,
        numbers=[version.number for version in listed if version.number != new.number],
        new=new,
        old=old,
        differences=text_diff(old.narrative if old else new.narrative, new.narrative),
        others=other_changes(old, new) if old else [],
    )


@page(*READERS)
def exchanges(request: Request, pk: UUID) -> HttpResponse:
    report = find_report(request, pk)
    drafts = report.drafts.select_related("actor", "job").prefetch_related("exchanges").order_by("-pk")
    draft_page = paged(request, drafts, 5)
    listed = [
        (draft, [(each, json.dumps(each.sent, indent=1, ensure_ascii=False)) for each in draft.exchanges.all()])
        for draft in draft_page
    ]
    return report_page(request, Contents(report), "exchanges", page=draft_page, drafts=listed)


def _number(request: Request, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else None
