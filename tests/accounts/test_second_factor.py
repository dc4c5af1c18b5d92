import pytest
from allauth.mfa.models import Authenticator
from django.core.cache import cache
from django.core.management import call_command
from django.test import Client

from accounts.actions import create_user
from accounts.models import AuditEntry
from accounts.second_factor_policy import require_second_factor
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


def test_secrets_are_stored_encrypted_and_another_key_is_named(ana, settings):
    stored = {
        name: each.data[name] for each in Authenticator.objects.all() for name in {"secret", "seed"} & {*each.data}
    }
    assert len(stored) == 2 and all(value.startswith("gAAAA") and ana.secret not in value for value in stored.values())
    settings.CARD_KEY, client = "another" * 8, Client()
    log_in(client, "ana", PASSWORD)
    assert "another card key" in client.post("/accounts/login/code/", {"code": code_for(ana.secret)}).text
    assert client.get("/").status_code == 302


def add_app(client):
    client.post("/accounts/confirm/", {"password": PASSWORD})
    secret = client.get("/accounts/second-factor/add/").context["form"].secret
    return client.post("/accounts/second-factor/add/", {"code": code_for(secret)}, follow=True)


def test_once_it_is_compulsory_a_password_opens_nothing_but_the_way_to_an_app(client, ana, api):
    root, admin, thief = create_user(None, "root", ["admin"], PASSWORD), Client(), Client()
    assert log_in(admin, "root", PASSWORD) and log_in(thief, "root", PASSWORD)
    admin.post("/users/login-policy/", {"required": "yes"})
    for response in (admin.get("/cases/"), admin.post("/users/login-policy/", {"required": "no"})):
        assert response.url == "/accounts/second-factor/add/"
    assert api(root).get("cases").status_code == admin.get("/healthz").status_code == 200

    assert len(add_app(admin).context["unused_codes"]) == 10
    assert "Compulsory" in admin.get("/users/").text
    assert thief.get("/cases/").url == "/accounts/login/?next=/cases/"
    assert client.get("/").status_code == 200 and with_code(code_for(ana.secret))
    assert "settings.second_factor_required" in audited()


def test_removing_a_compulsory_app_leads_to_adding_another(client, ana):
    require_second_factor(None, True)
    client.post("/accounts/second-factor/remove/")
    assert "takes two steps" in client.get("/", follow=True).text
    require_second_factor(None, False)
    assert client.get("/").status_code == 200
