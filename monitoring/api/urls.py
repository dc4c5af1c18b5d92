"""The URLs of monitoring's API."""

from django.urls import path

from monitoring.api import measures, notices

urlpatterns = [
    path("monitoring", measures.MeasuresView.as_view()),
    path("monitoring/options", measures.MonitoringOptionsView.as_view()),
    path("metrics", measures.MetricsView.as_view()),
    path("notices", notices.NoticeListView.as_view()),
    path("notices/read", notices.MarkNoticesReadView.as_view()),
]
