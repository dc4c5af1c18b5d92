import json
import urllib.request

import pytest
from playwright.sync_api import expect

from tests.browser.site import expect_accessible, press
from tests.installation import http

KEY = """
    from accounts.api_keys import create_key
    from scoring.events.clock import newest_time
    result = [create_key(None, "rule-till", ["service"])[1], newest_time().isoformat()]
"""


@pytest.mark.slow
def test_from_an_attack_to_a_live_rule(site):
    attack = site.ring(size=12, amount="0.37", category="vouchers")
    analyst = site.log_in("analyst", at=f"/alerts/{attack.alert}/")
    press(analyst, "Suggest a rule")
    best = analyst.get_by_role("region", name="Suggestion 1")
    expect(best).to_contain_text("Covers 12 of 12. It hits nothing else.")
    expect_accessible(analyst)
    best.get_by_role("link", name="Use this").click()
    expect(analyst.locator("#backtest .tiles dd").first).to_have_text("12")
    expect(analyst.get_by_role("button", name="Make live")).to_have_count(0)
    analyst.get_by_label("Name", exact=True).fill("Voucher <tests>")
    analyst.get_by_label("Action").select_option("block")
    expect_accessible(analyst)
    press(analyst, "Run in shadow")
    expect(analyst.get_by_role("heading", level=1)).to_have_text("Voucher <tests> Shadow")

    approver = site.log_in("approver", at=analyst.url)
    questions = []
    approver.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    press(approver, "Make live")
    try:
        expect(approver.get_by_role("region", name="Version 1")).to_contain_text("Made live by approver")
        assert ["In the backtest it hits 12 of" in each for each in questions] == [True]
        key, now = site.python(KEY)
        cells = site.row(amount="0.37", category="vouchers", created_at=now)
        body = json.dumps({name: cell for name, cell in cells.items() if cell and name != "score"}).encode()
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        answer = json.load(http.open(urllib.request.Request(f"{site.url}/api/v1/transactions", body, headers)))
        assert answer["decision"] == "block"
        approver.reload()
        expect(approver.get_by_role("region", name="Results").locator("dd").first).to_have_text("1")
        expect(approver.get_by_role("region", name="Backtest").locator("dd").first).to_have_text("13")
        expect_accessible(approver)
    finally:
        press(approver, "Retire")
        expect(approver.get_by_role("button", name="Restore")).to_be_visible()


@pytest.mark.slow
def test_the_editor_mends_a_mistake_and_drops_a_late_answer(site):
    page = site.log_in("analyst", at="/rules/new/")
    when, hits = page.get_by_label("When", exact=True), page.locator("#backtest .tiles dd").first
    when.fill('category == "\N{GRINNING FACE}" and amuont > 5')
    expect(page.locator("#mistake mark")).to_have_text("amuont")
    page.get_by_role("button", name="Change to").click()
    expect(when).to_have_value('category == "\N{GRINNING FACE}" and amount > 5')
    expect(hits).to_have_text("0")

    held = []
    page.route("**/rules/backtest/", lambda route: held.append(route))
    with page.expect_request("**/rules/backtest/"):
        when.fill("amount > 0")
    when.fill("amount < -12345")
    with page.expect_request("**/rules/backtest/"):
        held[0].continue_()
    expect(hits).to_have_text("0")
    expect(page.locator("#backtest")).to_have_attribute("aria-busy", "true")
    held[1].continue_()
    expect(page.locator("#backtest")).to_have_attribute("aria-busy", "false")
    page.unroute("**/rules/backtest/")

    when.press_sequentially(" or categ")
    page.locator("#completions").get_by_role("button", name="category").click()
    expect(when).to_have_value("amount < -12345 or category")
