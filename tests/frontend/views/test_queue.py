import json
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from frontend.templatetags.formatting import time_left
from investigations.alerts.assignment import assign_alert
from investigations.alerts.decisions import undo_decisions
from investigations.models import Alert, Explanation, Queue
from investigations.queues.actions import remove_queue, save_queue
from investigations.queues.alert_list import ListedAlert
from investigations.rings.job import update_stored_rings
from scoring.events.log import last_seq
from scoring.models import ScoringCursor, TrainedModel
from tests.investigations.queues.backlog import alert, decide, fill, set_budget

MARKUP = '<b id="x">'


@pytest.fixture
def see(desk, client):
    client.force_login(desk.pia)

    def text_of(path="/"):
        response = client.get(path)
        assert response.status_code == 200
        return response.content.decode()

    return text_of


def rows_in(text):
    return len(re.findall(r'class="name" href="/alerts/', text))


def test_an_empty_queue_says_why(desk, see):
    assert "No transactions yet" in see()
    desk.pay("u", 0.01)
    desk.store()
    assert "No model is live" in see()
    TrainedModel.objects.update(is_live=True, metrics={"provisional": True, "notes": ["Few labels."]})
    assert "Scoring transactions" in see()
    ScoringCursor.objects.create(scored_to=last_seq())
    assert "Finding rings" in see()
    update_stored_rings()
    assert "The queue is clear" in see()
    assert "Few labels." in see()
    assert "No alert meets these filters" in see("/?pattern=cycle")
    assert "No money is waiting" in see("/overview/")


@pytest.mark.slow
def test_the_line_falls_after_what_is_left_of_the_budget_and_hides_nothing(desk, wait, see):
    decide(desk, fill(desk, 60, sample_share=0)[0])
    for budget, page, above, below in [(20, 1, 19, 31), (1, 1, 0, 50), (51, 2, 0, 9), (53, 2, 2, 7), (99, 2, 9, 0)]:
        set_budget(desk.pia, budget)
        assert list(map(rows_in, see(f"/?page={page}").split('class="budget-line"'))) == [above, below]
    Alert.objects.update(created_at=timezone.now() - timedelta(days=5), due_at=timezone.now() - timedelta(days=2))
    assert ">5 d<" in see()
    assert ">2 d late<" in see()


def test_a_filter_that_cant_be_used_is_named_and_hides_nothing(desk, see):
    fill(desk, 2)
    text = see("/?min_risk=high")
    assert ("“min_risk”" in text, rows_in(text)) == (True, 2)


@pytest.mark.slow
def test_no_list_asks_more_queries_for_more_rows(desk, wait, see, api):
    pia = api(desk.pia)

    def queries_after_adding(number):
        ids = [desk.pay(f"u{number}-{each}") for each in range(4 * number)]
        ids += [desk.ring(f"farm{number}-{each}")[0] for each in range(number)]
        desk.run()
        for id in ids[:number]:
            desk.decide(id, "fraud")
        for id in ids[-number:]:
            assign_alert(desk.pia, desk.alert_of(id), desk.user(f"for-{id}", "analyst"))
        counts = []
        for get, path in [
            *(
                (see, path)
                for path in ("/", "/?show=decided", "/?sort=age&due=soon", "/overview/", "/queue/alerts.csv")
            ),
            *((pia.get, path) for path in ("alerts", "queues", "overview")),
        ]:
            get(path)
            with CaptureQueriesContext(connection) as queries:
                get(path)
            counts.append(len(queries))
        return counts

    set_budget(None, 100)
    save_queue(None, Queue.in_use()[0], sample_share=0)
    few = queries_after_adding(1)
    assert queries_after_adding(8) == few
    assert max(few) <= 35


@pytest.mark.slow
def test_data_stays_text(desk, see):
    id = desk.pay(MARKUP)
    desk.run()
    Explanation.objects.create(score=desk.alert_of(id).top_score, top_reason=f"Shares {MARKUP}")
    queue = save_queue(desk.pia, name=MARKUP, column="entity:user", values=[MARKUP])
    assert "Shares &lt;b" in see()
    for path in ("/", "/overview/", "/settings/", f"/settings/queues/{queue.pk}/", f"/?holder={MARKUP}&sort={MARKUP}"):
        assert (MARKUP in see(path), "&lt;b" in see(path)) == (False, True), path


def test_a_stale_bulk_decision_changes_nothing_and_keeps_the_reason(desk, see, client):
    ids = fill(desk, 2)
    seen = [alert(pk).revision for pk in ids]
    desk.pay("u1")
    desk.run()
    sent = {"alerts": ids, "revisions": seen, "verdict": "fraud", "reason": "One gang", "query": "sort=age"}
    assert client.post("/queue/decide/", sent).url == "/?sort=age"
    text = see()
    assert ("No alert was decided" in text, 'value="One gang"' in text, rows_in(text)) == (True, True, 2)


def test_moving_on_keeps_to_the_filters_that_the_analyst_took_from(desk, see, client):
    first, second, _ = fill(desk, 3)
    assert client.post("/queue/take-next/", {"query": "min_stake=999&page=2"}).url == f"/alerts/{first}/"
    assert client.post(f"/alerts/{first}/snooze/", {"for": "1d"}).url == f"/alerts/{second}/"
    assert client.post(f"/alerts/{second}/assign/", {"to": desk.bob.pk}).url == "/?min_stake=999"


def test_time_left_is_never_more_than_an_hour_short_of_a_near_deadline():
    left = [time_left(timezone.now() + timedelta(hours=hours)) for hours in (0.51, 72, 24 * 10.5, -3.5)]
    assert left == ["in 30 min", "in 71 h", "in 10 d", "3 h late"]


def test_a_rows_reason_does_not_repeat_its_title(desk):
    id = desk.pay("ann")
    desk.run()
    reasons = ["User ann has never used device d1 before", "iPhones are rare", "User anna paid it"]
    shown = [ListedAlert(desk.alert_of(id), reason, in_budget=True).short_reason for reason in reasons]
    assert shown == ["Has never used device d1 before", *reasons[1:]]


def test_a_removed_queues_analysts_are_led_to_its_alerts_and_its_decisions_still_count(desk, wait, see, client, api):
    ids = fill(desk, 5)
    queue = save_queue(desk.pia, name="Large", min_amount=1)
    client.post(reverse("take_next"), {"query": f"queue={queue.pk}"})
    decided = decide(desk, ids[0], actor=desk.pia)
    remove_queue(desk.pia, queue)

    text = client.get(f"/?queue={queue.pk}&sort=risk", follow=True).text
    assert ("Large was removed" in text, rows_in(text), "<dd>1 <small>of 20" in text) == (True, 4, True)
    assert client.post(reverse("take_next")).url == f"/alerts/{ids[1]}/"
    pia = api(desk.pia)
    assert pia.get("overview").json()["backlog"]["decided_today"] == 1
    assert "Large was removed" in pia.get(f"alerts?queue={queue.pk}").text
    assert "Large was removed" in pia.post("alerts/take-next", {"queue": queue.pk}).text
    assert pia.get(f"alerts?queue={queue.pk}&show=decided").json()["count"] == 1
    undo_decisions(desk.pia, list(decided.decisions.all()), "A slip")
    assert alert(ids[0]).queue.is_default


def test_a_queue_that_an_edit_emptied_points_to_the_others(desk, see):
    fill(desk, 3)
    queue = save_queue(desk.pia, name="Large", min_amount=1)
    save_queue(desk.pia, name="First", min_score=0, position=1)
    text = see(f"/?queue={queue.pk}")
    assert ("3 alerts are open in the others" in text, "is clear" in text) == (True, False)


def test_the_queue_form_refuses_in_its_own_units(desk, see, client):
    form = {"name": "Sure", "budget": 5, "budget_unit": "alerts", "minutes_per_alert": 5, "deadline_hours": 8}
    form |= {"sample_share": 10, "min_score": 99.5}
    for typed, error in [
        ({"min_score": 150}, "from 0 to 100."),
        ({"max_score": -1}, "from 0 to 100."),
        ({"sample_share": 60}, "from 0 to 50."),
        ({"max_score": 50}, "risk from 99.5% and below 50%"),
    ]:
        assert error in client.post(reverse("save_queue"), form | typed).text
    assert "Risk from 99.5%" in client.post(reverse("save_queue"), form, follow=True).text
    assert 'value="99.5"' in see(reverse("edit_queue", args=[Queue.in_use()[0].pk]))


def test_the_selection_across_pages_stops_at_what_one_action_takes(desk, see, monkeypatch):
    ids = fill(desk, 53, sample_share=0)
    monkeypatch.setattr("frontend.views.queue.MOST_AT_ONCE", 52)
    text = see()
    offered = json.loads(re.search(r'id="matching"[^>]*>(.*?)</script>', text)[1])
    assert ([each["id"] for each in offered], "Select the first 52 of 53" in text) == (ids[:52], True)
