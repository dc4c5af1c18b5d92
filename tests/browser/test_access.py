import pytest
from playwright.sync_api import expect

from tests.accounts.authenticator import code_for
from tests.browser.site import expect_accessible, press


def log_in(site, name, password):
    page = site.visitor()
    page.goto("/account/")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(password)
    press(page, "Log in")
    return page


@pytest.mark.slow
def test_a_new_user_adds_an_app_and_an_admin_helps_when_it_is_lost(site):
    admin = site.log_in("admin", at="/users/")
    admin.get_by_label("Username").fill("careful")
    admin.get_by_label("E-mail address").fill("careful@example.com")
    press(admin, "Add user")
    password = admin.locator("#first-password").inner_text()

    page = log_in(site, "careful", password)
    page.get_by_role("link", name="Add an app").click()
    page.get_by_label("Password").fill(password)
    press(page, "Confirm")
    secret = page.locator("#secret").inner_text()
    expect_accessible(page)
    page.get_by_label("Code", exact=True).fill(code_for(secret))
    press(page, "Turn on")
    recovery_code = page.locator("#codes").inner_text().split()[0]

    page = log_in(site, "careful", password)
    page.get_by_label("Code").fill("000")
    press(page, "Log in")
    expect(page.get_by_text("Incorrect code")).to_be_visible()
    page.get_by_label("Code").fill(recovery_code)
    press(page, "Log in")
    expect(page.get_by_role("link", name="Remove the app")).to_be_visible()
    expect_accessible(page)

    admin.goto("/users/")
    admin.get_by_role("link", name="careful").click()
    expect_accessible(admin)
    press(admin, "Remove the app")
    press(admin, "Make a new password")
    page = log_in(site, "careful", admin.locator("#new-password").inner_text())
    expect(page.get_by_role("link", name="Add an app")).to_be_visible()

    admin.goto("/audit/?text=second+factor")
    expect(admin.locator("tbody tr")).to_have_count(2)
    expect_accessible(admin)
