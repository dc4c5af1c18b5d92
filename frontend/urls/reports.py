from django.urls import path

from frontend.views import reports

urlpatterns = [
    path("reports/", reports.reports, name="reports"),
    path("reports/<uuid:pk>/", reports.reports, name="report"),
    path("settings/institution/", reports.reports, name="institution"),
]
