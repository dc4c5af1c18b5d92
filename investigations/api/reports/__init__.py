from django.urls import path

from investigations.api.reports import files, steps, writing

urlpatterns = [
    path("reports", writing.Reports.as_view()),
    path("reports/institution", writing.Institution.as_view()),
    path("reports/fincen.xml", files.BatchXml.as_view()),
    path("reports/batches", files.Batches.as_view()),
    path("reports/batches/<uuid:pk>/acknowledge", files.BatchAcknowledgement.as_view()),
    path("reports/<uuid:pk>", writing.OneReport.as_view()),
    path("reports/<uuid:pk>/evidence", writing.EvidenceSheet.as_view()),
    path("reports/<uuid:pk>/versions", writing.Versions.as_view()),
    path("reports/<uuid:pk>/versions/<int:number>", writing.OneVersion.as_view()),
    path("reports/<uuid:pk>/drafts", writing.Drafts.as_view()),
    path("reports/<uuid:pk>/facts/<int:fact>", writing.OneFact.as_view()),
    path("reports/<uuid:pk>/subjects/<slug:key>", writing.OneSubject.as_view()),
    path("reports/<uuid:pk>/acknowledge", files.Acknowledgement.as_view()),
    *steps.urlpatterns,
    *files.urlpatterns,
]
