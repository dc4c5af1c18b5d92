import pytest

from accounts.actions import create_user, set_active, set_password
from accounts.models import AuditEntry

pytestmark = pytest.mark.django_db
PASSWORD = "correct horse battery"


@pytest.fixture
def ana():
    return create_user(None, "Ana", ["analyst"], PASSWORD)


def log_in(client, name, password):
    response = client.post("/accounts/login/", {"login": name, "password": password})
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
    assert not log_in(client, "ana", PASSWORD)


def test_a_new_password_ends_the_session(client, ana):
    assert log_in(client, "ana", PASSWORD)
    set_password(None, ana, "another long password")
    assert client.get("/").status_code == 302
