"""Times a report's pages and exports on a case of 5,000 transactions. Run: pytest -s benchmarks/reports.py"""

import time

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from investigations.cases.actions import open_case
from investigations.models import Report
from investigations.reports.institution import save_institution
from ringtrace.demo_reports import INSTITUTION
from tests.desk import desk  # noqa: F401
from tests.investigations.reports.filer import approved, edit_form

ROWS, PAYERS = 5000, 250


def test_times(desk):  # noqa: F811
    for number in range(ROWS):
        payer = number // (ROWS // PAYERS)
        desk.pay(
            f"user{payer}", device=f"device{(number + 10) // 40}", shop=f"shop{number % 400}", amount=f"{number}.25"
        )
    desk.run()
    case, client = open_case(desk.ana, desk.alert_of("t1")), Client()
    client.force_login(desk.ana)
    save_institution(None, INSTITUTION)

    def timed(name, method, path, data=None):
        with CaptureQueriesContext(connection) as queries:
            start = time.process_time()
            response = getattr(client, method)(path, data)
            print(f"{name:<22}{time.process_time() - start:6.2f} s of CPU {len(queries):4} queries")
        assert response.status_code in (200, 302), name

    print(f"\n{desk.alert_of('t1').items.count():,} transactions")
    timed("draft", "post", f"/cases/{case.pk}/report/")
    at = f"/reports/{Report.objects.get().pk}/"
    for name in ("editor, first", "editor"):
        timed(name, "get", at)
    for _ in range(2):
        report = Report.objects.get()
        edit = {"narrative": f"{report.narrative} It is odd.", "revision": report.revision}
        timed("autosave and check", "post", f"{at}autosave/", edit)
    timed("a sentence's rows", "get", f"{at}sentences/0/")
    timed("form", "get", f"{at}form/")
    approved(desk, edit_form(desk, Report.objects.get(), {"types": ["8/807"]}))
    for name in ("fincen.xml", "report.pdf", "evidence.zip"):
        timed(name, "get", f"{at}files/{name}")
