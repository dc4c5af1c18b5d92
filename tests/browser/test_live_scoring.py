import json
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from tests.browser.site import expect_accessible, press
from tests.installation import http, wait_until
from tests.receiver import receiving


@pytest.mark.slow
def test_an_admin_makes_a_key_and_revokes_it(site):
    page = site.log_in("admin", at="/keys/")
    page.get_by_label("User or program").fill("web-shop")
    press(page, "Make key")
    headers = {"Authorization": f"Bearer {page.locator('#new-key').inner_text()}"}
    request = urllib.request.Request(f"{site.url}/api/v1/feed", headers=headers)
    assert "results" in json.load(http.open(request))
    expect_accessible(page)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("row", name="web-shop").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("row", name="web-shop")).to_contain_text("Revoked")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        http.open(request)


@pytest.mark.slow
def test_an_admin_previews_rates_and_a_list_change_reaches_the_webhook(site):
    page = site.log_in("admin", at="/live/")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Review rate").fill("5")
    press(page, "Preview")
    expect(page.get_by_role("table", name="Preview")).to_contain_text("Review")
    assert "csrf" not in page.url
    page.get_by_label("Review rate").fill("7")
    press(page, "Save rates")
    expect(page.get_by_text("The targets are")).to_contain_text("review 7%")

    with receiving() as receiver:
        page.get_by_label("Webhook address").fill(receiver.url)
        press(page, "Turn on")
        try:
            expect(page.locator("#webhook-secret")).to_contain_text("whsec_")
            expect_accessible(page)
            analyst = site.log_in("analyst", at="/lists/")
            analyst.get_by_label("Type").select_option("device")
            analyst.get_by_label("Value", exact=True).fill("<i>phone farm")
            analyst.get_by_label("Reason", exact=True).fill("Police request")
            analyst.get_by_label("Expires").select_option("7")
            press(analyst, "Add to list")
            expect(analyst.get_by_role("row", name="Police request")).to_contain_text("<i>phone farm")
            expect_accessible(analyst)
            wait_until(lambda: "list.added" in [event["kind"] for event in receiver.events], "the webhook")
        finally:
            press(page, "Turn off")
            expect(page.get_by_role("button", name="Turn on")).to_be_visible()
