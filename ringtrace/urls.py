from allauth.account import views as account
from django.urls import include, path

from ringtrace.health import healthz

# Not allauth's whole URL set, which opens sign-up and password resets to anyone.
urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("accounts/login/", account.login, name="account_login"),
    path("accounts/logout/", account.logout, name="account_logout"),
    path("api/", include("ringtrace.api")),
    path("", include("frontend.urls")),
]
