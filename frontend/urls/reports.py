from django.urls import path

from frontend.views import reports

urlpatterns = [
    # A report has no number of its own: gaps in the numbers would tell of other people's reports.
    path("cases/<int:pk>/report/", reports.report, name="report"),
    path("cases/<int:pk>/report/draft/", reports.draft, name="draft_report"),
    path("cases/<int:pk>/report/write/", reports.write, name="write_report"),
    path("cases/<int:pk>/report/review/", reports.review, name="review_report"),
    path("reports/", reports.reports, name="reports"),
]
