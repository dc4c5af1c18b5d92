from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from accounts.actions import create_user, set_active, set_password
from accounts.models import AuditEntry

pytestmark = pytest.mark.django_db
PASSWORD = "correct horse battery"
LOGIN = "/accounts/login/"


@pytest.fixture
def ana():
    return create_user(None, "Ana", ["analyst"], PASSWORD)


def log_in(client, name, password):
    response = client.post(LOGIN, {"login": name, "password": password})
    assert response.status_code < 500
    return client.get("/").status_code == 200


def test_logins_failures_and_logouts_are_audited(client, ana):
    assert not log_in(client, "typed my password here", "x")
    assert not log_in(client, "ana", "wrong")
    assert log_in(client, "ana", PASSWORD)
    client.post("/accounts/logout/")
    entries = AuditEntry.objects.filter(number__gt=1).order_by("number")
    assert [(entry.action, entry.target_id) for entry in entries] == [
        ("user.login_failed", ""),
        *((action, str(ana.pk)) for action in ("user.login_failed", "user.logged_in", "user.logged_out")),
    ]
    assert "typed" not in entries[0].details_json


def test_guessing_is_throttled(client, ana):
    for attempt in range(5):
        log_in(client, "ana", f"guess {attempt}")
    assert not log_in(client, "ana", PASSWORD)


def test_a_deactivated_user_cannot_log_in(client, ana):
    set_active(None, ana, False)
    assert "Ana is deactivated" in client.post(LOGIN, {"login": "ana", "password": PASSWORD}, follow=True).text
    assert client.get("/").status_code == 302


def test_a_session_that_a_deactivation_ended_stays_ended(client, ana):
    other = Client()
    other.force_login(create_user(None, "bo", ["analyst"], PASSWORD))
    client.force_login(ana)
    for active in (False, True):
        set_active(None, ana, active)
    assert (client.get("/").status_code, other.get("/").status_code) == (302, 200)


def test_guessing_the_old_password_in_someones_session_is_throttled_and_audited(client, ana):
    client.force_login(ana)
    new = dict.fromkeys(["new_password1", "new_password2"], "another long password")
    for old in [*"12345", PASSWORD]:
        page = client.post("/password/", {"old_password": old, **new})
    assert "Too many failed" in page.text
    assert AuditEntry.objects.filter(action="user.login_failed", target_id=ana.pk).count() == 5


def test_a_new_password_ends_the_session(client, ana):
    assert log_in(client, "ana", PASSWORD)
    set_password(None, ana, "another long password")
    assert client.get("/").status_code == 302


@pytest.mark.parametrize("change", ["password", "second-factor/remove"])
def test_an_admins_own_login_is_not_changed_without_their_password(client, change):
    client.force_login(root := create_user(None, "root", ["admin"], PASSWORD))
    assert client.post(f"/users/{root.pk}/{change}/").status_code == 403


def test_a_login_clears_away_expired_sessions(client, ana):
    Session.objects.create(session_key="old", expire_date=timezone.now() - timedelta(1))
    assert log_in(client, "ana", PASSWORD)
    assert Session.objects.get().session_key != "old"
