import pytest
from django.core.management import call_command
from django.db import OperationalError, connection
from django.urls import get_resolver

pytestmark = pytest.mark.django_db


def views(patterns):
    for pattern in patterns:
        yield from views(pattern.url_patterns) if hasattr(pattern, "url_patterns") else [pattern]


def test_only_the_login_pages_and_the_health_check_are_open(client):
    pages = [view for view in views(get_resolver().url_patterns) if not hasattr(view.callback, "cls")]
    exempt = {view.name for view in pages if not getattr(view.callback, "login_required", True)}
    logging_in = {"account_login", "mfa_authenticate", "sign_on", "openid_connect_callback", "account_logout"}
    assert exempt == {*logging_in, "healthz", "ready"}
    assert client.get("/accounts/logout/").url == "/accounts/login/"
    assert client.get("/").url == "/accounts/login/?next=/"
    assert client.get("/healthz").json() == {"status": "ok"}
    assert client.get("/accounts/signup/").status_code == 404


def test_pages_allow_no_inline_or_foreign_code(client):
    policy = client.get("/accounts/login/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "script-src 'self';" in policy and "unsafe" not in policy


def test_the_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run")


def test_without_the_database_a_page_says_so_with_status_503(client, django_user_model):
    def refuse(*query):
        raise OperationalError("connection refused")

    client.force_login(django_user_model.objects.create(username="ana"))
    client.raise_request_exception = False
    with connection.execute_wrapper(refuse):
        pages = [client.get(path) for path in ("/", "/accounts/login/")]
    for page in pages:
        assert page.status_code == 503 and "The database is not answering" in page.text
        assert "Content-Security-Policy" in page.headers
