"""The reports' API routes."""

from django.urls import path

from investigations.api.reports import editor, exports, workflow

urlpatterns = [
    path("reports", editor.ReportListView.as_view()),
    path("reports/institution", editor.InstitutionView.as_view()),
    path("reports/fincen.xml", exports.BatchXmlView.as_view()),
    path("reports/batches", exports.BatchListView.as_view()),
    path("reports/batches/<uuid:pk>/acknowledge", exports.BatchAcknowledgementView.as_view()),
    path("reports/<uuid:pk>", editor.ReportDetailView.as_view()),
    path("reports/<uuid:pk>/evidence", editor.EvidenceView.as_view()),
    path("reports/<uuid:pk>/versions", editor.VersionListView.as_view()),
    path("reports/<uuid:pk>/versions/<int:number>", editor.VersionDetailView.as_view()),
    path("reports/<uuid:pk>/drafts", editor.DraftListView.as_view()),
    path("reports/<uuid:pk>/facts/<int:fact>", editor.FactDetailView.as_view()),
    path("reports/<uuid:pk>/subjects/<slug:key>", editor.SubjectDetailView.as_view()),
    path("reports/<uuid:pk>/acknowledge", exports.AcknowledgementView.as_view()),
    *workflow.urlpatterns,
    *exports.urlpatterns,
]
