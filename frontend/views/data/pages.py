"""The views of the Data page and of an import: upload, preview, correct the mapping, start or discard."""

import json
import re
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, page, paged, posted_number, reload_page
from frontend.views.data.column_uses import DETAILS, USES
from frontend.views.data.mapping_form import MappingForm
from frontend.views.data.mapping_settings import DATE_ORDERS, ENCODINGS
from frontend.views.data.pulls import listed_pulls
from frontend.views.source_choice import source_choice
from graphml.clock import to_datetime
from graphml.data.label_layout import LabelLayout
from graphml.data.mapping import Mapping, parse_mapping
from graphml.data.profile_file import ProfileLayout
from graphml.data.proposal.questions import without_advice
from graphml.data.proposal.toml_writer import mapping_toml
from graphml.errors import InputError
from graphml.history.schema import Schema
from graphml.humanize import count
from graphml.models.catalogue import FEWEST_OF_EACH
from scoring.decisions.list_values import entity_types
from scoring.events.clock import future_rows, newest_time_of
from scoring.events.log import last_seq
from scoring.events.totals import stored_totals
from scoring.imports import uploads
from scoring.imports.take_back import can_take_back, last_take_back
from scoring.models import Import, Source, SourceRef, TrainedModel, Transaction
from scoring.registry.trained_models import has_earlier_mapping, live_model
from scoring.registry.training import default_model_name
from scoring.sources.mappings import current_mapping, mappings_by_source
from scoring.sources.names import NEW_SOURCE, find_source

SAMPLE_COLUMNS = 30
MOST_ADDED_AT_ONCE = 100_000  # events. With more, the page shows first and fetches its totals


@page(Permission.READ_SYSTEM)
def data(request: Request) -> HttpResponse:
    source, sources = source_choice(request)
    mapping = current_mapping(source)
    imports = Import.objects.exclude(state=Import.State.DISCARDED).select_related("actor", "job").defer("findings")
    context = {
        "source": source,
        "sources": sources,
        "source_rows": _source_rows() if len(sources) > 1 else [],
        "page": paged(request, imports.order_by("-pk").prefetch_related("source")),
        "pulls": listed_pulls(),
        "mapping": mapping,
        "toml": mapping_toml(mapping) if mapping else "",
        "newest_time": newest_time_of(source),
        "first_time": Transaction.objects.of_source(source).order_by("time").values_list("time", flat=True).first(),
        "from_future": future_rows().count(),
        "totals": stored_totals(source) if 0 < last_seq() <= MOST_ADDED_AT_ONCE else None,
        "most_bytes": settings.UPLOAD_MAX_BYTES,
        **_model_state(source),
    }
    return render(request, "frontend/data/data.html", context)


@page(Permission.READ_SYSTEM)
def totals(request: Request) -> HttpResponse:
    source, _ = source_choice(request)
    return render(request, "frontend/data/totals.html", {"source": source, "totals": stored_totals(source)})


@page(Permission.READ_SYSTEM)
def current_mapping_file(request: Request) -> HttpResponse:
    if (mapping := current_mapping(source_choice(request)[0])) is None:
        raise Http404
    return _mapping_file(mapping_toml(mapping))


@action(Permission.MANAGE_SYSTEM)
def upload(request: Request) -> HttpResponse:
    if (kind := request.POST.get("kind", "")) not in Import.Kind.values:
        raise BadRequest("kind is missing.")
    with flash_input_errors(request):
        if not (files := request.FILES.getlist("file")):
            raise InputError("Choose a file to upload.")
        sides, named = request.FILES.getlist("sides"), request.POST.get("new_source", "").strip()
        return redirect(
            "import", uploads.upload(request.user, kind, files[0], sides, source_choice(request)[0], named).pk
        )
    return redirect("data")


@page(Permission.READ_SYSTEM)
def import_detail(request: Request, pk: int) -> HttpResponse:
    return _render_import(request, _get_import(pk))


@page(Permission.READ_SYSTEM)
def progress(request: Request, pk: int) -> HttpResponse:
    record = _get_import(pk)
    job = next((job for job in (record.job, record.training) if job and not job.is_finished), None)
    if job is None or request.GET.get("job") != str(job.pk):
        return reload_page()
    return render(request, "frontend/data/progress.html", {"record": record, "job": job})


@action(Permission.MANAGE_SYSTEM)
def submit(request: Request, pk: int) -> HttpResponse:
    """Any change is checked first, whichever button was pressed: nobody imports what they haven't seen."""
    draft, revision = _get_import(pk), posted_number(request, "revision")
    with flash_input_errors(request):
        corrected = _corrected(request, draft) if draft.is_open and revision == draft.revision else None
        if corrected is None and "start" in request.POST:
            model = (
                (request.POST.get("model") or default_model_name(_source_pk(draft))) if "train" in request.POST else ""
            )
            uploads.start_import(request.user, draft, revision, model, "corrections" in request.POST)
        else:
            uploads.revise(request.user, draft, revision, draft.mapping if corrected is None else corrected)
            if "start" in request.POST:
                messages.info(request, "You changed how the file reads, so it is checked again before you import it.")
    return redirect("import", pk)


@action(Permission.MANAGE_SYSTEM)
def submit_toml(request: Request, pk: int) -> HttpResponse:
    draft, text = _get_import(pk), request.POST.get("toml", "").replace("\r\n", "\n")
    if draft.kind != Import.Kind.TRANSACTIONS:
        raise BadRequest("Only a file of transactions has a mapping of its own.")
    if "new_source" in request.POST:
        with flash_input_errors(request):
            revision = posted_number(request, "revision")
            uploads.revise_as_new_source(request.user, draft, revision, request.POST["new_source"])
        return redirect("import", pk)
    try:
        if text.strip():
            parse_mapping(text)
        uploads.revise(request.user, draft, posted_number(request, "revision"), text)
    except InputError as error:
        messages.error(request, str(error))
        return _render_import(request, draft, typed=text)
    return redirect("import", pk)


@action(Permission.MANAGE_SYSTEM)
def discard(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        uploads.discard(request.user, draft := _get_import(pk))
        messages.success(request, f"The upload of {draft.name} is deleted.")
    return redirect("data")


@page(Permission.READ_SYSTEM)
def import_mapping_file(request: Request, pk: int) -> HttpResponse:
    return _mapping_file(get_object_or_404(Import, pk=pk, kind=Import.Kind.TRANSACTIONS).mapping)


@page(Permission.READ_SYSTEM)
def rejected_rows_file(request: Request, pk: int) -> Any:
    if not (name := _get_import(pk).problems_file) or not default_storage.exists(name):
        raise Http404
    return FileResponse(default_storage.open(name), as_attachment=True, filename=PurePosixPath(name).name)


def _get_import(pk: int) -> Import:
    return get_object_or_404(Import.objects.select_related("actor", "job", "training"), pk=pk)


def _mapping_file(text: str) -> HttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="mapping.toml"'}
    return HttpResponse(text, "application/toml; charset=utf-8", headers=headers)


def _source_rows() -> list[tuple[Source, list[str], datetime | None, TrainedModel | None]]:
    """Each source with its types of entity, the time of its newest row, and its live model."""
    return [
        (source, sorted({each.type for each in mapping.entities.values()}), newest_time_of(source), live_model(source))
        for source, mapping in mappings_by_source().items()
    ]


def _source_pk(record: Import) -> int:
    """NEW_SOURCE for a draft that will create its source."""
    return NEW_SOURCE if record.named_source and not find_source(record.named_source) else record.source_id


def _model_state(source: SourceRef) -> dict[str, Any]:
    live = live_model(source)
    return {"live": live, "outdated": bool(live and has_earlier_mapping(live))}


def _corrected(request: Request, draft: Import) -> str | None:
    if draft.kind == Import.Kind.TRANSACTIONS:
        return MappingForm(draft).corrected(request.POST)
    before = json.loads(draft.mapping or "{}")
    if draft.kind == Import.Kind.PROFILES:
        chosen = {name: text for name in ProfileLayout.model_fields if (text := request.POST.get(name))}
        return None if chosen == before else json.dumps(chosen)
    keys = before | {name: request.POST[name] for name in LabelLayout.model_fields if name in request.POST}
    if (says := request.POST.get("says")) is not None:
        way, _, what = says.partition(":")
        keys |= {"every": what * (way == "every"), "outcome": what * (way == "outcome")}
        keys["value"] = keys.get("value") if way in ("label", "outcome") else ""
    if "only" in request.POST:
        keys["only_values"] = request.POST.getlist("only_values") if request.POST["only"] else []
    keys = {name: value for name, value in keys.items() if value}
    return None if keys == before else json.dumps(keys)


def _render_import(request: Request, record: Import, typed: str | None = None) -> HttpResponse:
    own, sources = _source_pk(record), list(Source.objects.all())
    source = next((each for each in sources if each.pk == own), None)
    context: dict[str, Any] = {"record": record, **record.findings, **_model_state(own)}
    context |= {"source": source, "sources": sources, "noun": source.noun if source else "transaction"}
    if not record.is_open or record.is_working:
        live = context["live"]
        context |= {"can_take_back": can_take_back(record), "take_back": last_take_back(record)}
        context["learnt_from_it"] = (
            live and record.spans.filter(first_seq__lte=live.cutoff).exists() and live.created_at < record.changed_at
        )
        return render(request, "frontend/data/import.html", context)
    context["problem"] = without_advice(record.findings.get("problem", ""))
    if record.kind == Import.Kind.PROFILES:
        context |= {
            "problem": re.sub(r" \(--[a-z-]+\)", "", context["problem"]),  # the page has a choice for each option
            "layout": json.loads(record.mapping or "{}"),
            "types": entity_types(),
            "encodings": ENCODINGS,
            "date_orders": DATE_ORDERS,
        }
        return render(request, "frontend/data/profiles.html", context)
    if record.kind == Import.Kind.LABELS:
        mapping, layout = current_mapping(source), json.loads(record.mapping or "{}")
        values = {column["name"]: column.get("values", []) for column in record.findings.get("columns", [])}
        context |= {
            "layout": layout,
            "choosable": {name: each for name, each in values.items() if len(each) > 1 or name == layout.get("only")},
            "types": sorted({link.type for link in request.schema.written_links}),
            "outcomes": sorted(mapping.outcomes) if mapping else [],
            "encodings": ENCODINGS | {"": "As the transactions"},
            "date_orders": DATE_ORDERS,
        }
        return render(request, "frontend/data/labels.html", context)
    form = MappingForm(record)
    context |= {"form": form, "uses": USES, "details": DETAILS, "typed": typed}
    if reading := record.findings.get("reading"):
        mapping = parse_mapping(record.mapping)
        zone, is_first = ZoneInfo(mapping.timezone), newest_time_of(own) is None
        counts = record.findings.get("preview", {}).get("counts", {})
        context |= _first_rows(reading["samples"], zone, mapping.moves_money) | {
            "noun": "transaction" if mapping.moves_money else "event",
            "sharing": _sharing(mapping, request.schema) if sources and source is None else None,
            "counts": counts,
            "to_import": _to_import(reading, counts),
            "zone": zone,
            "is_first": is_first,
            "as_before": not is_first and record.revision == 1 and not any(row.is_missing for row in form.rows),
            "fewest_frauds": FEWEST_OF_EACH,
        }
    return render(request, "frontend/data/transactions.html", context)


def _sharing(mapping: Mapping, schema: Schema) -> dict[str, list[str]]:
    """A new source's types of entity that stored sources have too, and the stored types that it lacks."""
    own, stored = {each.type for each in mapping.entities.values()}, {link.type for link in schema.written_links}
    return {"shared": sorted(own & stored), "others": sorted(stored - own)}


def _to_import(reading: dict[str, Any], counts: dict[str, int]) -> str:
    """What the import button promises. Rows that are all known may still bring labels, which no preview counts."""
    if rows := counts.get("stored", 0) + counts.get("amended", 0):
        return count(rows, "row")
    has_labels = reading["labels"]["fraud"] or reading["labels"]["legitimate"] or reading.get("sequels")
    possible = {
        "accepted corrections": counts.get("correctable"),
        "new labels": has_labels,
        "new outcomes": any(each["bad"] or each["other"] for each in reading["outcomes"].values()),
    }
    kinds = [kind for kind, is_possible in possible.items() if is_possible]
    return f"any {' and '.join(kinds)}" if kinds else "nothing"


def _first_rows(samples: list[dict[str, Any]], zone: ZoneInfo, moves_money: bool) -> dict[str, Any]:
    first = ["line", "id", "time", "amount", "currency", "result"]
    names = [name for name in first if any(row.get(name) is not None for row in samples)]
    names = [name for name in names if moves_money or name != "amount"]
    others = {name for row in samples for name in row if name not in first and not name.startswith("detail:")}
    names += sorted(others)[:SAMPLE_COLUMNS]
    shown = [row | {"time": f"{to_datetime(row['time']).astimezone(zone):%d %b %Y, %H:%M:%S %Z}"} for row in samples]
    return {
        "sample_names": [name.capitalize() if name in first else name.split(":", 1)[-1] for name in names],
        "sample_rows": [[row[name] for name in names] for row in shown],
    }
