"""Django's settings: embedded by default, shared with DATABASE_URL and REDIS_URL. Importing them writes nothing."""

import json
import os
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import dj_database_url
from django.utils.functional import lazy

from graphml.errors import InputError
from monitoring.smtp import mail_server
from ringtrace.access_settings import *  # noqa: F403
from ringtrace.home import find_home, read_key
from ringtrace.redis_url import with_verified_tls

HOME = find_home()
SECRET_KEY = lazy(read_key, str)(HOME / "secret.key", "RINGTRACE_SECRET_KEY")
CARD_KEY = lazy(read_key, str)(HOME / "card.key", "RINGTRACE_CARD_KEY")
DEBUG = False

INSTALLED_APPS = [
    "ringtrace",
    "frontend",
    "monitoring",
    "investigations",
    "scoring",
    "jobs",
    "accounts",
    "rest_framework",
    "drf_spectacular",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]

# Storage


def _shared_database() -> Any:
    if not (url := os.environ.get("DATABASE_URL")):
        return None
    with suppress(ValueError):
        if (database := dj_database_url.parse(url))["ENGINE"] == "django.db.backends.postgresql":
            # A server whose machine is gone is noticed within a minute, and not after the system's two hours.
            patience = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
            return {**database, "OPTIONS": patience | database.get("OPTIONS", {})}
    raise InputError("DATABASE_URL must look like postgres://USER:PASSWORD@HOST:5432/NAME. Unset it to use SQLite.")


_EMBEDDED_DATABASE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "ringtrace.sqlite3",
    "OPTIONS": {
        # A deferred transaction that turns to writing fails at once when another writer is busy.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA wal_autocheckpoint=16000;"
            "PRAGMA cache_size=-65536; PRAGMA temp_store=MEMORY"
        ),
    },
}
DATABASES: dict[str, Any] = {"default": _shared_database() or _EMBEDDED_DATABASE}
DATABASES["default"].update(CONN_MAX_AGE=600, CONN_HEALTH_CHECKS=True)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Login throttling counts here, so that it holds across processes and restarts.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}


def _file_storage() -> Any:
    with suppress(ValueError):
        storage = json.loads(os.environ.get("RINGTRACE_STORAGE") or "{}")
        if isinstance(storage, dict) and storage.keys() <= {"BACKEND", "OPTIONS"}:
            return {"BACKEND": "django.core.files.storage.FileSystemStorage"} | storage
    raise InputError('RINGTRACE_STORAGE must look like {"BACKEND": "package.Storage", "OPTIONS": {...}}.')


STORAGES = {
    "default": _file_storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = HOME / "files"
UPLOAD_MAX_BYTES = 4 * 2**30
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "ringtrace.upload_handler.UnnamedFileHandler",
]
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

# Jobs

BROKER_FILE = HOME / "broker.sqlite3"
REDIS_URL = with_verified_tls(os.environ.get("REDIS_URL", ""))
BROKER_URL = REDIS_URL or f"sqla+sqlite:///{quote(str(BROKER_FILE))}"

# Models are judged at this many reviews a day. It is named here because `scoring` lies below `investigations`.
TEAM_BUDGET = "investigations.queues.budgets.team_budget"
# Likewise, which labels came from a verdict on a ring.
RING_VERDICTS = "investigations.rings.verdicts.ring_verdicts"

# The language model that drafts reports. Without one, nothing is sent anywhere.
LLM_MODEL = os.environ.get("RINGTRACE_LLM_MODEL", "").strip()


def _number(variable: str, default: float) -> float:
    with suppress(ValueError):
        if 0 < (number := float(os.environ.get(variable) or default)) < 1e6:
            return number
    raise InputError(f"{variable} must be a number above zero.")


LLM_TIMEOUT = _number("RINGTRACE_LLM_TIMEOUT", 120)  # seconds

# Web

WEB_PROCESSES = max(1, int(_number("RINGTRACE_WEB_PROCESSES", 1)))
ROOT_URLCONF = "ringtrace.urls"
MIDDLEWARE = [
    "monitoring.request_metrics.count_requests",
    "ringtrace.middleware.behind_proxy",
    "django.middleware.security.SecurityMiddleware",
    "ringtrace.middleware.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "ringtrace.middleware.AnonymousBodyLimit",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "accounts.expired_login.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "accounts.second_factor_policy.SecondFactorMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "frontend.templatetags.access",
                "frontend.templatetags.formatting",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

TIME_ZONE = "UTC"
USE_I18N = False

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["accounts.api.authentication.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["accounts.api.authentication.HasNeededPermission"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "accounts.api.pagination.Pagination",
    "DEFAULT_SCHEMA_CLASS": "accounts.api.schema.ApiSchema",
    "EXCEPTION_HANDLER": "ringtrace.api.explain_failure",
    "COMPACT_JSON": True,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Ringtrace",
    "VERSION": "1",
    "DESCRIPTION": "Send `Authorization: Bearer KEY`. `ringtrace apikey NAME --role ROLE` makes a key.",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # choices stay beside their fields, so that two named "kind" can't collide
}

# Notices by e-mail. Without a server, none is sent.

DEFAULT_FROM_EMAIL = os.environ.get("RINGTRACE_EMAIL_FROM", "")
EMAIL_HOST, EMAIL_PORT, EMAIL_HOST_USER, EMAIL_HOST_PASSWORD, EMAIL_USE_TLS, EMAIL_USE_SSL = mail_server(
    os.environ.get("RINGTRACE_SMTP_URL", ""), DEFAULT_FROM_EMAIL
)
EMAIL_TIMEOUT = 10

LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"ringtrace": {"()": "monitoring.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "ringtrace"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "WARNING"}, "django.request": {"level": "ERROR"}},
}
