from django.urls import path

from monitoring.api import measures, notices

urlpatterns = [
    path("monitoring", measures.Measures.as_view()),
    path("monitoring/options", measures.MonitoringOptions.as_view()),
    path("metrics", measures.Metrics.as_view()),
    path("notices", notices.Notices.as_view()),
    path("notices/read", notices.ReadNotices.as_view()),
]
