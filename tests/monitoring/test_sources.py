"""Each source is measured and watched by itself."""

from datetime import date

import pytest

from graphml.progress import silent
from monitoring.feed_silence import current_feed
from monitoring.jobs import monitor, notify
from monitoring.metrics import exposition
from monitoring.models import Day
from monitoring.notices.inbox import notices_of
from tests.scoring.several_sources import order, sign_in, store_orders, store_sign_ins, store_transfers, transfer

USERS = 40


def daily(row, day, **cells):
    return [row(f"{day}-{n}", f"2025-03-{day:02}T{n % 24:02}:30:00", f"u{n}", **cells) for n in range(USERS)]


def notices(user):
    return [(notice.title, notice.link) for notice in notices_of(user)]


@pytest.mark.slow
def test_days_and_shifts_are_of_one_source(desk, tmp_path, api, client):
    store_orders(tmp_path, *(row for day in range(1, 15) for row in daily(order, day)))
    events = [row for day in range(3, 19) for row in daily(sign_in, day, ip="192.0.2.7" if day < 17 else "")]
    sign_ins = store_sign_ins(tmp_path, *events).source
    assert monitor(silent) == {"days": 14 + 16}

    orders_day, events_day = Day.objects.filter(day=date(2025, 3, 3)).order_by("source")
    assert (orders_day.rows, events_day.rows) == (USERS, USERS)
    assert (orders_day.measures["new:user"][0], events_day.measures["new:user"][0]) == (0, 1)
    assert "amount_drift:" in orders_day.sketches and "amount_drift:" not in events_day.sketches
    ((title, link),) = notices(desk.admin)
    assert title.startswith("sign-ins: ip is empty on 100% of rows since Monday 17 March")

    first, second = (api(desk.admin).get(f"monitoring{query}").json() for query in ("", f"?source={sign_ins}"))
    assert (first["days"][-1], first["shifts"]) == ("2025-03-14", [])
    assert (second["days"][-1], second["shifts"][0]["subject"]) == ("2025-03-18", "ip")
    client.force_login(desk.admin)
    page = client.get(link).text
    assert "ip is empty" in page and "Amount drift" not in page
    assert "ip is empty" not in client.get("/monitoring/").text
    assert client.get("/monitoring/?source=logins").status_code == 404


@pytest.mark.slow
def test_a_busy_source_hides_no_silent_one(desk, tmp_path, later):
    for day in range(1, 13):
        store_orders(tmp_path, *daily(order, day))
        if day < 10:
            sign_ins = store_sign_ins(tmp_path, *daily(sign_in, day)).source
        notify(silent)
        later(hours=24)
    assert (current_feed().stopped, current_feed(sign_ins).stopped) == (False, True)
    ((title, _),) = notices(desk.admin)
    assert title.startswith("sign-ins: The feed has stopped: no event has arrived")
    assert b'ringtrace_source_feed_stopped{source="sign-ins"} 1.0' in exposition()


def test_only_payments_are_said_to_lack_a_model(desk, tmp_path, api):
    for store in (store_orders, store_sign_ins, store_transfers):
        store(tmp_path)
    for source, row in {"sign-ins": sign_in, "transfers": transfer}.items():
        assert api(desk.admin).post(f"sources/{source}/events", row("new", "2025-03-02T09:00:00")).status_code == 200
    notify(silent)
    assert notices(desk.admin) == [
        ("transfers: Payments go unscored, since no model is live.", "/models/?source=transfers")
    ]
