from django.urls import include, path

from ringtrace.health import healthz, server_error

handler500 = server_error

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("accounts/", include("accounts.urls")),
    path("api/", include("ringtrace.api")),
    path("", include("frontend.urls")),
]
