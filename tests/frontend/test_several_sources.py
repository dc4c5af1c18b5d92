import re

import pytest
from django.urls import reverse
from django.utils.html import strip_tags

from investigations.models import Alert, Decision
from investigations.reports.contents import Contents
from investigations.reports.exports.actions import FILES
from scoring.models import Score, Transaction
from tests.api import ApiClient
from tests.investigations.reports.filer import approved, drafted, edit_form
from tests.investigations.reports.test_sources import EURO_RATE
from tests.investigations.three_sources import SIGN_INS, flag, row

NO_MONEY = re.compile(r"(?<![\d,.])0\.00|USD 0\b|(?<![\d,.])0 USD")


@pytest.fixture
def read(client, desk):
    client.force_login(desk.ana)

    def read(name, *args, **query):
        response = client.get(reverse(name, args=args), query)
        assert response.status_code == 200, name
        return " ".join(strip_tags(response.content.decode().replace("</t", " </t")).split())

    return read


@pytest.mark.slow
def test_pages_name_sources_and_show_no_amount_for_an_event(takeover, read):
    event_alert, mixed = flag(SIGN_INS, "lone"), takeover.anns_alert()
    assert "2 14,100 7,050" in read("queue")
    assert "1 \N{EN DASH} \N{EN DASH}" in read("queue")
    assert "At stake14,100 USD" in read("alert", mixed.pk)
    assert "1 sign-ins · password reset 1 Mar 2019, 10:00 Context ann rig" in read("alert", mixed.pk)
    assert "Status User Receiver Device IP address" in read("alert", mixed.pk)
    assert "At stake" not in read("alert", event_alert.pk)
    assert "Covers 1 event." in read("alert", event_alert.pk)
    assert "Sign-in event of the source “sign-ins”" in read("transaction", row(SIGN_INS, "1").seq)


def test_a_rows_page_takes_back_that_row_and_not_its_namesake(takeover, desk, client):
    client.force_login(desk.admin)
    page = client.get(reverse("transaction", args=[row(SIGN_INS, "1").seq])).content.decode()
    form = page[page.index(reverse("take-back-rows")) :].partition("</form>")[0]
    fields = dict(re.findall(r'name="(\w+)" value="([^"]*)"', form))
    confirmation = client.post(reverse("take-back-rows"), fields | {"reason": "A test"})
    assert confirmation.context["shown"] == str(row(SIGN_INS, "1").seq)


@pytest.mark.slow
def test_every_casework_page_route_and_export_works(takeover, read, desk, client):
    cases, api = [takeover.whole_case(), takeover.case_of_one_sign_in()], ApiClient(desk.ana)
    reports = [
        approved(desk, edit_form(desk, drafted(desk, cases[0]), EURO_RATE)),
        approved(desk, drafted(desk, cases[1])),
    ]
    flag(SIGN_INS, "own-ann")
    pages = [(name,) for name in ("queue", "overview", "cases", "reports", "queue_export")]
    routes = ["alerts?show=all", "cases", "overview", "rings", "explanations"]
    scopes = [{"case": case.pk} for case in cases]
    for pk in Alert.objects.filter(merged_into=None).values_list("pk", flat=True):
        pages += [(name, pk) for name in ("alert", "alert_evidence", "alert_members")]
        routes += [f"alerts/{pk}", f"alerts/{pk}/members"]
        scopes.append({"alert": pk})
        assert client.post(reverse("alert_coverage", args=[pk])).status_code == 200
    for seq in Transaction.objects.values_list("seq", flat=True):
        pages.append(("transaction", seq))
        routes.append(f"rows/{seq}")
        scopes.append({"transaction": seq})
    pages += [("case", case.pk) for case in cases]
    pages += [("block_offer", pk) for pk in Decision.objects.values_list("pk", flat=True)]
    pages += [("explanation", pk) for pk in Score.objects.values_list("pk", flat=True)]
    for report in reports:
        pages += [(name, report.pk) for name in ("report", "report_form", "report_evidence", "report_history")]
        pages += [("report_sentence", report.pk, n) for n in range(len(Contents(report).checked.sentences))]
        routes.append(f"reports/{report.pk}")
        for name in FILES.keys() - ({"attachments.zip"} if report == reports[1] else set()):
            assert client.get(reverse("report_file", args=[report.pk, name])).status_code == 200, name
    assert [page for page in pages if NO_MONEY.search(read(*page))] == []
    assert [route for route in routes if api.get(route).status_code != 200] == []
    for scope in scopes:
        assert not NO_MONEY.search(read("transactions", **scope))
        assert {api.get(route, scope).status_code for route in ("graph", "rows", "rows.csv")} == {200}
        read("graph_csv", **scope)
