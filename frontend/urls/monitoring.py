from django.urls import path

from frontend.views import monitoring, notices

urlpatterns = [
    path("monitoring/", monitoring.monitoring, name="monitoring"),
    path("monitoring/options/", monitoring.options, name="monitoring_options"),
    path("monitoring/options/save/", monitoring.save_options, name="save_monitoring_options"),
    path("monitoring/mail/test/", monitoring.test_mail, name="test_mail"),
    path("notices/", notices.notices, name="notices"),
    path("notices/read/", notices.read_all, name="read_notices"),
    path("notices/<uuid:pk>/read/", notices.read, name="read_notice"),
]
