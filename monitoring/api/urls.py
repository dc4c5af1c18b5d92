"""The URLs of monitoring's API."""

from django.urls import path

from monitoring.api import measures, notices

urlpatterns = [
    path("monitoring", measures.MonitoringViewSet.as_view({"get": "measures"})),
    path("monitoring/options", measures.MonitoringViewSet.as_view({"get": "read_options", "put": "set_options"})),
    path("metrics", measures.MetricsView.as_view()),
    path("notices", notices.NoticeViewSet.as_view({"get": "list_notices"})),
    path("notices/read", notices.NoticeViewSet.as_view({"post": "mark_read"})),
]
