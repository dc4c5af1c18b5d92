"""API views that list, start, read and edit reports."""

from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSetMixin

from graphml.errors import InputError
from investigations.api.reports.base import WRITE, ReportView
from investigations.api.reports.institutions import find_institution
from investigations.api.serializers import reports as serializers
from investigations.models import Case
from investigations.reports import actions, workflow
from investigations.reports.access import READERS, listed_reports
from investigations.reports.contents import Contents
from investigations.reports.diff import compared_with, other_changes, text_diff
from investigations.reports.draft_job import request_draft


class ReportViewSet(ViewSetMixin, ReportView):
    needs = {"GET": READERS, "POST": WRITE, "PATCH": WRITE, "DELETE": WRITE}

    @extend_schema(
        "reports_list", [serializers.ReportFilterSerializer], responses=serializers.ReportSummarySerializer(many=True)
    )
    def list_reports(self, request: Request) -> Response:
        """The reports that you may see, newest first."""
        filters = self.query(serializers.ReportFilterSerializer)
        if "entity" in filters:
            filters["subjects__entity"] = filters.pop("entity")
        if "institution" in filters:
            filters["filer"] = filters.pop("institution")
        found = listed_reports(self.actor).filter(**filters).order_by("-created_at")
        return self.paged(found, serializers.ReportSummarySerializer)

    @extend_schema(
        "reports_start", request=serializers.NewReportSerializer, responses={201: serializers.ReportSerializer}
    )
    def start(self, request: Request) -> Response:
        """Start a report on a case, with the composed draft. `POST reports/{id}/drafts` asks the model for one."""
        body = self.body(serializers.NewReportSerializer)
        case = get_object_or_404(Case, pk=body["case"])
        if "continues" in body and "not_filed_because" in body:
            raise InputError("Give `continues` or `not_filed_because`, not both.")
        if "continues" in body and "institution" in body:
            raise InputError("A continuing report keeps its prior's institution. Leave `institution` out.")
        filer = find_institution(body["institution"]) if "institution" in body else None
        if "continues" in body:
            return self.answer(workflow.continue_report(self.actor, self.report(body["continues"]), case), 201)
        if "not_filed_because" in body:
            reason = body["not_filed_because"]
            return self.answer(workflow.decide_not_to_file(self.actor, case, reason, institution=filer), 201)
        return self.answer(workflow.start_report(self.actor, case, filer), 201)

    @extend_schema("reports_read", responses=serializers.ReportSerializer)
    def retrieve(self, request: Request, pk: UUID) -> Response:
        """The report with its check, its filing problems and its subjects' other reports."""
        return self.answer(self.report(pk))

    @extend_schema("reports_edit", request=serializers.ReportChangeSerializer, responses=serializers.ReportSerializer)
    def edit(self, request: Request, pk: UUID) -> Response:
        """Change the narrative, the form, or both. What FinCEN refuses is saved, and listed as a problem."""
        report, body = self.report(pk), self.body(serializers.ReportChangeSerializer)
        with transaction.atomic():
            if "narrative" in body:
                actions.edit_narrative(self.actor, report, body["narrative"], body["revision"])
            report = actions.edit_form(self.actor, report, body["revision"], body.get("activity"), body.get("subjects"))
        return self.answer(report)

    @extend_schema("reports_evidence", responses=dict)
    def evidence(self, request: Request, pk: UUID) -> Response:
        """The evidence sheet. A checked sentence's `rows` are the `seq`s of its transactions."""
        return Response(Contents(self.viewed(pk)).sheet.model_dump(mode="json"))

    @extend_schema("reports_versions_list", responses=serializers.ReportVersionSerializer(many=True))
    def versions(self, request: Request, pk: UUID) -> Response:
        """Newest first."""
        versions = self.viewed(pk).versions.select_related("actor").order_by("-number")
        return self.paged(versions, serializers.ReportVersionSerializer)

    @extend_schema(
        "reports_versions_read", [serializers.ReportAgainstSerializer], responses=serializers.ReportDiffSerializer
    )
    def version_diff(self, request: Request, pk: UUID, number: int) -> Response:
        """A version, and how it differs from another."""
        new = get_object_or_404(self.viewed(pk).versions, number=number)
        old = compared_with(new, self.query(serializers.ReportAgainstSerializer).get("against"))
        diff = {
            "version": new,
            "against": old and old.number,
            "narrative": text_diff(old.narrative if old else "", new.narrative),
            "others": other_changes(old, new),
        }
        return Response(serializers.ReportDiffSerializer(diff).data)

    @extend_schema("reports_drafts_list", responses=serializers.ReportDraftSerializer(many=True))
    def drafts(self, request: Request, pk: UUID) -> Response:
        """Each request for the language model's draft, newest first, with what was sent and received."""
        drafts = self.viewed(pk).drafts.select_related("job").prefetch_related("exchanges").order_by("-pk")
        return self.paged(drafts, serializers.ReportDraftSerializer)

    @extend_schema("reports_drafts_request", request=None, responses={202: serializers.ReportDraftSerializer})
    def request_draft(self, request: Request, pk: UUID) -> Response:
        """Ask the language model for a narrative, or try again."""
        return Response(serializers.ReportDraftSerializer(request_draft(self.actor, self.viewed(pk))).data, status=202)

    @extend_schema("reports_facts_remove", responses={200: serializers.ReportSerializer})
    def remove_fact(self, request: Request, pk: UUID, fact: int) -> Response:
        """Take an outside fact off the evidence."""
        return self.answer(actions.remove_fact(self.actor, self.report(pk), fact))

    @extend_schema("reports_subjects_remove", responses={200: serializers.ReportSerializer})
    def remove_subject(self, request: Request, pk: UUID, key: str) -> Response:
        """Remove a subject. With none left, the report is filed with an unknown one."""
        return self.answer(actions.remove_subject(self.actor, self.report(pk), key))
