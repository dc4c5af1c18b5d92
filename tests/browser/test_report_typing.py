"""Nothing typed on a report's pages is lost, or replaced without a question."""

import pytest
from playwright.sync_api import expect

from tests.browser.site import expect_accessible, press
from tests.browser.test_reports import editor_of_a_new_report, type_at_the_end

pytestmark = pytest.mark.slow

FAILED_DRAFT = """
from django.utils import timezone
user, now = User.objects.get(username=name), timezone.now()
failure = {"state": "failed", "cause": "time_out", "error": "It took too long.", "finished_at": now}
Draft.objects.create(report_id=report, actor=user, model="small", revision=0, **failure)
"""


def open_the_form(page):
    page.get_by_role("navigation", name="Parts of the report").get_by_role("link", name="Filing form").click()
    page.wait_for_url("**/form/**")


def open_subject(page, name):
    open_the_form(page)
    subject = page.locator(".subject").filter(has_text=name).first
    subject.evaluate("details => details.open = true")
    return subject


def test_the_form_outlasts_a_victims_undoing_a_link_a_clash_and_submit(site):
    page = editor_of_a_new_report(site, "typist")
    open_the_form(page)
    name = page.locator(".subject > summary > b").first.inner_text()
    subject = open_subject(page, name)
    subject.get_by_label("Occupation or business").fill("Courier")
    subject.get_by_role("button", name="This is a victim").click()
    press(page, "Not a victim")
    expect(page.get_by_role("heading", name="Victims")).to_have_count(0)
    expect(open_subject(page, name).get_by_label("Occupation or business")).to_have_value("Courier")

    subject.get_by_label("City").fill("Boston")
    page.get_by_role("link", name="Evidence", exact=True).click()
    page.wait_for_url("**/evidence/")
    expect(open_subject(page, name).get_by_label("City")).to_have_value("Boston")

    other = site.log_in("typist", "analyst", at=page.url)
    other.get_by_label("Another kind of activity").fill("Refund abuse")
    press(other, "Save and check")
    expect(other.get_by_text("The form is saved.")).to_be_visible()
    page.get_by_label("Note to FinCEN").fill("FIN-2020")
    press(page, "Submit for review")
    expect(page.get_by_text("The form was changed since you opened it.")).to_be_visible()
    site.errors[:] = [error for error in site.errors if "status of 409" not in error]
    page.wait_for_load_state()
    press(page, "Submit for review")
    expect(page.get_by_text("In review", exact=True)).to_be_visible()
    open_the_form(page)
    expect(page.get_by_label("Note to FinCEN")).to_have_value("FIN-2020")
    expect(page.get_by_label("Another kind of activity")).to_have_value("Refund abuse")


def test_ones_own_text_is_replaced_only_on_request_and_a_typed_fact_is_kept(site):
    address = editor_of_a_new_report(site, "careful").url
    page, questions = site.log_in("careful", "analyst", at=address), []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    type_at_the_end(page, " My own words.")
    expect(page.get_by_text("Saved and checked", exact=True)).to_be_visible()
    site.python(FAILED_DRAFT, name="careful", report=address.split("/")[-2])
    page.get_by_label("Fact", exact=True).fill("The holder called")
    page.reload()
    press(page, "Use the composed draft")
    assert len(questions) == 1 and "Replace the narrative" in questions[0]
    press(page, "Submit for review")
    expect(page.get_by_label("Fact", exact=True)).to_be_focused()
    page.get_by_label("Source").fill("Call log")
    press(page, "Add fact")
    expect(page.locator("#facts .timeline")).to_contain_text("The holder called")
    expect(page.get_by_label("Fact", exact=True)).to_have_value("")
    assert page.get_by_role("textbox", name="Narrative").input_value().endswith("My own words.")
    expect_accessible(page)
