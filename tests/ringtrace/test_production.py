"""With an https address, as behind a proxy."""

import runpy

import pytest
from django.http.request import validate_host
from django.test import Client

from accounts.actions import create_user
from accounts.models import AuditEntry
from graphml.errors import InputError
from ringtrace import access_settings
from tests.installation import Installation

URL = "https://fraud.example.com"


@pytest.mark.slow
def test_djangos_deployment_checks_find_nothing(tmp_path):
    checked = Installation(tmp_path, RINGTRACE_URL=URL).run("check", "--deploy", "--fail-level", "DEBUG")
    assert "no issues (0 silenced)" in checked.stdout


@pytest.mark.parametrize("url", ["https://example.com/ringtrace/", "https://ops:secret@example.com"])
def test_an_address_that_would_not_work_is_refused(monkeypatch, url):
    monkeypatch.setenv("RINGTRACE_URL", url)
    with pytest.raises(InputError, match="no path or user name"):
        runpy.run_path(access_settings.__file__)


def test_an_ipv6_address_is_answered(monkeypatch):
    monkeypatch.setenv("RINGTRACE_URL", "http://[fd00::1]:8000/")
    assert validate_host("[fd00::1]", runpy.run_path(access_settings.__file__)["ALLOWED_HOSTS"])


@pytest.fixture
def proxied(db, monkeypatch, settings):
    monkeypatch.setenv("RINGTRACE_URL", URL)
    for name, value in runpy.run_path(access_settings.__file__).items():
        if name.isupper() and name != "AUTH_USER_MODEL":
            setattr(settings, name, value)
    return Client(headers={"Host": "fraud.example.com"})


def test_only_a_request_that_came_without_https_is_sent_there(proxied):
    assert proxied.get("/healthz", headers={"X-Forwarded-Proto": "http"}).url == f"{URL}/healthz"
    for said in ({}, {"X-Forwarded-Proto": "https"}):
        assert "max-age" in proxied.get("/healthz", headers=said)["Strict-Transport-Security"]


def test_one_visitors_guesses_shut_out_nobody_else_behind_the_proxy(proxied):
    def log_in(name, password, through):
        return proxied.post(
            "/accounts/login/", {"login": name, "password": password}, headers={"X-Forwarded-For": through}
        )

    create_user(None, "ana", ["analyst"], "correct horse battery")
    for attempt in range(10):
        log_in(f"name{attempt}", "guess", f"10.0.0.{attempt}, 192.0.2.1")
    assert log_in("ana", "correct horse battery", "192.0.2.1").status_code != 302
    assert log_in("ana", "correct horse battery", "192.0.2.2").cookies["sessionid"]["secure"]
    assert AuditEntry.objects.first().details == {"address": "192.0.2.2"}
