import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from accounts import audit
from accounts.models import User
from frontend.views import alerts as alert_views
from investigations.cases.actions import add_attachment, add_note, close_case, edit_case, merge_case, open_case
from investigations.models import Alert, Case
from jobs.models import Job
from scoring.events.labels import add_labels
from tests.desk import MAPPING, PASSWORD, entity_of, seq_of


@pytest.fixture
def see(client, desk):
    def see(name, *args, user=None, **query):
        client.force_login(user or desk.ana)
        response = client.get(reverse(name, args=args), query, follow=True)
        assert response.status_code == 200
        return response.content.decode()

    return see


def test_the_login_page_tells_how_to_create_the_first_admin_until_there_is_one(client, desk):
    assert "createuser" not in client.get(reverse("account_login")).content.decode()
    User.objects.update(roles=["analyst"])
    assert "ringtrace createuser NAME --role admin" in client.get(reverse("account_login")).content.decode()


@pytest.mark.slow
def test_no_page_asks_more_queries_for_more_rows(desk, client):
    client.force_login(desk.user("all", "approver", "admin"))

    def queries_after_adding(number):
        members = [desk.pay(f"farm{number}-{each}", device="farm") for each in range(3 * number)]
        ids = [desk.pay(f"u{number}-{each}") for each in range(number)]
        desk.run()
        ring = desk.alert_of(members[0])
        case = ring.cases.first() or open_case(desk.ana, ring)
        for id in ids:
            other = open_case(desk.ana, decided := desk.decide(id, "fraud"))
            add_note(desk.bob, other, "A note.")
            add_attachment(desk.bob, other, SimpleUploadedFile("letter.txt", b"Dear bank"))
            merge_case(desk.ana, other, case, 0)
        urls = [reverse(name) for name in ("cases", "audit", "users", "models")] + [reverse("case", args=[case.pk])]
        urls += [reverse("alert", args=[alert.pk]) for alert in (ring, decided)]
        urls += [reverse(name, args=[ring.pk]) for name in ("alert_members", "alert_evidence")]
        counts = []
        for url in urls:
            client.get(url)
            with CaptureQueriesContext(connection) as queries:
                assert client.get(url, {"show": "all"}).status_code == 200
            counts.append(len(queries))
        return counts

    few = queries_after_adding(1)
    assert queries_after_adding(8) == few
    assert max(few[:3]) <= 10 and few[3] <= 20
    assert max(few) <= 60


def test_a_large_rings_page_leaves_its_evidence_to_later_requests(desk, see, monkeypatch):
    members = desk.ring("farm", size=25)
    desk.run()
    pk = desk.alert_of(members[0]).pk
    monkeypatch.setattr(alert_views, "MOST_INLINE", 24)
    assert "25 users share device farm." not in see("alert", pk)
    assert "25 users share device farm." in see("alert_evidence", pk)
    assert [see("alert_members", pk, page=page).count("data-member=") for page in (1, 3)] == [20, 10]
    assert see("alert_members", pk, member="FARM24").count("data-member=") == 1


def test_data_stays_text_on_every_page(desk, see):
    markup = "</script></textarea><b id=x>"
    id = desk.pay(markup, device=markup, shop=markup)
    desk.run()
    alert = desk.alert_of(id)
    pages = [see("alert", alert.pk), see("alert_members", alert.pk)]
    case = open_case(desk.ana, desk.decide(id, "fraud", markup))
    add_note(desk.ana, case, markup)
    pages += [see("alert", alert.pk), see("block_offer", alert.decisions.get().pk), see("cases"), see("case", case.pk)]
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
    assert "3 transactions to review, made on 2 March 2019, worth USD 300.00." in ring
    assert "1 transaction already known as fraud, made on 1 March 2019, worth USD 5.00." in ring
    assert "4 users share device farm." in ring
    assert "The last payment that it made before this, on 1 March 2019, was for USD 12.00." in payer
    assert "Not seen then: device other and shop corner." in payer


def test_a_lone_alert_leads_with_its_transactions_and_ends_with_its_graph(desk, see, monkeypatch):
    monkeypatch.setattr("tests.desk.MAPPING", f'features = ["note"]{MAPPING}')
    solo = desk.pay("solo", note="gift wrap")
    desk.run()
    page = see("alert", desk.alert_of(solo).pk)
    parts = [">gift wrap</dd>", 'id="transactions"', 'id="explanation"', 'id="graph-panel"']
    assert sorted(parts, key=page.index) == parts


def test_evidence_says_when_a_shared_identifier_is_mostly_used_by_others(desk, see):
    desk.entities += 'address = { type = "ip" }'
    members = desk.ring("farm", address="carrier")
    for number in range(20):
        desk.pay(f"stranger{number}", None, address="carrier", day=-9)
    desk.run()
    page = see("alert", desk.alert_of(members[0]).pk)
    common = page.index("3 users share IP address carrier, but so do 20 other transactions.")
    assert page.index("3 users share device farm.") < common


def test_a_decided_alert_shows_its_verdict_beside_a_later_label(desk, see):
    id = desk.pay("u")
    desk.run()
    alert = desk.decide(id, "legitimate", "They know the shop")
    assert "Contradicted" not in see("alert", alert.pk)
    add_labels(None, [seq_of(id)], fraud=True, source="chargebacks.csv")
    page = see("alert", alert.pk)
    assert all(words in page for words in ("They know the shop", "chargebacks.csv", "The later label"))


def test_j_and_k_walk_the_queues_order_through_ties(desk, client):
    for user, amount in zip("abcd", ["50", "900", "50", "10"], strict=True):
        desk.pay(user, amount=amount)
    desk.run()
    order = list(Alert.objects.order_by("-expected_loss", "pk").values_list("pk", flat=True))
    client.force_login(desk.auditor)
    for name, expected in [("alert_after", [*order[1:], order[-1]]), ("alert_before", [order[0], *order[:-1]])]:
        assert [client.get(reverse(name, args=[pk])).url for pk in order] == [f"/alerts/{pk}/" for pk in expected]


def test_a_stale_verdict_keeps_its_reason_and_roles_even_when_the_alert_has_merged(desk, client):
    id = desk.pay("u", device="farm")
    desk.run()
    seen = desk.alert_of(id)
    desk.ring("farm", day=1)
    desk.run()
    client.force_login(desk.ana)
    role = f"{entity_of('u')}:victim"
    form = {"verdict": "fraud", "reason": "Typed with care", "revision": seen.revision, "role": [role, "999:mule"]}
    response = client.post(reverse("decide_alert", args=[seen.pk]), form)
    page = response.content.decode()
    assert response.status_code == 409
    assert "Typed with care</textarea>" in page
    assert re.findall(r'name="role" value="(.*?)"', page) == [role]
    assert client.get(reverse("alert", args=[seen.pk])).url == reverse("alert", args=[desk.alert_of(id).pk])


@pytest.mark.parametrize("meanwhile", ["edited", "closed", "merged", "handed over"])
def test_what_was_typed_on_a_case_survives_whatever_happened_to_it(desk, client, meanwhile):
    ids = [desk.pay("u"), desk.pay("v")]
    desk.run()
    case, other = (open_case(desk.ana, desk.decide(id, "fraud")) for id in ids)
    {
        "edited": lambda: edit_case(desk.pia, case, 0, title="Theirs"),
        "closed": lambda: close_case(desk.pia, case, 0, "Done"),
        "merged": lambda: merge_case(desk.pia, case, other, 0),
        "handed over": lambda: edit_case(desk.pia, case, 0, owner=desk.bob),
    }[meanwhile]()
    client.force_login(desk.ana)
    for name, field in [("edit_case", "title"), ("close_case", "reason"), ("add_note", "text")]:
        response = client.post(reverse(name, args=[case.pk]), {field: "Typed with care", "revision": 0}, follow=True)
        assert "Typed with care" in response.content.decode()
    assert not Case.objects.filter(title="Typed with care").exists()


def test_an_attachment_is_only_ever_a_download(desk, client):
    id = desk.pay("u")
    desk.run()
    case = open_case(desk.ana, desk.alert_of(id))
    client.force_login(desk.bob)
    upload = SimpleUploadedFile("Überweisung.html", b"<h1>Hello</h1>", "text/html")
    client.post(reverse("attach", args=[case.pk]), {"file": upload})
    response = client.get(reverse("attachment", args=[case.attachments.get().pk]))
    assert response.content == b"<h1>Hello</h1>"
    assert response.headers["Content-Type"] == "application/octet-stream"
    assert response.headers["Content-Disposition"] == "attachment; filename*=utf-8''%C3%9Cberweisung.html"


def test_a_failed_training_ends_the_wait_and_shows_its_cause(desk, see, client):
    Job.objects.create(kind="train", state="running", step="Growing trees", progress=0.4)
    assert "40%" in see("training", user=desk.admin)
    Job.objects.update(state="failed", error="Too few labels.")
    assert client.get(reverse("training")).headers["HX-Refresh"] == "true"
    assert "Too few labels." in see("models", user=desk.admin)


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
