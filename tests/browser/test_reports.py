import pytest
from playwright.sync_api import expect

from tests.browser.site import expect_accessible, press
from tests.investigations.reports.fincen_rules import accepted, narrative, parties, text

pytestmark = pytest.mark.slow

OPEN_CASE = """
from investigations.alerts.decisions import decide_alert
from investigations.cases.actions import open_case
from investigations.reports.institution import save_institution
from ringtrace.demo_reports import INSTITUTION
save_institution(None, INSTITUTION)
user = User.objects.get(username=name)
result = open_case(user, Alert.objects.get(pk=alert)).pk
alert = Alert.objects.get(pk=alert)
decide_alert(user, alert, "fraud", "One device", alert.revision)
"""
CLAIM = "The holders also lost USD 7,431.55 elsewhere 🙂."


def editor_of_a_new_report(site, name):
    page = site.log_in(name, "analyst")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/cases/{site.python(OPEN_CASE, name=name, alert=site.ring().alert)}/")
    press(page, "Draft report")
    expect(page.locator("#marks .mark.supported").first).to_be_attached()
    return page


def type_at_the_end(page, words):
    page.get_by_role("textbox", name="Narrative").press("Control+End")
    page.keyboard.insert_text(words)


def test_from_case_to_download(site):
    page = editor_of_a_new_report(site, "writer")
    expect(page.get_by_text("Composed by Ringtrace")).to_be_visible()
    line = page.locator("#marks .mark", has_text="totaling").first.evaluate("mark => mark.getClientRects()[0].toJSON()")
    page.mouse.click(line["x"] + line["width"] / 2, line["y"] + line["height"] / 2)
    expect(page.locator("#sentence tbody tr")).to_have_count(3)

    type_at_the_end(page, f"\n\n🙂 It is odd. {CLAIM}")
    expect(page.locator("#marks .mark.contradicted")).to_have_text(CLAIM)
    expect(page.locator("#check")).to_contain_text("1 contradicted")
    expect_accessible(page)
    page.get_by_label("Fact", exact=True).fill(CLAIM)
    page.get_by_label("Source").fill("Letter from their bank")
    press(page, "Add fact")
    expect(page.locator("#check")).to_contain_text("0 contradicted")

    # Leaving at once, before the autosave's pause is over, loses nothing.
    type_at_the_end(page, " Nothing explains it.")
    page.get_by_label("Parts of the report").get_by_role("link", name="Filing form").click()
    press(page, "Our customers")
    page.locator(".subject > summary").first.click()
    page.get_by_label("Last or organization name").first.fill("Müller")
    page.get_by_label("Date of birth").first.fill("31.2.1980")
    page.get_by_label("Identity theft").check()
    press(page, "Save and check")
    expect(page.get_by_label("Date of birth").first).to_have_accessible_description("Write a past date as YYYY-MM-DD.")
    expect_accessible(page)
    page.get_by_label("Date of birth").first.fill("1980-02-21")
    page.keyboard.press("Enter")
    expect(page.locator("#as-filed")).to_contain_text("Date of birth: 1980-02-21")
    press(page, "Add it")  # that the other subjects are not identified
    expect(page.get_by_text("No filing problems")).to_be_visible()
    press(page, "Submit for review")
    expect(page.get_by_text("In review", exact=True)).to_be_visible()

    review = site.log_in("reviewer", "approver", at=page.url)
    review.on("dialog", lambda dialog: dialog.accept())
    review.locator("#marks").get_by_role("button", name=CLAIM).click()
    expect(review.locator("#sentence")).to_contain_text("Letter from their bank")
    press(review, "Approve")
    expect(review.get_by_text("unticked sentence")).to_be_visible()
    site.errors[:] = [error for error in site.errors if "status of 400" not in error]
    boxes = review.locator(".confirmation").get_by_role("checkbox")
    boxes.first.check()
    expect(review.locator("#unconfirmed")).to_have_text(str(boxes.count() - 1))
    review.get_by_role("link", name="Narrative").click()
    expect(boxes.first).to_be_checked()
    for box in boxes.all():
        box.check()
    expect(review.locator("#unconfirmed")).to_have_text("0")
    expect_accessible(review)
    press(review, "Approve")
    with review.expect_download() as download:
        review.get_by_role("link", name="FinCEN XML").click()
    (activity,) = accepted(download.value.path().read_bytes())
    assert "Nothing explains it." in narrative(activity)
    assert text(parties(activity, 33)[0], "*/RawEntityIndividualLastName") == "Muller"

    press(review, "Record BSA id")
    review.get_by_label("BSA id", exact=True).fill("31000012345678")
    press(review, "Record")
    expect(review.get_by_text("Filed", exact=True)).to_be_visible()


def test_typing_in_an_overtaken_window_loses_nothing(site):
    first = editor_of_a_new_report(site, "twice")
    second = site.log_in("twice", "analyst", at=first.url)
    type_at_the_end(first, " First window.")
    expect(first.get_by_text("Saved and checked", exact=True)).to_be_visible()
    type_at_the_end(second, " Second window.")
    expect(second.locator(".diff del")).to_have_text("First")
    site.errors[:] = [error for error in site.errors if "status of 409" not in error]
    press(second, "Save mine as a new version")
    second.get_by_role("link", name="Versions").click()
    expect(second.locator(".diff ins")).to_have_text("Second")
    expect_accessible(second)
