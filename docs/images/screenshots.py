"""The script that makes the screenshots in this folder, from simulated data. From the repository's root:

python -m docs.images.screenshots [--home HOME]

HOME is one of the ensemble that the browser tests left in BROWSER_TESTS_CACHE. It saves training, and is copied first.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from tests import needs
from tests.browser.site import Site, prepare, press, staged
from tests.installation import Installation, wait_until

FOLDER = Path(__file__).parent
WINDOW = {"width": 1360, "height": 880}
SCENE = """
    from datetime import timedelta

    from investigations.alerts.decisions import decide_alert
    from investigations.alerts.assignment import take_alert
    from investigations.models import Queue
    from investigations.queues.actions import save_queue
    from investigations.queues.routing import route_alerts

    ana, ben = User.objects.get(username="ana"), User.objects.get(username="ben")
    alerts = list(Alert.objects.filter(state="open").order_by("-expected_loss"))
    for place, alert in enumerate(alerts):
        raised = alert.created_at - timedelta(hours=3 + place * 13 % 80)
        Alert.objects.filter(pk=alert.pk).update(created_at=raised, handling_seconds=60 + place * 7)
    route_alerts(Alert.objects.all())
    shown = next(alert for alert in alerts if alert.ring)
    save_queue(ben, Queue.in_use()[-1], budget=14)
    others = [alert for alert in alerts if alert != shown]
    for alert in [each for each in others if not each.ring][1::3]:
        verdict = "fraud" if alert.risk > 0.7 else "legitimate"
        decide_alert(ben, alert, verdict, "Checked with the customer", alert.revision, spare_own=False)
    take_alert(ben, others[2])
    result = take_alert(ana, shown).pk
"""
RAISED = "result = Job.objects.filter(kind='rings', state='done').exists()"
EXPLAINING = "result = Job.objects.filter(kind='explain', state__in=['queued', 'running']).exists()"


def save(page: Page, name: str) -> None:
    page.wait_for_load_state("networkidle")
    page.wait_for_timeout(1000)
    page.screenshot(path=FOLDER / f"{name}.png")


def tour(site: Site) -> None:
    page = site.log_in("ana", "analyst", viewport=WINDOW)
    lead = site.log_in("ben", "approver", viewport=WINDOW)
    wait_until(lambda: site.python(RAISED), "the first alerts")
    alert = f"/alerts/{site.python(SCENE)}/"
    page.goto(alert)
    expect(page.locator("#explanation .spinner")).to_have_count(0)
    wait_until(lambda: not site.python(EXPLAINING), "the queue's reasons")
    page.goto("/")
    save(page, "queue")
    page.goto(alert)
    page.get_by_label("Then take the next alert").uncheck()
    page.get_by_role("radio", name="Fraud").check()
    press(page, "Acts as a ring")
    save(page, "ring")
    page.emulate_media(color_scheme="dark")
    page.locator("#members").evaluate("panel => panel.scrollIntoView()")
    save(page, "members")
    page.emulate_media(color_scheme="light")
    press(page, "Save verdict")
    press(page, "Block identifiers")
    save(page, "block")
    press(page, "Block the ticked")
    press(page, "Open case")
    page.get_by_label("Note", exact=True).fill("Called two of the senders. Neither knows the account that was paid.")
    press(page, "Add note")
    save(page, "case")
    press(page, "Draft report")
    save(page, "report")
    page.goto("/explorer/?when=score+>%3D+0.1&group=payee&rank=fraud")
    save(page, "explorer")
    lead.goto("/overview/")
    save(lead, "overview")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--home", type=Path)
    home = parser.parse_args().home
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder, "home"))
        if home:
            shutil.copytree(home, installation.home)
        else:
            prepare(installation, Path(folder))
        with staged(installation) as stage, sync_playwright() as playwright:
            tour(Site(stage, playwright.chromium.launch(executable_path=needs.chromium())))


if __name__ == "__main__":
    main()
