import pytest
from playwright.sync_api import expect

from tests.accounts.authenticator import code_for
from tests.accounts.provider import providing
from tests.browser.backstage import PASSWORD
from tests.browser.site import expect_accessible, press
from tests.browser.test_reports import editor_of_a_new_report, type_at_the_end
from tests.installation import Installation

pytestmark = pytest.mark.slow
TYPED = "Three payers, one <b>device</b>"
ADD_APP = """
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
TOTP.activate(User.objects.get(username=name), result := generate_totp_secret())
"""


def expire(page):
    page.context.clear_cookies(name="sessionid")


def log_in(page, name):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Log in")


def send_a_verdict_too_late(site, name):
    alert = site.ring().alert
    page = site.log_in(name, "analyst", at=f"/alerts/{alert}/")
    page.locator("#decision label.fraud").click()
    page.get_by_role("textbox", name="Reason", exact=True).fill(TYPED)
    page.wait_for_load_state("networkidle")
    expire(page)
    press(page, "Save verdict")
    return page, alert


def test_a_verdict_waits_through_a_login_with_a_code(site):
    page, alert = send_a_verdict_too_late(site, "late")
    secret = site.python(ADD_APP, name="late")
    log_in(page, "late")
    page.get_by_label("Code").fill(code_for(secret))
    press(page, "Log in")
    expect(page.locator("#unsent")).to_contain_text("filled in again")
    expect(page).to_have_url(f"/alerts/{alert}/")
    expect(page.locator("#reason")).to_have_value(TYPED)
    expect(page.locator("[name=verdict][value=fraud]")).to_be_checked()
    assert site.python("result = Decision.objects.filter(alert=alert).count()", alert=alert) == 0
    expect_accessible(page)
    with page.expect_navigation():
        press(page, "Save verdict")
    assert site.python("result = Decision.objects.get(alert=alert).reason", alert=alert) == TYPED


def test_somebody_else_who_logs_in_sees_nothing_of_it(site):
    site.python("session_of('next', ['analyst'])")
    page, alert = send_a_verdict_too_late(site, "gone")
    log_in(page, "next")
    expect(page).to_have_url(f"/alerts/{alert}/")
    assert "Three payers" not in page.evaluate("document.body.innerText + (window.reason?.value ?? '')")
    assert page.evaluate("sessionStorage.unsent") is None


def test_a_request_of_htmx_leads_back_too(site):
    page = site.log_in("chooser", "analyst", at=f"/alerts/{site.ring().alert}/")
    page.wait_for_load_state("networkidle")
    expire(page)
    page.locator("#decision label.legitimate").click()
    log_in(page, "chooser")
    expect(page.locator("[name=verdict][value=legitimate]")).to_be_checked()


def test_a_narrative_is_not_written_over_a_newer_one(site):
    page = editor_of_a_new_report(site, "slow-writer")
    report = page.url.split("/")[-2]
    expire(page)
    type_at_the_end(page, " First.")
    log_in(page, "slow-writer")
    expect(page.get_by_text("Saved and checked", exact=True)).to_be_visible()
    assert site.python("result = Report.objects.get(pk=pk).narrative", pk=report).endswith(" First.")

    expire(page)
    site.python("Report.objects.filter(pk=pk).update(narrative='A colleague wrote this.')", pk=report)
    type_at_the_end(page, " Second.")
    log_in(page, "slow-writer")
    expect(page.locator("#unsent")).to_contain_text("Second.")
    expect(page.get_by_role("textbox", name="Narrative")).to_have_value("A colleague wrote this.")


def test_a_refused_form_returns_to_its_page_and_a_reload_makes_no_second_key(site):
    page = site.log_in("keeper", "admin", at="/keys/")
    page.locator("[name=name]").fill("not a name")
    page.locator("[name=name]").press("Enter")
    expect(page.locator(".notice.error").first).to_be_visible()
    site.expect_refusal(400)
    page.locator("[name=name]").fill("till")
    expire(page)
    page.locator("[name=name]").press("Enter")
    log_in(page, "keeper")
    expect(page.locator("[name=name]")).to_have_value("till")
    page.locator("[name=name]").press("Enter")
    expect(page.locator("#new-key")).to_be_visible()
    page.reload()
    assert site.python("result = ApiKey.objects.filter(user__username='till').count()") == 1


def test_no_password_is_kept(site):
    page = site.log_in("careful-typist", "analyst", at="/password/")
    for field in page.locator("[type=password]").all():
        field.fill("never to be kept")
    expire(page)
    page.locator("[type=password]").last.press("Enter")
    expect(page.get_by_label("Username")).to_be_visible()
    assert "never" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_it_waits_through_single_sign_on(site, tmp_path):
    with providing() as provider:
        installation = Installation(tmp_path / "home", **provider.environment)
        installation.run("createuser", "ana", "--role", "admin", "--email", "ana@example.com")
        with installation.serve(command="web") as server:
            page = site.visitor(base_url=server.url)
            page.goto("/keys/")
            page.get_by_role("link", name="Log in with").click()
            page.locator("[name=name]").fill("till")
            expire(page)
            page.locator("[name=name]").press("Enter")
            page.get_by_role("link", name="Log in with").click()
            expect(page.locator("[name=name]")).to_have_value("till")
            assert installation.count("accounts_apikey") == 0
