"""The reports' API routes."""

from django.urls import path

from investigations.api.reports import editor, exports, workflow
from investigations.api.reports.institutions import InstitutionViewSet

urlpatterns = [
    path("reports", editor.ReportViewSet.as_view({"get": "list_reports", "post": "start"})),
    path("reports/institution", InstitutionViewSet.as_view({"get": "read_default", "patch": "edit_default"})),
    path("reports/institutions", InstitutionViewSet.as_view({"get": "list_institutions", "post": "add"})),
    path("reports/institutions/<int:pk>", InstitutionViewSet.as_view({"get": "retrieve", "patch": "edit"})),
    path("reports/fincen.xml", exports.BatchViewSet.as_view({"post": "export"})),
    path("reports/batches", exports.BatchViewSet.as_view({"get": "list_batches"})),
    path("reports/batches/<uuid:pk>/acknowledge", exports.AcknowledgementViewSet.as_view({"post": "of_batch"})),
    path("reports/<uuid:pk>", editor.ReportViewSet.as_view({"get": "retrieve", "patch": "edit"})),
    path("reports/<uuid:pk>/evidence", editor.ReportViewSet.as_view({"get": "evidence"})),
    path("reports/<uuid:pk>/versions", editor.ReportViewSet.as_view({"get": "versions"})),
    path("reports/<uuid:pk>/versions/<int:number>", editor.ReportViewSet.as_view({"get": "version_diff"})),
    path("reports/<uuid:pk>/drafts", editor.ReportViewSet.as_view({"get": "drafts", "post": "request_draft"})),
    path("reports/<uuid:pk>/facts/<int:fact>", editor.ReportViewSet.as_view({"delete": "remove_fact"})),
    path("reports/<uuid:pk>/subjects/<slug:key>", editor.ReportViewSet.as_view({"delete": "remove_subject"})),
    path("reports/<uuid:pk>/acknowledge", exports.AcknowledgementViewSet.as_view({"post": "of_report"})),
    *workflow.urlpatterns,
    *exports.urlpatterns,
]
