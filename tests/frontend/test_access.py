import re

import pytest
from django.db import transaction
from django.urls import reverse

from accounts.models import AuditEntry
from frontend.urls import urlpatterns
from investigations.cases import open_case
from investigations.reports.actions import approve_report, draft_report, submit_report
from jobs.queue import enqueue
from scoring.models import TrainedModel

ADMIN = {"admin"}
WRITERS = {"owner", "approver"}
WORKERS = WRITERS | ADMIN | {"analyst"}
READERS = WORKERS | {"auditor"}
PAGES = {
    **dict.fromkeys(["queue", "queue_status", "decided", "alert", "explanation", "cases", "case"], READERS),
    **dict.fromkeys(["models", "training", "users", "audit"], ADMIN | {"auditor"}),
    "reports": READERS - {"admin"},
    "report": {"owner", "approver", "auditor"},
    "settings": {"approver", "admin", "auditor"},
    "password": READERS | {"service"},
}
ACTIONS = {
    **dict.fromkeys(["take_next", "take_alert", "decide_alert", "case_from_alert", "explain", "add_note"], WORKERS),
    **dict.fromkeys(["train", "promote", "set_threshold", "add_user", "set_roles", "set_access"], ADMIN),
    **dict.fromkeys(["draft_report", "write_report"], WRITERS),
    "release_alert": WORKERS - {"analyst"},
    "review_report": {"approver"},
    "set_budget": {"approver", "admin"},
}
FORM = {"revision": 1, "version": 1, "verdict": "fraud", "text": "x", "narrative": "x", "decision": "approve"}
FORM |= {"threshold": 0.5, "budget": 5, "username": "new", "roles": "analyst"}


@pytest.fixture
def case(desk):
    members = desk.ring("farm")
    desk.run()
    return open_case(desk.ana, desk.alert_of(members[0]))


def address(pattern, case, desk):
    alert = case.alerts.get()
    pk = {"alerts": alert.pk, "cases": case.pk, "users": desk.bob.pk, "models": TrainedModel.objects.get().pk}
    pk = enqueue("train").pk if pattern.name == "training" else pk.get(str(pattern.pattern).split("/")[0])
    known = {"pk": pk, "score_id": alert.top_score_id}
    return reverse(pattern.name, kwargs={name: known[name] for name in pattern.pattern.converters})


@pytest.mark.parametrize("role", [*sorted(READERS), "service", "nobody"])
def test_every_address_admits_exactly_its_roles(desk, case, client, role):
    draft_report(desk.ana, case)
    if role != "nobody":
        client.force_login(desk.ana if role == "owner" else desk.user(f"the-{role}", role))
    for pattern in urlpatterns:
        url, is_page, entries = address(pattern, case, desk), pattern.name in PAGES, AuditEntry.objects.count()
        with transaction.atomic():
            response = client.get(url) if is_page else client.post(url, FORM)
            if role == "nobody":
                assert response.url.startswith(reverse("account_login")), url
            elif role in (PAGES | ACTIONS)[pattern.name]:
                assert response.status_code in ([200] if is_page else [200, 302, 409]), url
                assert is_page or client.get(url).status_code == 405, url
                assert not re.search(r"<style|\sstyle=|\son\w+=|<script>|https?://", response.content.decode()), url
            else:
                assert response.status_code == 403, url
            if is_page or role in ("auditor", "service", "nobody"):
                assert AuditEntry.objects.count() == entries, url
            transaction.set_rollback(True)


@pytest.mark.parametrize("outsider", ["admin", "bob"])
def test_a_report_changes_no_page_for_those_who_may_not_know_of_it(desk, case, client, outsider):
    client.force_login(getattr(desk, outsider))
    urls = [(address(pattern, case, desk), pattern.name) for pattern in urlpatterns]

    def everything_seen():
        responses = [client.get(url) for url, name in urls if name in PAGES]
        responses += [client.post(url, FORM) for url, name in urls if name.endswith("_report")]
        responses.append(client.get(reverse("audit"), {"action": "report.approved"}))
        # Tokens differ on each request, and ages with the clock.
        return [(each.status_code, re.sub(r"[A-Za-z0-9]{64}|\d+ min", "", each.content.decode())) for each in responses]

    before = everything_seen()
    draft_report(desk.ana, case)
    submit_report(desk.ana, case, 1)
    approve_report(desk.pia, case, 1)
    assert everything_seen() == before


def test_an_auditor_is_offered_nothing_to_change(desk, case, client):
    draft_report(desk.ana, case)
    client.force_login(desk.auditor)
    for pattern in urlpatterns:
        if pattern.name in PAGES.keys() - {"password"}:
            page = client.get(address(pattern, case, desk)).content.decode()
            assert "hx-post" not in page
            assert set(re.findall(r"<button[^>]*>([^<]*)", page)) <= {
                "Log out",
                "Filter",
                "Explain",
                "Fit",
                "+",
                "\u2212",
            }
