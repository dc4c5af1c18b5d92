import csv
import io
from datetime import timedelta

import pytest
from django.utils import timezone

from investigations.models import Alert, Case
from tests.desk import audited
from tests.investigations.queues.backlog import decide, fill


def ids_at(client, query=""):
    return [row["id"] for row in client.get(f"alerts?{query}").json()["results"]]


def test_the_list_has_todays_work_first_and_pages_across_the_line(desk, api):
    ids, ana = fill(desk, 9, budget=4, sample_share=0.25), api(desk.ana)
    rows = ana.get("alerts").json()["results"]
    pick = Alert.objects.get(sampled=True).pk
    assert [row["id"] for row in rows] == [*ids[:3], pick, *(pk for pk in ids[3:] if pk != pick)]
    assert [row["within_budget"] for row in rows] == [True] * 4 + [False] * 5
    assert [pk for page in (1, 2, 3) for pk in ids_at(ana, f"page_size=3&page={page}")] == ids_at(ana)
    assert ids_at(ana, "show=today") + ids_at(ana, "show=overflow") == ids_at(ana)
    shown = {"title": "User u0", "risk": 0.5, "at_stake": 1000, "expected_loss": 500, "size": 1, "holder": None}
    assert rows[0].items() >= shown.items()


@pytest.mark.slow
def test_each_view_and_filter_narrows_the_list(desk, api):
    (mine, bobs, snoozed, escalated, decided, late), ana = fill(desk, 6), api(desk.ana)
    assert ana.post("alerts/take-next", {}).json()["holder"] == "ana"
    ana.post(f"alerts/{bobs}/assign", {"to": "Bob"})
    ana.post("alerts/snooze", {"alerts": [snoozed], "until": (timezone.now() + timedelta(hours=1)).isoformat()})
    ana.post(f"alerts/{escalated}/escalate", {"note": "Odd"})
    decide(desk, decided)
    Alert.objects.filter(pk=late).update(due_at=timezone.now(), created_at=timezone.now() - timedelta(days=3), risk=0.9)
    for query, expected in {
        "": [mine, bobs, escalated, late],
        "show=mine": [mine, snoozed],
        "show=snoozed": [snoozed],
        "show=escalated": [escalated],
        "show=decided": [decided],
        "show=all&verdict=legitimate": [decided],
        "holder=bob": [bobs],
        "holder=nobody": [],
        "holder=(nobody)": [escalated, late],
        "due=overdue": [late],
        "due=soon&pattern=payer&min_age=2": [late],
        "min_risk=0.6": [late],
        "min_stake=999&pattern=&queue=": [mine, bobs],
        "pattern=cycle": [],
        "sort=risk": [late, mine, bobs, escalated],
    }.items():
        assert ids_at(ana, query) == expected, query
    for query in ("min_risk=nan", "min_stake=inf", "queue=999999999", "sort=id", "holder=%00", "min_age=1e99"):
        assert ana.get(f"alerts?{query}").status_code == 400, query
    assert ana.post("alerts/take-next", {"pattern": "cycle"}).status_code == 204
    assert ana.post(f"alerts/{bobs}/take").status_code == 409
    assert ana.post(f"alerts/{mine}/assign", {"to": "stranger"}).status_code == 400
    assert ana.post(f"alerts/{mine}/release").json()["holder"] is None


def test_queues_are_defined_and_cases_opened_by_hand(desk, api):
    quiet = desk.pay("quiet", 0.01, amount="5")
    ids, pia = fill(desk, 2), api(desk.pia)
    made = pia.post("queues", {"name": "Large", "min_amount": 1000, "budget": 2, "budget_unit": "hours"}).json()
    assert (made["today"]["budget"], ids_at(pia, f"queue={made['id']}")) == (24, ids[:1])
    assert pia.patch(f"queues/{made['id']}", {"minutes_per_alert": 10}).json()["today"]["budget"] == 12
    assert pia.get(f"overview?queue={made['id']}").json()["backlog"]["at_stake"] == 1000
    assert pia.delete(f"queues/{made['id']}").status_code == 204
    assert [queue["name"] for queue in pia.get("queues").json()["results"]] == ["General"]
    opened = pia.post("alerts", {"transaction": quiet, "reason": "A complaint", "case": True}).json()
    assert (opened["top_reason"], opened["case"]) == ("A complaint", Case.objects.get(alerts=opened["id"]).pk)


def test_the_export_holds_the_whole_filtered_list_and_no_formula(desk, api):
    id = desk.pay("quiet", 0.01, amount="2000")
    fill(desk, 60, sample_share=0)
    ana = api(desk.ana)
    ana.post("alerts", {"transaction": id, "reason": "=HYPERLINK(1)"})
    rows = list(csv.DictReader(io.StringIO(ana.get("alerts.csv?min_stake=945").content.decode("utf-8-sig"))))
    assert (len(rows), rows[0]["expected_loss"], rows[-1]["top_reason"]) == (57, "500.0", "'=HYPERLINK(1)")
    assert [entry.details["alerts"] for entry in audited("alerts.exported")] == [57]


def test_a_higher_threshold_withdraws_alerts(desk, api):
    fill(desk, 2)
    admin = api(desk.admin)
    assert admin.put("alerts/threshold", {"threshold": 60}).status_code == 400
    assert admin.put("alerts/threshold", {"threshold": 0.6}).json() == {"threshold": 0.6}
    desk.run()
    assert (ids_at(admin), api(desk.ana).get("alerts/threshold").json()) == ([], {"threshold": 0.6})
