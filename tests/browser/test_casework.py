"""Deciding alerts and working cases, in Chromium against `ringtrace serve`."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.site import expect_accessible, go_to, press

pytestmark = pytest.mark.slow

STATE = "result = list(Alert.objects.values_list('state', 'verdict').get(pk=pk))"
LABELS = """
    facts = Fact.objects.filter(transaction__in=seqs, name="label").order_by("seq")
    known = dict(facts.values_list("transaction", "value"))
    result = [known.get(seq, "") for seq in seqs]
"""
BLOCKED = "result = ListEntry.objects.filter(entity__value=value, ended_at=None).exists()"


def key(page, *keys):
    page.wait_for_load_state()
    for each in keys:
        page.keyboard.press(each)


def leave(page, *keys):
    """Press keys of which the last loads another page."""
    with page.expect_navigation():
        key(page, *keys)


def test_the_whole_loop_works_from_the_keyboard(site):
    first, second = site.ring(amount="9000000"), site.ring(amount="8000000")
    page = site.log_in("kim", "analyst")
    site.python(
        """
        from investigations.alerts.assignment import assign_alert
        kim = User.objects.get(username="kim")
        for alert in Alert.objects.filter(pk__in=ids):
            assign_alert(kim, alert, kim)
        """,
        ids=[first.alert, second.alert],
    )
    leave(page, "n")
    expect(page).to_have_url(f"/alerts/{first.alert}/")
    leave(page, "j")
    expect(page).to_have_url(f"/alerts/{second.alert}/")
    leave(page, "k")
    expect_accessible(page)

    key(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Verdict: legitimate")
    key(page, "2", "Escape", "/")  # no key of the page works behind a dialog
    expect(page.get_by_label("Search", exact=True)).to_be_focused()
    expect(page.get_by_role("radio", name="Legitimate")).not_to_be_checked()

    key(page, "Escape", "1", "Enter")  # not without a reason
    leave(page, "ArrowDown", "Enter")
    expect(page).to_have_url(f"/alerts/{second.alert}/")
    expect(page.locator("#last-decision")).to_contain_text(f"You decided Ring {first.ring}: Acts as a ring")
    assert site.python(LABELS, seqs=first.seqs) == ["fraud"] * 3

    device = first.rows[0]["device"]
    key(page, "b")
    expect(page.get_by_label(f"Block device {device}")).to_be_checked()
    expect_accessible(page)
    expect(page.get_by_role("button", name="Block the ticked")).to_be_focused()
    leave(page, "Enter")
    expect(page).to_have_url(f"/alerts/{second.alert}/")
    assert site.python(BLOCKED, value=device)

    leave(page, "u")
    expect(page).to_have_url(f"/alerts/{first.alert}/")
    expect(page.get_by_text(f"undid the verdict of fraud on alert {first.alert}")).to_be_visible()
    assert (site.python(LABELS, seqs=first.seqs), site.python(BLOCKED, value=device)) == ([""] * 3, False)

    for each in (second, first):  # so that other tests find the top of the queue free
        page.goto(f"/alerts/{each.alert}/")
        page.get_by_label("Then take the next alert").uncheck()
        key(page, "3")
        page.keyboard.type("1 call, no answer")
        leave(page, "Enter")
        assert site.python(STATE, pk=each.alert) == ["decided", "inconclusive"]


def test_roles_and_exceptions_outlast_a_reload_and_a_stale_refusal(site):
    rows = [site.row(device="den") for _ in range(4)]
    victim, bystander = rows[0]["payer"], rows[1]["payer"]
    ring = site.store([*rows, site.row(payer=victim)])
    page = site.log_in("lee", "analyst", at=f"/alerts/{ring.alert}/")
    page.get_by_label("Then take the next alert").uncheck()
    page.get_by_label("Reason", exact=True).fill("One device")
    page.get_by_label(f"Role of {victim}").select_option("victim")
    page.get_by_label(f"Leave out {bystander}").check()
    page.locator(f"[type=checkbox][name=left_out][value='{ring.seqs[2]}']").check()
    with page.expect_response("**/seen/"):
        page.reload()
    coverage = page.locator("#coverage")
    expect(coverage).to_contain_text(re.compile(r"Covers 2 transactions.*left out 2.*Spares 1 own purchase", re.S))

    joined = site.store([site.row(device="den")])
    page.get_by_role("radio", name="Fraud").check()
    press(page, "Save verdict")
    expect(page.get_by_text("has changed since you opened it")).to_be_visible()
    site.expect_refusal(409)
    expect(page.locator("#unseen-changes")).to_contain_text("1 transaction joined")
    expect(page.get_by_label(f"Role of {victim}")).to_have_value("victim")
    expect(coverage).to_contain_text("Covers 3 transactions")
    press(page, "Save verdict")
    expect(page.get_by_label("Decision", exact=True)).to_contain_text(re.compile("Decided by lee.*One device", re.S))
    assert site.python(LABELS, seqs=ring.seqs + joined.seqs) == ["fraud", "", "", "fraud", "", "fraud"]
    expect_accessible(page)

    key(page, "u")
    page.keyboard.type("Second thoughts")
    leave(page, "Enter")
    assert site.python(STATE, pk=ring.alert) == ["open", ""]


def test_the_keys_still_work_after_going_back(site):
    page = site.log_in("analyst", at=f"/alerts/{site.ring().alert}/")
    page.locator("#members a.name").first.click()
    page.wait_for_url("**/entities/*/")
    page.go_back()
    expect(page.locator("#members a.name").first).to_be_visible()
    key(page, "2")
    expect(page.get_by_role("radio", name="Legitimate")).to_be_checked()


def test_a_case_from_its_opening_to_its_merge(site, tmp_path):
    rings = [site.ring(), site.ring()]
    page = site.log_in("max", "analyst", at=f"/alerts/{rings[0].alert}/")
    leave(page, "c")
    kept = page.url
    page.goto(f"/alerts/{rings[1].alert}/")
    leave(page, "c")
    key(page, "r")
    page.keyboard.type("Called the account holders.")
    (letter := tmp_path / "letter.html").write_text("<h1>Dear bank</h1>")
    page.get_by_label("File", exact=True).set_input_files(letter)
    with page.expect_navigation():
        press(page, "Attach")
    leave(page, "r", "Control+Enter")  # the note is still there
    expect(page.get_by_label("Note", exact=True)).to_be_empty()
    with page.expect_download() as download:
        page.get_by_role("link", name="letter.html").click()
    assert download.value.path().read_text() == letter.read_text()

    lead = site.log_in("approver", at=page.url)
    press(lead, "Edit")
    lead.get_by_label("Status", exact=True).select_option("waiting")
    with lead.expect_navigation():
        press(lead, "Save")
    key(page, "e")
    page.get_by_role("dialog").get_by_label("Title").fill("Two farms")
    leave(page, "Enter")
    site.expect_refusal(409)
    expect(page.get_by_role("dialog").get_by_label("Title")).to_have_value("Two farms")
    expect_accessible(page)
    press(page, "Save")
    expect(page.locator(".heading")).to_contain_text(re.compile(r"Two farms\s*Waiting"))

    press(page, "Merge")
    page.get_by_label("Into case number").fill(kept.split("/")[-2])
    press(page, "Merge the cases")
    expect(page).to_have_url(kept)
    expect(page.locator("#timeline")).to_contain_text("Called the account holders.")
    expect_accessible(page)
    go_to(page, "Cases")
    expect_accessible(page)
    leave(page, "j", "Enter")
    expect(page).to_have_url(kept)


def test_a_pages_first_requests_carry_their_token_however_late_its_script_arrives(site):
    page = site.log_in("analyst", at="/cases/")
    page.route("**/shortcuts.js", lambda route: None)  # held until it is unrouted
    with page.expect_response("**/seen/") as seen:
        with page.expect_event("requestfinished", lambda request: request.url.endswith("htmx.min.js")):
            page.goto(f"/alerts/{site.ring().alert}/", wait_until="commit")
        page.wait_for_function("document.readyState !== 'loading'")
        page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        page.unroute("**/shortcuts.js")
    assert seen.value.status == 204


def test_a_part_that_fails_to_load_says_so_and_can_be_tried_again(site):
    page = site.log_in("analyst", at="/cases/")
    page.route("**/members/", lambda route: route.fulfill(status=503), times=1)
    page.goto(f"/alerts/{site.ring().alert}/")
    expect(page.locator("#members")).to_contain_text("could not be loaded")
    site.expect_refusal(503)
    press(page, "Try again")
    expect(page.locator("#members tbody tr")).to_have_count(6)


def test_the_navigation_fits_the_narrowest_window_for_someone_with_every_role(site):
    page = site.log_in("someone.with.a.very.long.name", "analyst", "approver", "admin", "auditor", at="/cases/")
    page.evaluate("document.fonts.ready")
    for bar in (".top", ".top nav"):
        assert page.locator(bar).evaluate("bar => bar.scrollWidth - bar.clientWidth") == 0
    assert page.get_by_label("Search", exact=True).bounding_box()["width"] >= 160


def test_the_theme_follows_the_system_until_one_is_chosen(site):
    page = site.log_in("analyst", at="/cases/", color_scheme="dark")
    light, dark = "rgb(245, 246, 248)", "rgb(15, 18, 24)"
    expect(page.locator("body")).to_have_css("background-color", dark)
    press(page, "analyst")
    press(page, "Light")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)
    press(page, "analyst")
    press(page, "System")
    expect(page.locator("body")).to_have_css("background-color", dark)


def test_an_admin_retrains_and_adds_an_auditor_who_logs_in_and_reads_the_log(site):
    admin = site.log_in("admin", at="/models/")
    press(admin, "Retrain")
    expect(admin.locator("#training")).to_contain_text(re.compile("Finished|Failed"))
    expect(admin.locator("#training")).to_contain_text("made model", timeout=5000)
    expect_accessible(admin)
    go_to(admin, "Settings")
    admin.get_by_role("link", name="Users").click()
    admin.get_by_label("Username").fill("nora")
    admin.get_by_label("Analyst works").uncheck()
    admin.get_by_label("Auditor reads").check()
    press(admin, "Add user")
    password = admin.locator("#first-password").inner_text()
    expect_accessible(admin)

    auditor = site.visitor()
    auditor.goto("/audit/?actor=admin")
    expect_accessible(auditor)
    auditor.get_by_label("Username").fill("nora")
    auditor.get_by_label("Password").fill(password)
    press(auditor, "Log in")
    expect(auditor.locator("tbody")).to_contain_text(re.compile("User created.*Training started", re.S))
    expect_accessible(auditor)


def test_a_member_who_is_left_out_shows_no_role(site):
    ring = site.ring()
    mule = ring.rows[0]["payer"]
    site.python("RingParty.objects.filter(entity__value=name).update(role='mule')", name=mule)
    page = site.log_in("analyst", at=f"/alerts/{ring.alert}/")
    role, box = page.get_by_label(f"Role of {mule}"), page.get_by_label(f"Leave out {mule}")
    expect(role).to_have_value("mule")
    box.check()
    expect(role).to_have_value("")
    expect(page.locator("#coverage")).to_contain_text("It clears 1 member")
    box.uncheck()
    expect(role).to_have_value("mule")


def test_what_is_typed_for_a_dialog_is_no_shortcut(site):
    page = site.log_in("analyst", at=f"/alerts/{site.ring().alert}/")
    dialog = page.locator("#escalate")
    dialog.evaluate("dialog => { dialog.querySelector('[autofocus]').autofocus = false; dialog.showModal() }")
    expect(page.locator("#escalate-note")).to_be_focused()
    dialog.get_by_role("button", name="Close").focus()
    page.keyboard.type("A ?")  # the space closes it
    expect(page.locator("dialog[open]")).to_have_count(0)
    page.keyboard.press("Escape")
    page.keyboard.press("?")
    expect(page.locator("#keys")).to_be_focused()
