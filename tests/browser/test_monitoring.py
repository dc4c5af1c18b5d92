import pytest
from playwright.sync_api import expect

from tests.browser.site import expect_accessible, go_to, press


@pytest.mark.slow
def test_an_admin_follows_a_notice_to_the_charts_and_sets_an_option(site):
    page = site.log_in("watcher", "admin", at="/notices/")
    site.python("""
        from accounts.models import User
        from celery_app.job_kinds import work_for
        from graphml.progress import silent
        from jobs.runner import run_here
        from monitoring.notices.inbox import NewNotice, mark_read, send_notices
        run_here("monitor", work_for("monitor"), silent)
        mark_read(user := User.objects.get(username="watcher"))
        send_notices([(user, NewNotice("browser", "shift", "<i>device is empty.", link="/monitoring/"))])
        result = None
    """)
    page.reload()
    expect(page.get_by_role("link", name="Notices")).to_contain_text("unread")
    expect_accessible(page)
    page.get_by_role("listitem").filter(has_text="<i>device is empty.").get_by_role("button", name="Open").click()
    expect(page.get_by_role("img", name="Fill rate over time")).to_be_visible()
    expect(page.get_by_role("img", name="Edges by type over time")).to_be_hidden()
    page.get_by_text("Other measures").click()
    for title in ("Edges by type", "Mean degree", "New-entity rate", "Match rate", "Rings", "Feature drift"):
        chart = page.get_by_role("img", name=f"{title} over time")
        assert chart.locator("path").first.bounding_box()["width"] > 10
    page.get_by_label("Feature", exact=True).select_option("channel")
    expect(page.locator("#feature_drift figcaption")).to_have_text("channel")
    expect_accessible(page)

    go_to(page, "Monitoring")
    page.get_by_role("link", name="Options").click()
    page.get_by_label("Longest silence").fill("36")
    press(page, "Save")
    expect(page.get_by_text("The options are saved.")).to_be_visible()
    expect(page.get_by_label("Longest silence")).to_have_value("36")
