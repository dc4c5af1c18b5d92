"""The settings that say how the server is reached and how people log in."""

import os
from contextlib import suppress
from typing import Any
from urllib.parse import SplitResult, urlsplit

from graphml.errors import InputError


def _address(variable: str, example: str) -> SplitResult:
    url = os.environ.get(variable, "").strip()
    with suppress(ValueError):
        parts = urlsplit(url)
        if not url or (parts.scheme in ("http", "https") and parts.hostname):
            return parts
    raise InputError(f"{variable} must look like {example}.")


def _proxy_count(default: int) -> int:
    text = os.environ.get("RINGTRACE_PROXIES", "").strip() or str(default)
    if not text.isdecimal():
        raise InputError("RINGTRACE_PROXIES must be the number of proxies in front of Ringtrace, such as 1.")
    return int(text)


def _sign_on_providers() -> list[dict[str, Any]]:
    issuer = _address("RINGTRACE_OIDC_ISSUER", "https://login.example.com/realms/staff")
    if not issuer.hostname:
        return []
    if issuer.scheme != "https" and issuer.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise InputError("RINGTRACE_OIDC_ISSUER must start with https://, since only TLS vouches for its answers.")
    if not (client_id := os.environ.get("RINGTRACE_OIDC_CLIENT_ID", "").strip()):
        raise InputError("RINGTRACE_OIDC_ISSUER is set, so RINGTRACE_OIDC_CLIENT_ID must be too.")
    return [
        {
            "provider_id": SIGN_ON_ID,
            "name": SIGN_ON_NAME,
            "client_id": client_id,
            "secret": os.environ.get("RINGTRACE_OIDC_CLIENT_SECRET", "").strip(),
            "settings": {
                "server_url": issuer.geturl().rstrip("/"),
                "oauth_pkce_enabled": True,
                "trust_email": os.environ.get("RINGTRACE_OIDC_TRUST_EMAIL") == "1",
            },
        }
    ]


# The address

_public = _address("RINGTRACE_URL", "https://fraud.example.com")
if _public.path.strip("/") or _public.username is not None:
    raise InputError("RINGTRACE_URL must have no path or user name: Ringtrace needs a host name of its own.")
PUBLIC_URL = f"{_public.scheme}://{_public.netloc}" if _public.hostname else ""
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += os.environ.get("RINGTRACE_ALLOWED_HOSTS", "").replace(",", " ").split()
if _public.hostname:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

# Ringtrace speaks plain HTTP, so an https address means that a proxy stands in front of it.
_behind_https = _public.scheme == "https"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _behind_https
ALLAUTH_TRUSTED_PROXY_COUNT = _proxy_count(default=int(_behind_https))
if _behind_https:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = _public.netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Passwords

SESSION_COOKIE_AGE = 12 * 3600
AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "accounts.login.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGIN_METHODS = {"username"}
ACCOUNT_LOGOUT_REDIRECT_URL = LOGIN_URL
ACCOUNT_REAUTHENTICATION_METHODS = ["password"]
ACCOUNT_SESSION_REMEMBER = True

# What masks card numbers in the audit log. It is named here because `accounts` lies below `scoring`.
CARD_MASK = "scoring.typed_text.without_cards_within"
MESSAGE_STORAGE = "frontend.message_storage.MaskedStorage"

# The second factor

MFA_ADAPTER = "accounts.second_factor.SecondFactorAdapter"
MFA_FORMS = {"activate_totp": "accounts.second_factor.AddAppForm"}
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Ringtrace"
MFA_TOTP_TOLERANCE = 1  # a code still counts for 30 seconds after it leaves the screen
MFA_RECOVERY_CODES_SHOW_ONCE = True
MFA_ALLOW_UNVERIFIED_EMAIL = True  # admins enter addresses, and nobody signs up

# Single sign-on

SIGN_ON_ID = "sso"
SIGN_ON_NAME = os.environ.get("RINGTRACE_OIDC_NAME", "").strip() or "single sign-on"
SOCIALACCOUNT_ADAPTER = "accounts.single_sign_on.SignOnAdapter"
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": _sign_on_providers()}}
