from django.urls import path

from investigations.api.reports import editor, exports, workflow

urlpatterns = [
    path("reports", editor.Reports.as_view()),
    path("reports/institution", editor.Institution.as_view()),
    path("reports/fincen.xml", exports.BatchXml.as_view()),
    path("reports/batches", exports.Batches.as_view()),
    path("reports/batches/<uuid:pk>/acknowledge", exports.BatchAcknowledgement.as_view()),
    path("reports/<uuid:pk>", editor.OneReport.as_view()),
    path("reports/<uuid:pk>/evidence", editor.EvidenceSheet.as_view()),
    path("reports/<uuid:pk>/versions", editor.Versions.as_view()),
    path("reports/<uuid:pk>/versions/<int:number>", editor.OneVersion.as_view()),
    path("reports/<uuid:pk>/drafts", editor.Drafts.as_view()),
    path("reports/<uuid:pk>/facts/<int:fact>", editor.OneFact.as_view()),
    path("reports/<uuid:pk>/subjects/<slug:key>", editor.OneSubject.as_view()),
    path("reports/<uuid:pk>/acknowledge", exports.Acknowledgement.as_view()),
    *workflow.urlpatterns,
    *exports.urlpatterns,
]
