import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphml.errors import InputError
from investigations.cases.actions import open_case
from investigations.models import Alert
from investigations.search import search
from scoring.models import Entity
from scoring.search_keys import SearchKey, search_key
from tests.desk import ENTITIES, START

CARD = "4242 4242 4242 4242"


@pytest.fixture
def filled(desk):
    desk.entities = ENTITIES + 'phone = { type = "phone" }\nemail = { type = "email" }\ncard = { type = "card" }\n'
    shared = {"device": "DEV-Shared_01", "phone": "+44 20 7946 0958", "email": "Ann.Lee@Example.com", "card": CARD}
    desk.pay("Ann Lee", None, id="ORD-2019/0042", **shared)
    for name in ["Émile", "u1", "u2"]:
        desk.pay(name, **shared)
    desk.pay("u3", None, id="4111111111111111", phone="(415) 555-2671", email="x@y.org", card="5555555555554444")
    desk.pay("u4", None, id="4111111111111112", phone="", email="", card="")  # shows that ids here look like that
    desk.pay("u3", None, id="5111111111111112")  # shows that ids here are long numbers
    desk.run()
    return desk


def names(desk, typed):
    """Without the customers who have an identifier that was found."""
    return [hit.name for hit in search(desk.ana, typed).hits if not hit.detail.startswith("Has ")]


@pytest.mark.slow
def test_things_are_found_as_people_type_them(filled):
    typed = {
        "ORD-2019/0042": ["ord 2019 0042", " ORD\u20112019/0042\u200b ", "'ord20190042'", "order ORD-2019/0042"],
        "DEV-Shared_01": ["dev shared 01", "device: devshared01", "Device DEV-SHARED_01"],
        "Émile": ["émile", "ÉMILE", "E\u0301mile"],
        "+442079460958": ["020 7946 0958", "+44 (0)20 7946-0958", "0044 20 7946 0958", "tel:+442079460958"],
        "4155552671": ["+1 415 555 2671", "415.555.2671"],
        "ann.lee@example.com": ["ANN.LEE@example.com", "Ann <ann.lee@example.com>", "mailto:ann.lee@example.com"],
        "•••• 4242": [CARD, "4242-4242-4242-4242", f"card {CARD}"],
        "4111111111111111": ["4111111111111111"],
    }
    for name, spellings in typed.items():
        for spelling in spellings:
            assert getattr(search(filled.ana, spelling).certain, "name", None) == name, spelling


def test_parts_are_found_but_are_never_certain(filled):
    for typed, name in [
        *[("ord-20", "ORD-2019/0042"), ("Ann.L", "ann.lee@example.com"), ("@example.com", "ann.lee@example.com")],
        *[(ending, "•••• 4242") for ending in ["4242", "**** 4242", "card ending in 4242", "424242xxxxxx4242"]],
    ]:
        assert name in names(filled, typed), typed
        assert search(filled.ana, typed).certain is None
    assert names(filled, "nobody") == names(filled, "%") == names(filled, "--") == names(filled, "\0") == []


def test_casework_is_found_by_number_and_title_and_reports_never(filled):
    alert = filled.alert_of("t2")
    case = open_case(filled.ana, alert, "Harbour street farm")
    assert names(filled, f"Case #{case.pk}") == names(filled, "harbour") == [f"Case {case.pk}"]
    assert names(filled, f"alert{alert.pk}") == [f"Alert {alert.pk}"]
    assert names(filled, f"RING {alert.ring_id}") == [f"Ring {alert.ring_id}"]
    assert f"Case {case.pk}" in names(filled, f"#{case.pk}")
    with CaptureQueriesContext(connection) as queries:
        assert names(filled, f"report {case.pk}") == []
    assert not any("investigations_report" in query["sql"] for query in queries)


def test_a_card_is_looked_up_by_its_hash_and_never_repeated(filled):
    with CaptureQueriesContext(connection) as queries:
        assert search(filled.ana, CARD).query == "•••• 4242"
    assert not any("42424242" in query["sql"].replace(" ", "") for query in queries)
    mistyped = search(filled.ana, "pay 4242 4242 4242 4243 now")
    assert (mistyped.query, mistyped.hits) == ("pay •••• 4243 now", [])


def test_python_and_the_database_agree_on_keys(filled):
    for value, key in Entity.objects.exclude(type="card").values_list("value", SearchKey("value")):
        assert key == search_key(value)


def test_older_entities_are_looked_inside_only_on_request_and_the_answer_says_so(desk, client, api, monkeypatch):
    desk.pay("old@example.com", None)
    desk.store()
    assert not search(desk.ana, "@example").older_unread
    desk.pay("new@example.com", None)
    desk.store()
    monkeypatch.setattr("investigations.search.NEWEST_OPENED", 3)
    for more, found, older_unread in [("", ["new"], True), ("&everywhere=true", ["new", "old"], False)]:
        answer = api(desk.ana).get(f"search?q=@example{more}").json()
        assert (sorted(hit["name"][:3] for hit in answer["results"]), answer["older_unread"]) == (found, older_unread)
    client.force_login(desk.ana)
    (link,) = re.findall(r'href="([^"]+everywhere)"', client.get("/search/?q=d%40example").text)
    assert "old@example.com" in client.get(html.unescape(link)).text


def test_a_named_kind_is_found_behind_many_others_that_start_alike(desk, monkeypatch):
    for number in range(3):
        desk.pay(f"ab{number}", None, device="abz")
    desk.store()
    monkeypatch.setattr("investigations.search.MOST_SIFTED", 2)
    assert names(desk, "device ab") == ["abz"]


@pytest.mark.embedded_only  # PostgreSQL scans tables as small as these by choice
def test_suggestions_scan_neither_entities_nor_transactions(filled):
    with CaptureQueriesContext(connection) as queries:
        for typed in ["dev sh", "020 7946 0958", "device d1", "4242"]:
            search(filled.ana, typed, thorough=False)
    with connection.cursor() as cursor:
        plans = [row[3] for query in queries for row in cursor.execute(f"EXPLAIN QUERY PLAN {query['sql']}").fetchall()]
    ours = [plan for plan in plans if "scoring_entity" in plan or "scoring_transaction" in plan]
    assert ours
    assert [plan for plan in ours if not re.search(r"search_key \(|value=\?|(rowid|entity_id)=\?", plan)] == []


def test_an_overlong_search_is_refused(desk):
    with pytest.raises(InputError, match="limit is 300"):
        search(desk.ana, "x" * 301)


def test_namesakes_are_told_apart_by_their_use(desk):
    for name in ["Ann Lee 1", "Ann Lee 2", "Ann Lee 2"]:
        desk.pay(name, None)
    desk.store()
    assert [hit.detail for hit in search(desk.ana, "ann lee").hits] == ["1 transaction", "2 transactions"]


def test_a_uuid_is_never_taken_for_a_card(desk):
    uuid = "ab12cd34-ef56-4a78-9012-345678901234"
    desk.pay("ann", None, id=uuid)
    desk.store()
    results = search(desk.ana, uuid.upper())
    assert (results.masked, results.certain.name) == (False, uuid)


def test_a_masked_card_is_found_in_its_usual_spellings(filled):
    for typed in [
        *("xxxx-xxxx-xxxx-4444", "XXXX XXXX XXXX 4444", "************4444", "5555 55** **** 4444", "x4444", "…4444"),
        *("5555-55XX-XXXX-4444", "#### #### #### 4444", "●●●● 4444", "xxxx-xxxxxx-x4444", "xxxx-xxxxxx-54444"),
        *("Mastercard •••• 4444", "Visa card ending with 4444", "last 4: 4444", "xxxx.xxxx.xxxx.4444", "MC-4444"),
    ]:
        assert names(filled, typed) == ["•••• 4444"], typed


def test_a_cards_last_four_digits_open_nothing_else(filled):
    for pk in (45, 4444, 4445):
        Alert.objects.get_or_create(pk=pk, defaults={"kind": "day", "day": START.date()})
    assert names(filled, "0045") == []
    assert (names(filled, "4444"), search(filled.ana, "4444").certain) == (["Alert 4444", "•••• 4444"], None)
    assert [search(filled.ana, typed).certain.id for typed in ("4445", "alert 4444", "#4444")] == [4445, 4444, 4444]
