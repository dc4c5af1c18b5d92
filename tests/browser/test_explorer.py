import pytest
from playwright.sync_api import expect

from tests.browser.site import go_to, press


@pytest.mark.slow
def test_an_analyst_finds_an_attack_by_clicks_labels_it_and_opens_a_case(site):
    tests = [site.row(score=0.01, payee="Tested shop", amount="1.23") for _ in range(55)]
    site.store([*tests, site.row(score=0.01, payee="Tested shop", amount="80")])
    page = site.log_in("explorer", "analyst")
    go_to(page, "Explorer")
    field, count = page.get_by_role("textbox", name="Filter"), page.locator("#figures dd").first

    field.fill('pyaee == "Tested shop" or amount == 987654')
    field.press("Enter")
    expect(page.locator("#mistake mark")).to_have_text("pyaee")
    press(page, "Use it")
    expect(count).to_have_text("56")
    page.get_by_label("Group by").select_option("amount")
    page.locator("#groups").get_by_role("button", name="80.00", exact=True).click(modifiers=["Shift"])
    expect(field).to_have_value('(payee == "Tested shop" or amount == 987654) and amount != 80')
    expect(count).to_have_text("55")
    page.locator("#chart .strip").last.click()
    page.get_by_role("link", name='Drop "20').click()

    press(page, "Choose all 55")
    press(page, "Label")
    page.get_by_role("radio", name="Fraud").check()
    page.locator("#label-reason").fill("Card tests")
    press(page, "Save labels")
    expect(page.locator("#figures .danger")).to_have_text("55")
    press(page, "Undo")
    expect(page.get_by_text("The labelling is undone.")).to_be_visible()
    expect(page.locator("#figures .danger")).to_have_count(0)

    press(page, "Save view")
    page.get_by_label("Name", exact=True).fill("Small payments")
    press(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Small payments")
    page.get_by_label("Tick this page").check()
    page.get_by_label(f"Tick {tests[-1]['id']}").uncheck()
    press(page, "Put in a case")
    page.locator("#case-reason").fill("Tests on one shop")
    press(page, "Put them in the case")
    expect(page.get_by_text("49 transactions put in case")).to_be_visible()
    page.get_by_role("link", name="Chosen transactions").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Chosen transactions")
