from django.urls import include, path

from ringtrace.health import healthz

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("accounts/", include("accounts.urls")),
    path("api/", include("ringtrace.api")),
    path("", include("frontend.urls")),
]
