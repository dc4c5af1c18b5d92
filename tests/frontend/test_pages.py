import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from accounts import audit
from accounts.models import User
from investigations.cases import add_note, open_case
from investigations.models import Alert, Explanation, Report
from investigations.policy import set_budget
from investigations.queue import open_alerts
from investigations.reports.actions import approve_report, draft_report, edit_report, submit_report
from investigations.rings import update_stored_rings
from jobs.models import Job
from scoring.log import last_seq
from scoring.models import ScoringCursor, TrainedModel
from tests.desk import PASSWORD, seq_of


@pytest.fixture
def see(client, desk):
    def see(name, *args, user=None, **query):
        client.force_login(user or desk.ana)
        response = client.get(reverse(name, args=args), query, follow=True)
        assert response.status_code == 200
        return response.content.decode()

    return see


def alerts_in(html):
    return len(re.findall(r'href="/alerts/\d+/"', html))


def test_the_login_page_tells_how_to_create_the_first_admin_until_there_is_one(client, desk):
    assert "createuser" not in client.get(reverse("account_login")).content.decode()
    User.objects.update(roles=["analyst"])
    assert "ringtrace createuser NAME --role admin" in client.get(reverse("account_login")).content.decode()


def test_an_empty_queue_says_why(desk, see):
    assert "No transactions yet" in see("queue")
    desk.pay("u", 0.01)
    desk.store()
    assert "No model is live" in see("queue")
    TrainedModel.objects.update(is_live=True)
    assert "Scoring transactions" in see("queue")
    Job.objects.create(kind="score", state="failed", error="The disk is full.")
    assert "The disk is full." in see("queue")
    ScoringCursor(pk=1, scored_to=last_seq()).save()
    assert "Finding rings" in see("queue")
    update_stored_rings()
    assert "The queue is clear" in see("queue")
    TrainedModel.objects.update(metrics={"provisional": True, "notes": ["Few labels."], "validation": None})
    assert "Few labels." in see("queue")
    assert "Few labels." in see("models", user=desk.admin)


def test_the_line_falls_after_what_is_left_of_the_budget_and_hides_nothing(desk, see):
    ids = [desk.pay(f"u{number}") for number in range(60)]
    desk.run()
    desk.decide(ids[0], "fraud")
    for budget, page, above, below in [(20, 1, 19, 31), (1, 1, 0, 50), (51, 1, 50, 0), (53, 2, 2, 7), (99, 2, 9, 0)]:
        set_budget(desk.pia, budget)
        assert list(map(alerts_in, see("queue", page=page).split('class="budget-line"'))) == [above, below]
    Alert.objects.update(created_at=timezone.now() - timedelta(days=3))
    assert ">3 d<" in see("queue")


def test_no_page_asks_more_queries_for_more_rows(desk, client):
    client.force_login(desk.user("all", "approver", "admin"))

    def queries_after_adding(number):
        members = [desk.pay(f"farm{number}-{each}", device="farm") for each in range(3 * number)]
        ids = [desk.pay(f"u{number}-{each}") for each in range(2 * number)]
        desk.run()
        for id in ids[:number]:
            draft_report(desk.ana, open_case(desk.ana, desk.decide(id, "fraud")))
        ring = desk.alert_of(members[0])
        case = ring.cases.first() or draft_report(desk.ana, open_case(desk.ana, ring)).case
        for _ in range(number):
            add_note(desk.bob, case, "A note.")
        urls = [reverse(name) for name in ("queue", "decided", "cases", "reports", "audit", "users", "models")]
        counts = {}
        for url in [*urls, reverse("alert", args=[ring.pk]), *(reverse(n, args=[case.pk]) for n in ("case", "report"))]:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(url).status_code == 200
            counts[url] = len(queries)
        return counts

    few = queries_after_adding(1)
    assert queries_after_adding(8) == few
    assert max(few.values()) <= 25


def test_data_stays_text_on_every_page(desk, see):
    markup = "</script></textarea><b id=x>"
    id = desk.pay(markup, device=markup, shop=markup)
    desk.run()
    alert = desk.alert_of(id)
    Explanation.objects.create(
        score=alert.top_score, state="ready", links=[{"transaction": seq_of(id), "link": "device", "weight": 1}]
    )
    pages = [see("queue"), see("alert", alert.pk)]
    case = open_case(desk.ana, desk.decide(id, "fraud", markup))
    add_note(desk.ana, case, markup)
    draft_report(desk.ana, case)
    pages += [see("decided"), see("cases"), see("case", case.pk), see("report", case.pk), see("reports")]
    for page in [*pages, see("audit", user=desk.auditor)]:
        assert "&lt;b id=x&gt;" in page
        assert "<b id=x>" not in page


def test_the_alert_page_gives_its_evidence_in_words(desk, see):
    desk.pay("known", device="farm", fraud_known=0, amount="5")
    members = desk.ring("farm", day=1)
    desk.pay("solo", 0.01, device="own", amount="12")
    solo = desk.pay("solo", device="other", shop="corner", day=1)
    desk.run()
    ring, payer = see("alert", desk.alert_of(members[0]).pk), see("alert", desk.alert_of(solo).pk)
    assert "3 transactions to review, made on 2 March 2019: USD 300.00." in ring
    assert "1 transaction already known as fraud, made on 1 March 2019: USD 5.00." in ring
    assert "4 users share device farm." in ring
    assert "Its last transaction before this, made on 1 March 2019, was for USD 12.00." in payer
    assert "Not seen then: device other and shop corner." in payer


def test_a_requested_explanation_waits_and_then_brings_its_marks(desk, see, client):
    id = desk.pay("u")
    desk.run()
    alert = desk.alert_of(id)
    both = [alert.pk, alert.top_score_id]
    assert "Explain this score" in see("alert", alert.pk)
    assert "Working out which links matter" in client.post(reverse("explain", args=both)).content.decode()
    assert client.get(reverse("explanation", args=both), {"poll": ""}).status_code == 204
    Explanation.objects.update(state="ready", links=[{"transaction": seq_of(id), "link": "device", "weight": 0.8}])
    assert '"marks": "1"' in see("explanation", *both, poll="")
    Explanation.objects.update(state="no_network", links=[])
    assert "has no graph network" in see("alert", alert.pk)


def test_a_stale_verdict_keeps_its_reason_even_when_the_alert_has_merged(desk, client):
    id = desk.pay("u", device="farm")
    desk.run()
    seen = desk.alert_of(id)
    desk.ring("farm", day=1)
    desk.run()
    client.force_login(desk.ana)
    form = {"verdict": "fraud", "reason": "Typed with care", "revision": seen.revision}
    response = client.post(reverse("decide_alert", args=[seen.pk]), form)
    assert response.status_code == 409
    assert 'value="Typed with care"' in response.content.decode()
    assert client.get(reverse("alert", args=[seen.pk])).url == reverse("alert", args=[open_alerts().get().pk])


@pytest.mark.parametrize("button", ["take_alert", "release_alert", "case_from_alert"])
def test_an_unfinished_verdict_outlasts_the_other_buttons_and_is_the_typists_alone(desk, client, see, button):
    members = desk.ring("farm")
    desk.run()
    alert = desk.alert_of(members[0])
    client.force_login(desk.ana)
    form = {"reason": "Card 4242424242424242 again", "left_out": seq_of(members[0])}
    client.post(reverse(button, args=[alert.pk]), form)
    page = see("alert", alert.pk)
    assert 'value="Card •••• 4242 again"' in page
    assert re.findall(r'aria-label="Leave out (\w+)" checked', page) == members[:1]
    assert "4242 again" not in see("alert", alert.pk, user=desk.bob)


@pytest.mark.parametrize("meanwhile", ["edited", "submitted"])
def test_a_stale_edit_is_refused_and_shows_both_texts(desk, client, meanwhile):
    id = desk.pay("u")
    desk.run()
    case = draft_report(desk.ana, open_case(desk.ana, desk.alert_of(id))).case
    edit_report(desk.pia, case, "Their text.", 1)
    if meanwhile == "submitted":
        submit_report(desk.pia, case, 2)
    client.force_login(desk.ana)
    response = client.post(reverse("write_report", args=[case.pk]), {"narrative": "My text.", "version": 1})
    assert response.status_code == 409
    assert all(text in response.content.decode() for text in ("My text.", "Their text."))
    assert Report.objects.get().narrative == "Their text."


def test_a_report_says_when_its_case_has_moved_on_or_its_text_was_tampered_with(desk, see):
    id = desk.pay("u")
    desk.run()
    case = draft_report(desk.ana, open_case(desk.ana, desk.alert_of(id))).case
    assert "new transactions or verdicts" not in see("report", case.pk)
    desk.decide(id, "fraud")
    assert "new transactions or verdicts" in see("report", case.pk)
    submit_report(desk.ana, case, 1)
    approve_report(desk.pia, case, 1)
    assert "no longer matches" not in see("report", case.pk)
    Report.objects.update(narrative="Altered.")
    assert "no longer matches" in see("report", case.pk)


def test_a_failed_training_ends_the_wait_and_shows_its_cause(desk, see, client):
    job = Job.objects.create(kind="train", state="running", step="Growing trees", progress=0.4)
    assert "40%" in see("training", job.pk, user=desk.admin)
    Job.objects.update(state="failed", error="Too few labels.")
    assert client.get(reverse("training", args=[job.pk])).headers["HX-Refresh"] == "true"
    assert "Too few labels." in see("models", user=desk.admin)


@pytest.mark.parametrize(
    ("typed", "cause"), [("25", "at most 1"), ("high", "Enter a number"), ("nan", "Enter a number")]
)
def test_a_bad_threshold_is_refused_with_its_cause(desk, client, typed, cause):
    client.force_login(desk.admin)
    assert cause in client.post(reverse("set_threshold"), {"threshold": typed}, follow=True).content.decode()


def test_a_new_user_logs_in_with_the_password_shown_once_and_changes_it(desk, client):
    client.force_login(desk.admin)
    page = client.post(reverse("add_user"), {"username": "new", "roles": ["analyst"]}).content.decode()
    first = re.search(r'id="first-password">(\w+)<', page)[1]
    client.logout()
    client.post(reverse("account_login"), {"login": "new", "password": first})
    change = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    assert "incorrectly" in client.post(reverse("password"), {"old_password": "wrong", **change}).content.decode()
    client.post(reverse("password"), {"old_password": first, **change})
    assert User.objects.get(username="new").check_password(PASSWORD)
    assert client.get(reverse("queue")).status_code == 200


def test_a_file_name_in_another_encoding_does_not_break_the_audit_page(desk, see):
    audit.record(None, "labels.imported", None, file=b"caf\xe9.csv".decode(errors="surrogateescape"))
    assert "caf?.csv" in see("audit", user=desk.admin)
