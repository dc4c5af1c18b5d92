"""What a role without access sees must not depend on whether a report exists, not even by a gap between ids."""

import re
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import get_resolver

from investigations.cases.actions import add_note
from investigations.reports import workflow
from investigations.reports.draft_job import request_draft
from investigations.reports.exports.actions import export_file, record_view
from investigations.reports.filing import record_bsa_id
from investigations.reports.institution import save_institution
from jobs.queue import enqueue
from ringtrace.demo_reports import INSTITUTION
from tests.investigations.reports.filer import approved, case_of, drafted, write

BSA_ID, WORD = "31000012345678", "zanzibar"
PAGES = [
    *("/", "/overview/", "/cases/", "/cases/{case}/", "/alerts/{alert}/", "/models/", "/users/", "/reports/"),
    *("/audit/", "/audit/?action=report.approved", "/audit/?actor=pia", "/settings/institution/", "/healthz"),
    *(f"/search/?q={words}" for words in (BSA_ID, WORD, "report", "{report}", "farm0")),
    *(f"/reports/{{report}}/{part}" for part in ("", "form/", "history/", "files/fincen.xml", "drafting/")),
]
ROUTES = [
    *("reports", "reports?case={case}", "reports/batches", "reports/{report}", "reports/{report}/fincen.xml"),
    *("cases", "cases/{case}", "cases/{case}/timeline", "overview", "models", "audit", "jobs", "feed"),
    f"search?q={BSA_ID}",
]
CHANGING = (
    r"[A-Za-z0-9]{64}|\d+ min|\d\d:\d\d(:[\d.]+)?|\d+\.\d+(e-\d+)?|.*ringtrace_http.*\n"  # tokens, clock, traffic
)


def plain_paths(patterns, prefix="/"):
    """Every route that takes no id, so that a new page or list is covered without being named here."""
    for each in patterns:
        path = f"{prefix}{each.pattern}"
        if hasattr(each, "url_patterns"):
            yield from plain_paths(each.url_patterns, path)
        elif not re.search(r"[<^(]|^/accounts/|logout|/schema", path):
            yield path


def whole_life_of_a_report(desk, case):
    report = drafted(desk, case)
    report = approved(desk, write(desk, report, f"It is unusual, as in {WORD}."))
    record_view(desk.pia, report)
    export_file(desk.ana, report, "fincen.xml")
    amendment = workflow.amend_report(desk.ana, record_bsa_id(desk.ana, report, BSA_ID))
    request_draft(desk.ana, amendment)
    workflow.decide_not_to_file(desk.ana, case, "Nothing to amend.", amendment)
    return report.pk


@pytest.mark.slow
@pytest.mark.parametrize("role", ["admin", "analyst", "service"])
def test_an_outsider_sees_the_same_with_and_without_a_report(desk, api, settings, role):
    if connection.vendor != "sqlite":
        pytest.skip("compares ids after a rollback, which PostgreSQL's sequences don't follow")
    settings.LLM_MODEL = "never-called"
    case, outsider, browser = case_of(desk), desk.user("outsider", role), Client()
    save_institution(desk.pia, INSTITUTION)
    browser.force_login(outsider)
    program = api(outsider)

    def seen(with_report):
        with transaction.atomic():
            report = whole_life_of_a_report(desk, case) if with_report else uuid4()
            # What comes later is numbered later, so it would show any gap.
            add_note(desk.bob, case, "A note.")
            enqueue("train", desk.admin)
            names = {"case": case.pk, "alert": case.alerts.get().pk, "report": report}
            answers = {path: browser.get(path.format(**names)) for path in PAGES}
            answers |= {path: program.get(path.format(**names)) for path in ROUTES}
            for path in plain_paths(get_resolver().url_patterns):
                is_api = path.startswith("/api/v1/")
                answers[path] = program.get(path.removeprefix("/api/v1/")) if is_api else browser.get(path)
            answers["start"] = browser.post(f"/cases/{case.pk}/report/")
            answers["start by API"] = program.post("reports", {"case": case.pk})
            transaction.set_rollback(True)
        return {
            path: (each.status_code, re.sub(CHANGING, "", each.getvalue().decode().replace(str(report), "")))
            for path, each in answers.items()
        }

    without, having = seen(False), seen(True)
    assert without["/cases/{case}/"][0] == (403 if role == "service" else 200)
    for path in without:
        assert having[path] == without[path], path
