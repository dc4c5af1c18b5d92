import pytest
from playwright.sync_api import expect

from tests.browser.site import expect_accessible, press


@pytest.mark.slow
def test_an_admin_cancels_a_training_and_promotes_a_worse_model_with_a_reason_and_rolls_back(site):
    live = site.python("result = TrainedModel.objects.get(is_live=True).pk")
    # A training that another machine holds: it stays as it is until it is cancelled.
    site.python("""
        job = Job.objects.create(kind="train", state="running", lease="elsewhere", lease_until="2999-01-01T00:00Z")
        result = job.pk
    """)
    page = site.log_in("admin", at="/models/")
    page.on("dialog", lambda dialog: dialog.accept())
    site.python("LossCurves(job=Job.objects.get(lease='elsewhere'), losses={'trees': [[0.3, 0.4], [0.2, 0.3]]}).save()")
    expect(page.get_by_role("img", name="Log loss of trees")).to_be_visible()
    press(page, "Cancel training")
    expect(page.locator("#training")).to_contain_text("Cancelled by admin")

    expect(page.get_by_role("button", name="Train trees without history")).to_be_hidden()
    page.get_by_text("Train another kind").click()
    press(page, "Train trees without history")
    page.locator("#training").get_by_role("link").click()
    expect(page.locator("#comparison")).to_contain_text("It is worse than the live model")
    expect_accessible(page)
    with page.expect_download() as card:
        page.get_by_role("link", name="Export model card").click()
    assert "It has never been live." in card.value.path().read_text()

    # The other tests' alerts must not be scored again, so the score job is kept waiting.
    site.python("""
        from django.db import IntegrityError
        while not Job.objects.filter(lease="held").exists():
            try:
                Job.objects.create(kind="score", state="running", lease="held", lease_until="2999-01-01T00:00Z")
            except IntegrityError:
                pass
    """)
    try:
        press(page, "Promote…")
        page.get_by_label("Why should it go live?").fill("The device feed is down.")
        press(page, "Promote anyway")
        press(page, f"Roll back to model {live}")
        expect(page.get_by_role("status")).to_contain_text(f"Model {live} is live again")
    finally:
        site.python("Job.objects.filter(lease='held').delete()")
