from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.site import expect_accessible, press

pytestmark = pytest.mark.slow

CY = "document.getElementById('graph')._cyreg.cy"
MARKUP = "<img src=x onerror=alert(1)>"


def drawn(page):
    expect(page.locator("#graph-panel")).to_have_attribute("aria-busy", "false")
    return dict(page.evaluate(f"{CY}.nodes().map((node) => [node.data('name'), node.position()])"))


def counted(page, selector):
    drawn(page)
    return page.evaluate(f"(selector) => {CY}.elements(selector).length", selector)


def click(page, name):
    drawn(page)
    find = f"(name) => {CY}.nodes().filter((node) => node.data('name') === name).renderedPosition()"
    page.locator("#graph").click(position=page.evaluate(find, name))


def rows(page):
    return page.locator("#transactions tbody tr")


def test_a_ring_is_explored_and_its_nodes_stay_put(site):
    ring = site.ring(device=MARKUP)
    first, second, third = (row["payer"] for row in ring.rows)
    site.store([site.row(score=0, payer=first, payee="Far shop")])
    page = site.log_in("analyst", at=f"/transactions/?seqs={','.join(map(str, ring.seqs))}")
    places = drawn(page)

    click(page, MARKUP)
    expect(page.locator("#graph-detail")).to_contain_text(f"Device {MARKUP}")
    page.evaluate("document.querySelector('h1').style.paddingTop = '60px'")  # as when a part above it loads late
    click(page, first)
    expect(rows(page)).to_have_count(1)
    press(page, "Expand")
    assert drawn(page).items() >= places.items()
    assert "Far shop" in drawn(page)
    expect(rows(page)).to_have_count(2)
    expect_accessible(page)

    press(page, "Path to…")
    click(page, second)
    expect(page.locator("#graph-detail")).to_contain_text("2 steps")
    assert counted(page, "edge.route") == 2
    press(page, "Clear")
    expect(rows(page)).to_have_count(3)
    drawn(page)
    rows(page).first.locator("td.number").first.click()
    assert counted(page, "node.lit") == 3

    click(page, second)
    press(page, "Pin")
    click(page, third)
    press(page, "Hide")
    expect(page.locator("#graph-notes")).to_contain_text("Hidden: 1")
    places = drawn(page)
    page.reload()
    assert drawn(page) == places
    press(page, "Arrange")
    assert drawn(page)[second] == places[second]

    for name, start in [("Export the graph as PNG", b"\x89PNG"), ("links as CSV", b"\xef"), ("table as CSV", b"\xef")]:
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        assert Path(download.value.path()).read_bytes().startswith(start)


def test_the_keyboard_follows_money_replays_and_saves_a_snapshot(site):
    ring = site.ring()
    page = site.log_in("analyst", at=f"/alerts/{ring.alert}/")
    drawn(page)
    for key in ["G", "ArrowRight"]:
        page.keyboard.press(key)
    assert counted(page, "node.chosen") == 1
    page.keyboard.press("F")
    page.keyboard.type(ring.rows[0]["payer"])
    page.keyboard.press("Enter")
    expect(page.locator("#graph-detail")).to_contain_text(ring.rows[0]["payer"])
    page.keyboard.press("f")
    expect(page.locator("#graph-detail")).to_contain_text("100.00 followed through 1 payment")
    page.keyboard.press("Escape")
    expect(rows(page)).to_have_count(3)

    drawn(page)
    page.get_by_role("slider", name="Time").press("ArrowLeft")
    expect(rows(page)).to_have_count(2)
    assert counted(page, "node.future") == 2
    page.keyboard.press("S")
    page.keyboard.type("Before the third")
    page.keyboard.press("Enter")
    link = page.get_by_role("link", name="The snapshot")
    expect(link).to_be_visible()
    places = drawn(page)

    other = site.log_in("auditor", at=link.get_attribute("href"))
    assert (drawn(other), counted(other, "node.future")) == (places, 2)
    expect_accessible(other, ["light"])


def test_a_crowd_unfolds_and_ticks_outlast_the_tables_pages(site):
    ring = site.ring(30, payee="Crowded shop")
    page = site.log_in("analyst", at=f"/alerts/{ring.alert}/")
    rows(page).first.get_by_role("checkbox").check()
    page.keyboard.press("]")
    expect(rows(page)).to_have_count(5)
    rows(page).last.get_by_role("checkbox").check()
    sent = page.evaluate("new FormData(document.getElementById('decision')).getAll('left_out')")
    assert sorted(map(int, sent)) == [ring.seqs[0], ring.seqs[-1]]

    (crowd,) = [name for name in drawn(page) if name.startswith("30 ")]
    click(page, crowd)
    press(page, "Unfold")
    assert crowd.replace("30", "18") in drawn(page)

    link = {"transaction": ring.seqs[0], "link": "payer", "weight": 1}
    link["entity"] = site.python("result = Transaction.objects.get(pk=seq).entities['payer']", seq=ring.seqs[0])
    page.evaluate(
        "(link) => document.dispatchEvent(new CustomEvent('ringtrace:marks', {detail: {links: [link]}}))", link
    )
    expect(page.locator("#graph-legend")).to_contain_text("Behind the score")


def test_every_payment_shows_its_amount_and_quick_clicks_on_two_nodes_expand_neither(site):
    ring = site.ring(payee="Labelled shop")
    site.store([site.row(score=0, payer=row["payer"]) for row in ring.rows])
    page = site.log_in("analyst", at=f"/transactions/?seqs={','.join(map(str, ring.seqs))}")
    assert (counted(page, "edge.labelled[label = '100']"), counted(page, "node.labelled")) == (3, 5)
    page.evaluate(f"{CY}.multiClickDebounceTime(600_000), 0")
    for row in ring.rows[:2]:
        click(page, row["payer"])
    assert counted(page, "node") == 5
    expect(page.get_by_role("button", name="Expand", exact=True)).to_be_visible()


def test_a_rows_score_explains_that_row(site):
    ring = site.store([site.row(device="one-of-three", score=score) for score in (0.95, 0.9, 0.85)])
    page = site.log_in("analyst", at=f"/alerts/{ring.alert}/")
    page.locator("#transactions").get_by_role("button", name="85%").click()
    expect(page.locator("#explanation h2").first).to_contain_text(ring.rows[2]["id"])


def test_the_search_box_suggests_and_leads_to_entities_and_transactions(site):
    ring = site.ring(device="Sought-Device_77")
    page = site.log_in("analyst", at="/search/?q=sought")
    page.keyboard.press("/")
    page.keyboard.type("sought dev")
    expect(page.get_by_role("option")).to_contain_text(["Sought-Device_77"])
    expect_accessible(page)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sought-Device_77")
    expect(page.get_by_role("link", name=f"Ring {ring.ring}")).to_be_visible()
    drawn(page)
    expect_accessible(page)

    page.keyboard.press("/")
    page.keyboard.type(ring.rows[0]["id"].lower())
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"/transactions/{ring.seqs[0]}/")
    drawn(page)
    expect_accessible(page, ["light"])


AMEND = """
    from django.db import transaction
    from scoring.events.amendments import amend
    from scoring.events.log import locked_log
    with transaction.atomic(), locked_log() as log:
        amend(log, [(seq, values) for seq in seqs], "later.csv")
"""


def test_pending_money_is_drawn_as_pending_and_an_admin_takes_a_payment_back(site):
    ring = site.ring(size=4)
    site.python(AMEND, seqs=ring.seqs[:2], values={"result": "pending"})
    page = site.log_in("admin", at=f"/alerts/{ring.alert}/")
    drawn(page)
    labels = page.evaluate(f"{CY}.edges('[kind = \"money\"]').map((edge) => edge.data('label'))")
    assert sorted(labels) == ["100", "100", "100 pending", "100 pending"]

    page.goto(path := f"/transactions/{ring.seqs[0]}/")
    drawn(page)
    press(page, "Take back")
    page.get_by_role("dialog").get_by_label("Why").fill("A test payment")
    expect_accessible(page)
    press(page, "Continue")
    page.get_by_role("button", name="Take back").click()
    expect(page.get_by_text("Took back 1 transaction.")).to_be_visible()
    page.goto(path)
    expect(page.get_by_text("This transaction was taken back")).to_be_visible()
    expect(rows(page)).to_contain_text("Taken back")
