"""From the day's queue to an approved report and a retrained model, in Chromium against `ringtrace serve`."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from graphml.data.simulator import SMALL, simulate
from tests import needs
from tests.installation import PATIENCE, Installation, wait_until

expect.set_options(timeout=PATIENCE * 1000)
# Cytoscape draws on a canvas, so the test asks it what it has drawn.
GRAPH = "document.getElementById('graph')._cyreg?.cy"
MARKED = f"() => {GRAPH}?.edges().filter(edge => edge.numericStyle('underlay-opacity') > 0).map(edge => edge.id())"
PLACES = f"() => {GRAPH}?.nodes().length && {GRAPH}.nodes().map(node => [node.id(), node.position()])"


@pytest.fixture
def site(tmp_path):
    """Gives a function that logs a user in, in a browser context of their own."""
    chromium, installation = needs.chromium(), Installation(tmp_path / "home")
    transactions, mapping = simulate(**SMALL).write(tmp_path)
    installation.run("ingest", transactions, "--mapping", mapping)
    installation.run("train", "--promote")
    passwords = {role: installation.create_user(role, role) for role in ("analyst", "approver", "admin")}
    errors = []
    with installation.serve() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def log_in(name, password=None):
            page = browser.new_context(base_url=server.url, viewport={"width": 1280, "height": 800}).new_page()
            page.set_default_timeout(PATIENCE * 1000)
            page.on("console", lambda message: message.type in ("error", "warning") and errors.append(message.text))
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.goto("/")
            page.get_by_label("Username").fill(name)
            page.get_by_label("Password").fill(password or passwords[name])
            press(page, "Log in")
            return page

        yield log_in
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go_to(page, name):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=name).click()


def expect_line_after(page, alerts):
    expect(page.locator("tbody tr").nth(alerts)).to_contain_text("review budget ends here")
    expect(page.locator("tbody tr").nth(alerts + 1).get_by_role("link")).to_be_visible()


def places(page):
    return wait_until(lambda: page.evaluate(PLACES), "the graph")


def expect_marked_edges(page):
    """The edges that are marked in the graph are those listed in words."""
    listed = page.locator("#explanation [data-edge]")
    expect(listed.first).to_be_visible()
    edges = sorted(item.get_attribute("data-edge") for item in listed.all())
    wait_until(lambda: sorted(page.evaluate(MARKED) or []) == edges, "the listed edges to be marked")


def test_from_the_queue_to_an_approved_report_and_a_new_model(site):
    approver = site("approver")
    go_to(approver, "Settings")
    approver.get_by_label("Daily review budget").fill("3")
    press(approver, "Save budget")
    expect(approver.get_by_text("The budget is saved.")).to_be_visible()

    analyst = site("analyst")
    expect_line_after(analyst, 3)
    analyst.get_by_role("link", name=re.compile(r"^Ring \d+$")).first.click()
    analyst.get_by_placeholder("Reason").fill("The accounts act together.")
    press(analyst, "Take")
    expect(analyst.get_by_text("Yours", exact=True)).to_be_visible()
    expect_marked_edges(analyst)  # the top transaction's, which nobody asked for

    # Another transaction is explained on request, and its edges are marked without a reload.
    analyst.evaluate("window.sameDocument = true")
    explained = analyst.locator("#explanation").get_by_text("Transaction").first.inner_text().split()[1].rstrip(",")
    other = analyst.locator("tbody tr", has_text="To review").filter(has_not_text=explained).first
    other.get_by_role("button", name="Explain").click()
    expect(analyst.locator("#explanation")).to_contain_text(f"Transaction {other.locator('td').last.inner_text()}")
    expect_marked_edges(analyst)
    assert analyst.evaluate("window.sameDocument")

    analyst.get_by_placeholder("Reason").press("Enter")  # presses no button
    press(analyst, "Fraud")
    expect(analyst.get_by_text("Decided by analyst")).to_be_visible()
    drawn = places(analyst)
    analyst.reload()
    assert places(analyst) == drawn

    press(analyst, "Open case")
    analyst.get_by_label("Note").fill("Called the account holders.")
    press(analyst, "Add note")
    press(analyst, "Draft report")
    narrative = analyst.get_by_label("Narrative")
    expect(narrative).to_have_value(re.compile("^This report concerns .*The accounts act together", re.DOTALL))
    narrative.fill(f"{narrative.input_value()}\n\nThe accounts were closed.")
    press(analyst, "Submit for review")
    go_to(analyst, "Queue")
    expect_line_after(analyst, 2)

    go_to(approver, "Reports")
    approver.get_by_role("link", name="Case 1").click()
    expect(approver.locator(".narrative")).to_contain_text("The accounts were closed.")
    press(approver, "Approve")
    expect(approver.get_by_text("Frozen", exact=True)).to_be_visible()

    admin = site("admin")
    go_to(admin, "Models")
    expect(admin.get_by_label("Kind of model")).to_have_value("ensemble")
    admin.get_by_label("Kind of model").select_option("trees")
    press(admin, "Retrain")
    expect(admin.get_by_role("progressbar", name="Training")).to_be_visible()
    expect(admin.locator("#training")).to_contain_text(re.compile("Finished|Failed"))
    expect(admin.locator("#training")).to_contain_text("made model 2", timeout=5000)
    press(admin, "Promote")
    expect(admin.get_by_role("row", name="Model 2")).to_contain_text("Live")
    go_to(admin, "Users")
    admin.get_by_label("Username").fill("auditor")
    admin.get_by_label("Analyst works").uncheck()
    admin.get_by_label("Auditor reads").check()
    press(admin, "Add user")

    auditor = site("auditor", admin.locator("#first-password").inner_text())
    go_to(auditor, "Audit log")
    logged = set()
    for name in ("analyst", "approver", "admin"):
        auditor.get_by_label("User", exact=True).fill(name)
        press(auditor, "Filter")
        auditor.wait_for_url(f"**actor={name}")
        logged |= {" ".join(row.locator("td").all_inner_texts()[1:3]) for row in auditor.locator("tbody tr").all()}
    assert logged >= {
        "approver Settings budget changed",
        *(f"analyst {step}" for step in ["User logged in", "Alert taken", "Explanation requested", "Alert decided"]),
        *(f"analyst {step}" for step in ["Case opened", "Case note added"]),
        *(f"analyst Report {step}" for step in ["composed", "edited", "submitted"]),
        "approver Report approved",
        *(f"admin {step}" for step in ["Training started", "Model trained", "Model promoted", "User created"]),
    }
    go_to(admin, "Audit log")
    expect(admin.get_by_label("Action")).to_contain_text("Case opened")
    expect(admin.locator("body")).not_to_contain_text("report", ignore_case=True, timeout=5000)
