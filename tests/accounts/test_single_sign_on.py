import runpy

import pytest
import requests
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret

from accounts.actions import create_user, set_active, set_email, unlink_sign_on
from accounts.models import AuditEntry, User
from accounts.second_factor_policy import require_second_factor
from graphml.errors import InputError
from ringtrace import access_settings
from tests.accounts.provider import providing

pytestmark = pytest.mark.django_db
PASSWORD = "correct horse battery"


@pytest.fixture
def configure(monkeypatch, settings):
    def configure(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        settings.SOCIALACCOUNT_PROVIDERS = runpy.run_path(access_settings.__file__)["SOCIALACCOUNT_PROVIDERS"]

    return configure


@pytest.fixture
def provider(configure):
    with providing() as provider:
        configure(**provider.environment)
        yield provider


@pytest.fixture
def ana():
    return create_user(None, "ana", ["analyst"], PASSWORD, "ana@example.com")


def sign_on(client, **query):
    """The page where the round trip ends."""
    client.logout()
    sent = client.get("/accounts/sign-on/", query)
    return client.get(requests.get(sent.url, allow_redirects=False, timeout=60).headers["Location"], follow=True)


def refusal(response):
    assert not response.context["user"].is_authenticated
    (message,) = response.context["messages"]
    return str(message)


def test_a_known_address_logs_in_and_keeps_its_password(client, provider, ana):
    assert 'href="/accounts/sign-on/?next=%2Fcases%2F"' in client.get("/cases/", follow=True).text
    for _ in range(2):
        response = sign_on(client, next="/cases/")
        assert (response.request["PATH_INFO"], response.context["user"]) == ("/cases/", ana)
    assert AuditEntry.objects.filter(action="user.sign_on_linked").count() == 1
    assert AuditEntry.objects.filter(action="user.logged_in").count() == 2
    assert User.objects.get().check_password(PASSWORD)


def test_a_compulsory_second_factor_is_left_to_the_provider(client, provider, ana):
    require_second_factor(None, True)
    assert sign_on(client, next="/cases/").request["PATH_INFO"] == "/cases/"


def test_nobody_signs_up(client, provider):
    assert "Ask an admin to add you" in refusal(sign_on(client))
    assert not User.objects.exists()
    assert AuditEntry.objects.get().action == "user.login_failed"


def test_it_leads_to_no_other_site(client, provider, ana):
    assert sign_on(client, next="https://elsewhere.example/").request["PATH_INFO"] == "/"


ANA = {"email": "ana@example.com"}


@pytest.mark.parametrize(
    ("token", "userinfo", "admitted", "admitted_on_trust"),
    [
        (ANA, ANA, False, True),
        (ANA, ANA | {"email_verified": False}, False, False),
        (ANA, ANA | {"email_verified": "false"}, False, False),
        (ANA | {"email_verified": False}, ANA, False, False),
        (ANA | {"email_verified": "False"}, ANA | {"email_verified": True}, False, False),
        (ANA | {"email_verified": True}, {}, True, True),
        (ANA | {"email_verified": "true"}, ANA, True, True),
        ({"email": "other@example.com", "email_verified": True}, ANA, False, True),
        (ANA | {"email_verified": True}, {"sub": "2"}, False, False),
    ],
)
def test_trust_stands_in_only_for_a_claim_that_neither_answer_has(
    client, provider, configure, ana, token, userinfo, admitted, admitted_on_trust
):
    provider.claims, provider.userinfo = {"sub": "1"} | token, {"sub": "1"} | userinfo
    for trust, expected in [("", admitted), ("1", admitted_on_trust)]:
        configure(RINGTRACE_OIDC_TRUST_EMAIL=trust)
        response = sign_on(client)
        assert response.context["user"] == ana if expected else "no verified e-mail" in refusal(response)


def test_a_reissued_address_opens_nothing_until_an_admin_unlinks(client, provider, ana):
    sign_on(client)
    provider.claims["sub"] = "2"
    assert "linked to another" in refusal(sign_on(client))
    unlink_sign_on(None, ana)
    assert sign_on(client).context["user"] == ana


def test_a_linked_account_does_not_follow_its_address_to_another_user(client, provider, ana):
    sign_on(client)
    set_email(None, ana, "")
    create_user(None, "bob", ["approver"], PASSWORD, "ana@example.com")
    assert "linked to another" in refusal(sign_on(client))


def test_a_deactivated_user_stays_out(client, provider, ana):
    sign_on(client)
    set_active(None, ana, False)
    assert "No active user" in refusal(sign_on(client))


def test_a_second_factor_is_still_asked_for(client, provider, ana):
    TOTP.activate(ana, generate_totp_secret())
    response = sign_on(client)
    assert response.request["PATH_INFO"] == "/accounts/login/code/"
    assert not response.context["user"].is_authenticated


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"secret": "rotated"}, "id and secret"),
        ({"audience": "another program"}, "refused"),
        ({"answer": {"error": "access_denied"}}, "cancelled"),
        ({"answer": {"code": "granted", "state": "forged"}}, "cancelled"),
    ],
)
def test_a_failure_returns_to_the_login_page_with_its_cause(client, provider, ana, fault, cause):
    vars(provider).update(fault)
    assert cause in refusal(sign_on(client))


def test_a_provider_that_is_down_is_named(client, provider):
    provider.shutdown()
    provider.server_close()
    assert "can't be reached" in refusal(client.get("/accounts/sign-on/", follow=True))


def test_without_a_provider_there_is_no_sign_on(client):
    assert "sign-on" not in client.get("/accounts/login/").text
    assert [client.get(f"/accounts/{path}/").status_code for path in ("sign-on", "sso/callback")] == [404, 404]


@pytest.mark.parametrize(
    ("issuer", "cause"),
    [("login.example", "must look like"), ("http://login.example", "https://"), ("https://login.example", "CLIENT_ID")],
)
def test_a_wrong_setting_is_named(configure, issuer, cause):
    with pytest.raises(InputError, match=cause):
        configure(RINGTRACE_OIDC_ISSUER=issuer)
