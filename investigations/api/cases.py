"""API routes for cases, their notes and their attachments."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiView, ApiViewSet
from accounts.roles import Permission
from investigations.api.serializers import cases as serializers
from investigations.api.serializers.decisions import TimelineEventSerializer
from investigations.cases import actions as cases
from investigations.cases.queries import cases_with_counts, download_attachment, find_case
from investigations.models import Alert, Attachment, Case
from investigations.timeline import case_entries, timeline_events

READ, WORK = Permission.READ_CASEWORK, Permission.WORK_CASES


def _case_response(case: Case, status: int = 200) -> Response:
    return Response(serializers.CaseDetailSerializer(cases_with_counts().get(pk=case.pk)).data, status=status)


class CaseViewSet(ApiViewSet):
    needs = {"GET": READ, "POST": WORK, "PATCH": WORK, "DELETE": WORK}

    @extend_schema("cases_list", [serializers.CaseFilterSerializer], responses=serializers.CaseSerializer(many=True))
    def list_cases(self, request: Request) -> Response:
        """Newest first."""
        filters = self.query(serializers.CaseFilterSerializer)
        return self.paged(cases_with_counts().filter(**filters), serializers.CaseSerializer)

    @extend_schema(
        "case_open", request=serializers.NewCaseSerializer, responses={201: serializers.CaseDetailSerializer}
    )
    def create(self, request: Request) -> Response:
        """Open a case from an alert. `POST alerts` opens one from an entity or a transaction."""
        body = self.body(serializers.NewCaseSerializer)
        alert = get_object_or_404(Alert, pk=body["alert"])
        return _case_response(cases.open_case(self.actor, alert, body["title"]), 201)

    @extend_schema("case_get", responses=serializers.CaseDetailSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        return _case_response(find_case(pk))

    @extend_schema("case_edit", request=serializers.CaseEditSerializer, responses=serializers.CaseDetailSerializer)
    def edit(self, request: Request, pk: int) -> Response:
        """`revision` is required, and the edit is refused with 409 if the case has changed since."""
        return _case_response(cases.edit_case(self.actor, find_case(pk), **self.body(serializers.CaseEditSerializer)))

    @extend_schema("case_alert_remove", responses={200: serializers.CaseDetailSerializer})
    def remove_alert(self, request: Request, pk: int, alert: int) -> Response:
        return _case_response(cases.remove_from_case(self.actor, find_case(pk), get_object_or_404(Alert, pk=alert)))

    @extend_schema("case_timeline_list", responses=TimelineEventSerializer(many=True))
    def timeline(self, request: Request, pk: int) -> Response:
        """What happened to the case and its alerts, newest first."""
        entries = self.paginate_queryset(case_entries(find_case(pk))) or []
        return self.get_paginated_response(TimelineEventSerializer(timeline_events(entries), many=True).data)

    @extend_schema("case_notes_list", responses=serializers.NoteSerializer(many=True))
    def notes(self, request: Request, pk: int) -> Response:
        return self.paged(find_case(pk).notes.select_related("author").order_by("pk"), serializers.NoteSerializer)

    @extend_schema("case_note_add", request=serializers.NoteSerializer, responses={201: serializers.NoteSerializer})
    def add_note(self, request: Request, pk: int) -> Response:
        note = cases.add_note(self.actor, find_case(pk), self.body(serializers.NoteSerializer)["text"])
        return Response(serializers.NoteSerializer(note).data, status=201)


def _action_route(name: str, serializer: Any, description: str, act: Any) -> Any:
    """A POST that changes a case and answers with it."""

    class ChangeView(ApiView):
        needs = WORK

        @extend_schema(
            f"case_{name}", request=serializer, responses=serializers.CaseDetailSerializer, description=description
        )
        def post(self, request: Request, pk: int) -> Response:
            return _case_response(act(self.actor, find_case(pk), **self.body(serializer)))

    return path(f"cases/<int:pk>/{name}", ChangeView.as_view())


class AttachmentListView(ApiView):
    needs = {"GET": READ, "POST": WORK}
    parser_classes = [MultiPartParser]
    most_bytes = cases.LARGEST_ATTACHMENT + 2**16

    @extend_schema("case_attachments_list", responses=serializers.AttachmentSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        files = find_case(pk).attachments.defer("content").select_related("author").order_by("pk")
        return self.paged(files, serializers.AttachmentSerializer)

    @extend_schema(
        "case_attach", request=serializers.UploadSerializer, responses={201: serializers.AttachmentSerializer}
    )
    def post(self, request: Request, pk: int) -> Response:
        """Attach a file of up to 10 MB."""
        stored = cases.add_attachment(self.actor, find_case(pk), **self.body(serializers.UploadSerializer))
        return Response(serializers.AttachmentSerializer(stored).data, status=201)


class AttachmentDownloadView(ApiView):
    needs = READ

    @extend_schema("attachment_download", responses={(200, "application/octet-stream"): bytes})
    def get(self, request: Request, pk: int) -> HttpResponse:
        return download_attachment(self.actor, get_object_or_404(Attachment, pk=pk))


urlpatterns = [
    path("cases", CaseViewSet.as_view({"get": "list_cases", "post": "create"})),
    path("cases/<int:pk>", CaseViewSet.as_view({"get": "retrieve", "patch": "edit"})),
    _action_route("alerts", serializers.AddedAlertSerializer, "Add an alert to the case.", cases.add_to_case),
    _action_route(
        "close", serializers.ClosingSerializer, "Close a case whose alerts are all decided.", cases.close_case
    ),
    _action_route("reopen", serializers.ReopeningSerializer, "Reopen a closed case.", cases.reopen_case),
    _action_route(
        "merge", serializers.MergeSerializer, "Move all it holds to another case, which is returned.", cases.merge_case
    ),
    path("cases/<int:pk>/alerts/<int:alert>", CaseViewSet.as_view({"delete": "remove_alert"})),
    path("cases/<int:pk>/timeline", CaseViewSet.as_view({"get": "timeline"})),
    path("cases/<int:pk>/notes", CaseViewSet.as_view({"get": "notes", "post": "add_note"})),
    path("cases/<int:pk>/attachments", AttachmentListView.as_view()),
    path("attachments/<int:pk>", AttachmentDownloadView.as_view()),
]
