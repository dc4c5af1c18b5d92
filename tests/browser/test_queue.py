import re
from itertools import count

import pytest
from playwright.sync_api import expect

from tests.browser.site import expect_accessible, go_to, press

pytestmark = pytest.mark.slow

NUMBERS = count(1)


@pytest.fixture
def queue(site):
    """Makes a queue of the test's own with that many alerts, and gives its address and their ids, best first."""
    made = []

    def fill(size, **settings):
        number = next(NUMBERS)
        payers = [f"<i>Q{number}</i>-{place}" for place in range(size)]
        site.store([site.row(payer=payer, amount=str(900 - place)) for place, payer in enumerate(payers)])
        pk, ids = site.python(
            """
            from investigations.queues.actions import save_queue
            queue = save_queue(None, position=1, **settings)
            result = queue.pk, list(queue.alerts.order_by("-expected_loss").values_list("pk", flat=True))
            """,
            settings={"name": f"Test {number}", "column": "entity:payer", "values": payers} | settings,
        )
        made.append(pk)
        return f"/?queue={pk}", ids

    yield fill
    site.python("from investigations.queues.actions import remove_queue\nremove_queue(None, Queue(pk=pk))", pk=made[0])


def keys(page, *presses):
    page.wait_for_load_state()
    for key in presses:
        page.keyboard.press(key)


def test_the_queue_is_filtered_selected_and_decided_from_the_keyboard(site, queue):
    address, ids = queue(6, budget=4, sample_share=0.25)
    page = site.log_in("analyst", at=address)
    rows = page.locator("[data-row]")
    expect(page.locator(".budget-line ~ [data-row]")).to_have_count(2)
    expect(rows.nth(3)).to_contain_text("Random sample")
    expect(rows.first).to_contain_text("<i>")

    page.get_by_label("At stake, from").fill("898")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site.url}{address}&min_stake=898")
    expect(rows).to_have_count(3)
    keys(page, "j", "x", "j", "j", "k", "x")
    expect(page.get_by_text("2 selected")).to_be_visible()
    expect_accessible(page)
    keys(page, "2")
    expect(page.get_by_text("It covers 2 transactions in 2 alerts.")).to_be_visible()
    page.keyboard.type("Known customers\n")
    expect(rows).to_have_count(1)
    verdicts = site.python("result = [Alert.objects.get(pk=pk).verdict for pk in ids]", ids=ids[:3])
    assert verdicts == ["legitimate", "legitimate", ""]

    with page.expect_navigation():
        keys(page, "u")
    page.goto(f"{address}&min_stake=898")
    keys(page, "*", "s", "Enter")
    expect(page.get_by_text("3 alerts snoozed.")).to_be_visible()
    page.get_by_role("link", name="Snoozed").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert len(download.value.path().read_text("utf-8-sig").splitlines()) == 4
    keys(page, "j", "Enter")
    expect(page).to_have_url(re.compile(f"/alerts/{ids[0]}/"))


def test_all_that_match_are_selected_across_pages(site, queue):
    address, ids = queue(53)
    page = site.log_in("analyst", at=address)
    keys(page, "*")
    page.get_by_role("button", name="Select all 53 that match").click()
    page.locator(f".tick [value='{ids[0]}']").uncheck()
    expect(page.get_by_text("52 selected")).to_be_visible()
    keys(page, "2")
    page.keyboard.type("Known customers\n")
    expect(page.locator("[data-row]")).to_have_count(1)
    still_open = site.python("result = [pk for pk in ids if Alert.objects.get(pk=pk).is_open]", ids=ids)
    assert still_open == ids[:1]


def test_after_going_back_a_tick_is_on_its_own_alert_though_the_rows_have_moved(site, queue):
    address, ids = queue(3)
    page = site.log_in("analyst", at=address)
    page.locator(f".tick [value='{ids[1]}']").check()
    page.locator("[data-row] a.name").first.click()
    page.wait_for_url("**/alerts/*/")
    site.python("Alert.objects.filter(pk=pk).update(expected_loss=0)", pk=ids[0])
    page.go_back()
    expect(page.locator("[data-row] .tick input").last).to_have_value(str(ids[0]))
    expect(page.locator("[data-row] .tick :checked")).to_have_value(str(ids[1]))


def test_alerts_are_taken_and_handed_on_and_the_lead_sees_the_result(site, queue):
    address, (first, second, third) = queue(3)
    lead, page = site.log_in("queue-lead", "approver", at=address), site.log_in("queue-ana", "analyst", at=address)
    keys(page, "n")
    expect(page).to_have_url(re.compile(f"/alerts/{first}/"))
    keys(page, "e")
    page.keyboard.type("A staff account\n")
    expect(page).to_have_url(re.compile(f"/alerts/{second}/"))
    keys(page, "a")
    expect_accessible(page, themes=["light"])
    page.get_by_label("To", exact=True).select_option("queue-lead")
    page.get_by_role("dialog").get_by_role("button", name="Assign").click()
    expect(page).to_have_url(re.compile(f"/alerts/{third}/"))
    keys(page, "t")
    expect(page.get_by_text(f"Alert {third} released.")).to_be_visible()

    lead.get_by_role("link", name="Escalated").click()
    expect(lead.locator("[data-row]")).to_contain_text("A staff account")
    keys(lead, "*", "1")
    lead.keyboard.type("Confirmed\n")
    expect(lead.get_by_text("Nothing is escalated")).to_be_visible()
    lead.goto(f"/overview{address}")
    expect(lead.locator(".tiles > div", has_text="Money caught")).to_contain_text("900")
    expect(lead.locator(".tiles > div", has_text="Backlog")).to_contain_text("2 open")
    expect_accessible(lead)


def test_an_admin_defines_a_queue_and_an_alert_is_opened_by_hand(site):
    (seq,) = site.store([site.row(score=0.01, amount="987654")]).seqs
    page = site.log_in("admin")
    go_to(page, "Settings")
    page.get_by_role("link", name="Add a queue").click()
    page.get_by_label("Name").fill("Very large")
    press(page, "Save queue")
    expect(page.get_by_role("alert")).to_contain_text("Give the queue a condition")
    expect_accessible(page)
    page.get_by_label("At stake, from").fill("987654")
    page.get_by_label("Daily budget").fill("2")
    page.get_by_label("Counted in").select_option("Analyst hours")
    press(page, "Save queue")
    expect(page.get_by_role("row", name="Very large")).to_contain_text("2 h at 5 min: 24 alerts")
    expect_accessible(page, themes=["light"])

    page.goto(f"/transactions/{seq}/")
    keys(page, "o")
    page.keyboard.type("The police ask\n")
    expect(page.locator(".assignment")).to_contain_text("Opened by admin: The police ask")
    expect(page.locator(".assignment")).to_contain_text("Very large queue")
