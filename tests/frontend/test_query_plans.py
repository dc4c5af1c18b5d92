"""The tables that grow with every transaction are never read from end to end by a page or an action."""

import re

import pytest
from django.db import connection

from investigations.models import Case, Decision
from tests.desk import entity_of, seq_of

LARGE = {
    "accounts_auditentry",
    *(f"scoring_{name}" for name in ("transaction", "fact", "score", "entity")),
    *(f"investigations_{name}" for name in ("alert", "alertitem", "look", "explanation")),
    *(f"investigations_{name}" for name in ("decision", "decidedrole", "decidedtransaction")),
    *(f"investigations_{name}" for name in ("ring", "ringevent", "ringmember", "ringparty")),
}


def scans_in(sql, params):
    """A scan that only takes the first rows in an index's order is none."""
    names = {alias: table for table, alias in re.findall(r'"(\w+)" ([A-Z]\d+)\b', sql)}
    with connection.cursor() as cursor:
        steps = [step for *_, step in cursor.execute(f"EXPLAIN QUERY PLAN {sql}", params).fetchall()]
    scanned = {names.get(step.split()[1], step.split()[1]) for step in steps if step.startswith("SCAN ")}
    takes_first = re.search(r"LIMIT \d+$", sql) and " WHERE " not in sql and not any("TEMP" in step for step in steps)
    return set() if takes_first else scanned.intersection(LARGE)


@pytest.mark.slow
def test_a_days_work_scans_no_large_table(desk, client):
    first, *_ = desk.ring("farm")
    solo = desk.pay("solo", shop="corner")
    desk.run()
    client.force_login(desk.pia)
    ring, payer, device = desk.alert_of(first), desk.alert_of(solo), entity_of("farm")
    user, shop = entity_of("solo"), entity_of("corner")
    client.get(f"/entities/{device}/")  # the history index is built once
    asked = {}

    def noting(execute, sql, params, many, context):
        if not many and sql.lstrip().startswith(("SELECT", "UPDATE", "DELETE")):
            asked[sql] = params
        return execute(sql, params, many, context)

    def visit(*paths, **form):
        for path in paths:
            response = client.post(path, form) if form else client.get(path)
            assert response.status_code in (200, 204, 302), path

    with connection.execute_wrapper(noting):
        visit("/queue/take-next/", query="")
        for alert in (ring, payer):
            visit(f"/alerts/{alert.pk}/", f"/alerts/{alert.pk}/members/", f"/graph/?alert={alert.pk}")
            visit(f"/alerts/{alert.pk}/seen/", f"/alerts/{alert.pk}/case/", revision=alert.revision)
            visit(f"/alerts/{alert.pk}/decide/", verdict="fraud", reason="Seen", revision=alert.revision)
        decision = Decision.objects.get(alert=ring).pk
        visit("/", "/?show=decided", "/overview/", "/cases/", f"/cases/{Case.objects.first().pk}/", "/search/?q=t1")
        visit(f"/alerts/{ring.pk}/", f"/decisions/{decision}/offer/", f"/entities/{device}/")
        visit(f"/transactions/{seq_of(solo)}/", f"/graph/?entity={device}&path={device},{user}")
        visit("/search/?q=nowhere", "/?sort=risk", "/queue/alerts.csv", f"/alerts/{payer.pk}/next/")
        visit("/decisions/undo/", decision=decision)
        visit("/alerts/open/", entity=shop, reason="A complaint")
    assert len(asked) > 100
    assert {sql: scans for sql, params in asked.items() if (scans := scans_in(sql, params))} == {}
