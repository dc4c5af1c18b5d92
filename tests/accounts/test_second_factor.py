import pytest
from django.core.cache import cache
from django.core.management import call_command
from django.test import Client

from accounts.actions import create_user
from accounts.models import AuditEntry
from tests.accounts.authenticator import code_for
from tests.accounts.test_login import PASSWORD, log_in

pytestmark = pytest.mark.django_db(transaction=True)  # allauth signals only after a commit


@pytest.fixture
def ana(client):
    ana = create_user(None, "ana", ["analyst"], PASSWORD)
    log_in(client, "ana", PASSWORD)
    assert client.get("/accounts/second-factor/add/").url.startswith("/accounts/confirm/")
    client.post("/accounts/confirm/", {"password": PASSWORD})
    ana.secret = client.get("/accounts/second-factor/add/").context["form"].secret
    shown = client.post("/accounts/second-factor/add/", {"code": code_for(ana.secret)}, follow=True)
    ana.codes = shown.context["unused_codes"]
    yield ana
    cache.clear()  # the throttle's table is no model's, so nothing else empties it


def with_code(*codes):
    client = Client()
    assert not log_in(client, "ana", PASSWORD)
    for code in codes:
        client.post("/accounts/login/code/", {"code": code})
    return client.get("/").status_code == 200


def audited():
    return set(AuditEntry.objects.values_list("action", flat=True))


def test_logging_in_takes_a_code_that_works_once(ana):
    assert not with_code("wrong")
    code = code_for(ana.secret)
    assert with_code(code)
    assert not with_code(code)
    assert {"user.second_factor_added", "user.login_failed"} <= audited()


def test_a_recovery_code_is_shown_once_and_works_once(client, ana):
    assert ana.codes[0] not in client.get("/accounts/recovery-codes/").text
    assert with_code(ana.codes[0])
    assert not with_code(ana.codes[0])
    fresh = client.post("/accounts/recovery-codes/replace/", follow=True).context["unused_codes"]
    assert not with_code(ana.codes[1])
    assert with_code(fresh[0])
    assert {"user.recovery_code_used", "user.recovery_codes_replaced"} <= audited()


def test_guessing_codes_is_throttled(ana):
    assert not with_code(*"12345", code_for(ana.secret))


def test_a_form_without_a_code_asks_again(ana):
    client = Client()
    log_in(client, "ana", PASSWORD)
    assert client.post("/accounts/login/code/").url == "/accounts/login/code/"


@pytest.mark.parametrize("by", ["owner", "admin", "command"])
def test_the_app_can_be_removed(client, ana, by, monkeypatch):
    if by == "owner":
        client.post("/accounts/second-factor/remove/")
    elif by == "admin":
        client.force_login(create_user(None, "root", ["admin"], PASSWORD))
        client.post(f"/users/{ana.pk}/second-factor/remove/")
    else:
        monkeypatch.setattr("accounts.management.commands.changepassword.choose_password", lambda stdin: PASSWORD)
        call_command("changepassword", "ana", "--remove-app")
    assert log_in(Client(), "ana", PASSWORD)
    assert "user.second_factor_removed" in audited()
