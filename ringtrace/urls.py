from django.urls import include, path

from ringtrace.health import healthz, ready, server_error

handler500 = server_error

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("healthz/ready", ready, name="ready"),
    path("accounts/", include("accounts.urls")),
    path("api/", include("ringtrace.api")),
    path("", include("frontend.urls")),
]
