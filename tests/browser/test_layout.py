"""Every page, with its dialogs, menus and folds, in narrow windows. The list of pages comes from the routes."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from accounts import urls as account_urls
from frontend import urls as page_urls
from tests.browser.test_reports import OPEN_CASE
from tests.installation import wait_until

pytestmark = pytest.mark.slow

WIDTHS = (390, 768, 1024)
FAULTS = (Path(__file__).parent / "layout_faults.js").read_text()
LONG = "a.name.with.no.space.in.it.that.is.wider.than.a.phone@accounts.example.com"

# For each kind of address, the ids to visit it with.
EXAMPLES = """
    from pathlib import Path
    from django.conf import settings
    from django.core.files.base import ContentFile
    from investigations.graph.snapshots import save_snapshot
    from investigations.reports.workflow import start_report
    from scoring.decisions.named_lists import create_list
    from scoring.imports.uploads import upload
    from scoring.rules.actions import RuleTerms, create_rule
    from scoring.sources.pulls.actions import PullSettings, add_pull, set_paused

    user = User.objects.get(username=name)
    files = {"transactions": rows, "labels": "id,fraud\\nnobody,1\\n"}
    drafts = [upload(user, kind, ContentFile(text.encode(), f"{kind}.csv")).pk for kind, text in files.items()]
    (folder := Path(settings.HOME).parent / "a folder that is pulled from").mkdir(exist_ok=True)
    set_paused(user, pull := add_pull(user, None, PullSettings(str(folder))), True)
    result = {
        "alerts": [ring["alert"], lone["alert"]],
        "cases": [case],
        "data": [Import.objects.earliest("pk").pk, *drafts],
        "entities": [Entity.objects.get(value=lone["rows"][0]["payer"]).pk],
        "explanations": [Score.objects.filter(transaction=ring["seqs"][0]).latest("pk").pk],
        "models": list(TrainedModel.objects.values_list("pk", flat=True)),
        "named-lists": [create_list(user, "Seen in a narrow window").pk],
        "pulls": [pull.pk],
        "reports": [start_report(user, Case.objects.get(pk=case)).pk],
        "rules": [create_rule(user, "x" * 80, RuleTerms("amount > 4000", "review"), "shadow").pk],
        "settings": [Queue.objects.earliest("pk").pk],
        "snapshots": [save_snapshot(user, "As found", {"alert": ring["alert"]}, case).pk],
        "transactions": ring["seqs"][:1],
        "users": [user.pk],
    }
"""
MEASURE = """
    from celery_app.job_kinds import work_for
    from graphml.progress import silent
    from jobs.runner import run_here
    run_here("monitor", work_for("monitor"), silent)
"""
READING = "result = Job.objects.filter(kind='inspect', state__in=['queued', 'running']).exists()"
QUERIES = {"search/": "?q=Payer", "transactions/": "?alert={alerts[0]}"}
# Any other route must answer with a page, a part of one, a file, or 405.
NOT_PAGES = (
    *(r"alerts/.*/(next|previous)/", "rings/", r"notices/.*/read/"),  # redirects
    *("attachments/", r".*\.(csv|toml)", r"reports/.*/files/"),  # files
    *("graph/$", r"decisions/.*/offer/", r"reports/.*/sentences/", r"data/pulls/.*/progress/"),  # parts of pages
)
# These need a stranger, a second factor or a sign-on provider.
LOGGING_IN = r"accounts/(login|recovery-codes|second-factor|sign-on|<slug)"


@pytest.fixture
def examples(site):
    name = "narrow-window"
    site.python("session_of(name, ['analyst', 'approver', 'admin', 'auditor'])", name=name)
    ring, lone = site.ring(), site.store([site.row(payer=LONG)])
    case = site.python(OPEN_CASE, name=name, alert=site.ring().alert)
    row = site.row(created_at="2025-01-01T00:00:00Z")
    rows = f"{','.join(site.columns)}\n{','.join(row[column] for column in site.columns)}\n"
    ids = site.python(EXAMPLES, name=name, ring=vars(ring), lone=vars(lone), case=case, rows=rows)
    site.python(MEASURE)
    wait_until(lambda: not site.python(READING), "the uploads to be read")
    return site.log_in(name, at="/account/"), ids


def addresses(ids):
    routes = [str(each.pattern) for each in page_urls.urlpatterns]
    routes += [f"accounts/{each.pattern}" for each in account_urls.urlpatterns]
    for route in sorted(routes):
        if any(re.match(pattern, route) for pattern in (*NOT_PAGES, LOGGING_IN)):
            continue
        kind = "pulls" if route.startswith("data/pulls/") else route.split("/")[0]
        examples = ids.get(kind, [0]) if "<" in route else [0]
        for pk in examples:
            yield "/" + re.sub(r"<.*?>", str(pk), route) + QUERIES.get(route, "").format(**ids)


def is_page(page, address):
    answer = page.request.get(address, max_redirects=0)
    assert answer.status in (200, 204, 405), f"{address} answers {answer.status}. Give it an example."
    return answer.body().startswith(b"<!doctype html>") and "content-disposition" not in answer.headers


def faults_of(page):
    expect(page.locator(".loading:is([hx-get], [hx-post]), #graph-panel[aria-busy=true]")).to_have_count(0)
    page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        yield from (f"{page.url} at {width}: {fault}" for fault in page.evaluate(FAULTS))


def test_every_page_fits_a_narrow_window(site, examples):
    page, ids = examples
    pages = [address for address in addresses(ids) if is_page(page, address)]
    assert {"/", "/monitoring/", f"/reports/{ids['reports'][0]}/form/"} <= set(pages)
    faults = []
    for address in pages:
        page.goto(address)
        faults += faults_of(page)

    page.goto("/")
    page.get_by_label("Select all on this page").check()
    page.get_by_role("combobox", name="Search").fill("Payer")
    expect(page.locator(".suggestions li").first).to_be_visible()
    faults += faults_of(page)

    stranger = site.visitor()
    stranger.goto("/accounts/login/")
    faults += faults_of(stranger)
    assert not faults, "\n".join(faults)


def test_an_x_between_digits_is_drawn_as_an_x(site):
    page = site.visitor()
    page.goto("/accounts/login/")
    widths = page.evaluate("""async () => {
        await document.fonts.ready;
        const label = document.querySelector("label").appendChild(document.createElement("span"));
        label.style.fontSize = "100px";
        const pen = Object.assign(document.createElement("canvas").getContext("2d"), {font: '100px "Inter Variable"'});
        const on_page = (text) => Object.assign(label, {textContent: text}).getBoundingClientRect().width;
        const on_canvas = (text) => pen.measureText(text).width;
        return [on_page, on_canvas].map((width) => [width("1x3"), width("1\u00d73")]);
    }""")
    assert [typed != times for typed, times in widths] == [True, True]
