import pytest
from playwright.sync_api import expect

from tests.browser.site import expect_accessible, press


@pytest.mark.slow
def test_an_analyst_reads_the_reasons_discounts_a_device_and_marks_it_benign(site):
    ring = site.ring(size=6, device="<i>hotel-wifi")
    seq = ring.seqs[-1]
    page = site.log_in("analyst", at=f"/transactions/{seq}/")
    panel = page.get_by_role("region", name="Explanation")
    if (ask := panel.get_by_role("button", name="Explain this score")).count():
        ask.click()
    expect(panel.get_by_role("heading", name="For innocence")).to_be_visible()
    stored = site.python("result = Explanation.objects.filter(score__transaction=seq).latest('score').links", seq=seq)
    assert [mark["entity"] for mark in page.evaluate("ringtraceMarks.links")] == [link["entity"] for link in stored]

    device = panel.get_by_role("group").get_by_role("button", name="device <i>hotel-wifi", exact=True)
    device.click()
    expect(device).to_have_attribute("aria-pressed", "true")
    expect(device).to_be_focused()
    alone = panel.locator(".rescored").inner_text()
    discount = "detail => document.dispatchEvent(new CustomEvent('ringtrace:discount', { detail }))"
    page.evaluate(discount, {"links": [{"transaction": seq, "link": "payer"}]})
    expect(panel.get_by_role("button", pressed=True)).to_have_count(2)
    assert panel.locator(".rescored").inner_text().split(" to ")[0] == alone.split(" to ")[0]
    expect_accessible(page)

    press(page, "Mark device <i>hotel-wifi as benign…")
    page.get_by_label("Why it ties nobody together").fill("A hotel")
    press(page, "Mark as benign")
    panel.get_by_role("link", name="Benign").click()
    page.get_by_role("link", name="Device <i>hotel-wifi").click()
    press(page, "Lift the mark")
    expect(page.get_by_role("button", name="Mark as benign…")).to_be_visible()
