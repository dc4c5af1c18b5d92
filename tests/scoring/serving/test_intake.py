import json
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from graphml.data import api_rows
from scoring.api import transactions
from scoring.events.labels import known_fraud
from scoring.events.log import last_seq
from scoring.models import Answer, Entity, Fact, Transaction
from tests.desk import seq_of
from tests.scoring.files import MAPPING, WITHOUT_ID, row, store
from tests.scoring.serving.shop import Shop

CARD = "4242 4242 4242 4242"
KNOWN = {"fraud": "1", "label_at": "2025-01-05T00:00:00", "status": "Returned", "status_at": "2025-01-03T00:00:00.5"}


def everything():
    return last_seq(), Entity.objects.count(), Answer.objects.count()


def test_without_a_model_a_row_is_stored_and_the_answer_says_degraded(shop):
    answer = shop.send({"id": 7, "time": "2025-01-02T10:00:00Z", "amount": 19.99, "card": CARD, "basket": [1]})
    assert "No model" in answer.pop("reasons")[0]
    assert answer == {"id": "7", "score": None, "decision": "allow", "model": None, "degraded": True}
    stored = shop.look_up(7)
    assert (stored["amount"], stored["time"], stored["entities"]) == (
        "19.99",
        "2025-01-02T10:00:00Z",
        {"card": "•••• 4242"},
    )
    assert not Entity.objects.filter(value__contains="42424242").exists()


@pytest.mark.parametrize("max_fast_path_rows", [0, 1000])
def test_rows_are_stored_just_as_a_file_stores_them(shop, tmp_path, monkeypatch, max_fast_path_rows):
    monkeypatch.setattr(api_rows, "MAX_FAST_PATH_ROWS", max_fast_path_rows)
    rows = [
        row("a", card=CARD, note="Grüße  x", **KNOWN),
        row("b", amount="1,234.50", user="N/A"),
        row("c", note="1.50"),
    ]
    rows += [row(f"many{number}", user=f"u{number}", **KNOWN) for number in range(12)]
    assert [answer["id"] for answer in shop.send(rows)] == [each["id"] for each in rows]
    counts = store(tmp_path, *rows).counts
    assert (counts.stored, counts.repeated, counts.conflicts, counts.facts) == (0, len(rows), 0, 0)

    store(tmp_path, *(each | {"id": f"file-{each['id']}"} for each in rows))
    columns = ["time", "amount", "base_amount", "result", "entities", "features", "content_hash"]
    stored = list(Transaction.objects.order_by("seq").values_list(*columns))[1:]
    facts = list(Fact.objects.order_by("seq").values_list("name", "value", "bad", "known_at"))
    assert stored[: len(rows)] == stored[len(rows) :]
    assert facts[:26] == facts[26:] != []
    assert Transaction.objects.filter(time=datetime(2025, 1, 1, 10, tzinfo=UTC)).count() == 1 + 2 * len(rows)


def test_a_retry_stores_nothing_but_new_facts(shop):
    first = shop.send([row("a"), row("a"), row("b")])
    before = everything()
    assert shop.send([row("a"), row("a"), row("b")]) == first
    assert (everything(), Transaction.objects.count()) == (before, 3)
    for _ in range(2):
        assert shop.send(row("a", **KNOWN)) == first[0]
    assert (Fact.objects.count(), shop.look_up("a")["label"]) == (2, "fraud")


def test_without_an_id_column_equal_rows_in_one_list_are_two_transactions(api, tmp_path):
    store(tmp_path, row("x", amount="1"), mapping=WITHOUT_ID)
    shop, twice = Shop(api), [row("x"), row("x")]
    ids = [answer["id"] for answer in shop.send(twice)]
    assert len(set(ids)) == 2
    assert [answer["id"] for answer in shop.send(twice)] == ids
    assert store(tmp_path, *twice, mapping=WITHOUT_ID).counts.stored == 0


@pytest.mark.parametrize(
    ("bad", "status", "field", "cause"),
    [
        (row("b", amount="ten"), 400, "amount", "'ten' is not a number"),
        (row("b", time=None), 400, "time", "is blank"),
        (row(None), 400, "id", "is blank"),
        (row("b", fraud="maybe"), 400, "fraud", "not a known label"),
        (row("b", amount=CARD + "x"), 400, "amount", "•••• 4242"),
        (row("first", user="u2"), 409, "id", "'user' from 'u1' to 'u2'"),
        (row("a", user="new", amount="11"), 409, "id", "other content"),
    ],
)
def test_one_bad_row_stores_nothing_and_is_named(shop, bad, status, field, cause):
    before = everything()
    failure = shop.send([row("a", user="new"), bad], status)
    assert [(problem["row"], problem["field"]) for problem in failure["problems"]] == [(1, field)]
    assert cause in failure["detail"]
    assert everything() == before


@pytest.mark.parametrize("route", ["transactions", "labels"])
def test_a_body_that_holds_no_rows_or_too_many_is_refused(shop, monkeypatch, route):
    def status(body, content_type="application/json"):
        return shop.till.generic("POST", route, body, content_type).status_code

    assert [status(body) for body in (b"{", b"1", b"[1]", b"\xff", b"[" * 100_000, b"{}")] == [400] * 6
    assert (status(b"[]"), status(b"id=1", "application/x-www-form-urlencoded")) == (200, 415)
    assert status(json.dumps([{}] * 10_001)) == 413
    assert status(b" " * (transactions.MOST_BYTES + 1)) == 413


def test_a_bad_amount_is_named_though_a_derived_column_reads_it_first(api, tmp_path):
    store(tmp_path, row("first"), mapping=MAPPING.replace('["note"]', '["x"]') + '[derived]\nx = "amount * 2"')
    (problem,) = Shop(api).send([row("a"), row("b", amount="ten")], 400)["problems"]
    assert (problem["row"], problem["field"]) == (1, "amount")


def test_before_any_mapping_the_answer_says_how_to_start(api):
    assert "ringtrace ingest" in Shop(api).send(row("a"), 400)["detail"]


def test_any_id_can_be_looked_up(shop):
    shop.send(row("2025/04 #1"))
    assert shop.look_up("2025/04%20%231")["id"] == "2025/04 #1"
    assert shop.till.get("transactions/absent").status_code == shop.till.get("transactions/%00").status_code == 404


def test_a_list_takes_no_more_queries_than_one_row(shop):
    def queries(rows):
        with CaptureQueriesContext(connection) as captured:
            shop.send(rows)
        return len(captured)

    queries([row("warm")])
    assert (
        queries([row(f"many{number}", user=f"u{number}") for number in range(240)])
        <= queries([row("one", user="v")])
        < 25
    )


def test_labels_count_from_their_arrival_and_a_retry_adds_nothing(shop):
    this_second = timezone.now().replace(microsecond=0)
    assert shop.label({"id": "first", "fraud": True}) == {"stored": 1, "repeated": 0, "blank": 0}
    assert this_second <= Fact.objects.get().known_at == Fact.objects.get().known_at.replace(microsecond=0)
    assert known_fraud([seq_of("first")], timezone.now()) == {seq_of("first")}
    assert shop.label([{"id": "first", "fraud": 1}, {"id": "first", "fraud": None}]) == {
        "stored": 0,
        "repeated": 1,
        "blank": 1,
    }
    shop.label({"id": "first", "fraud": False})
    assert shop.look_up("first")["label"] == "legitimate"


def test_labels_may_be_dated_name_entities_and_carry_outcomes(shop):
    shop.label(
        [
            {"id": "first", "status": "returned", "known_at": "2025-02-01"},
            {"type": "user", "value": "u1", "fraud": "yes"},
        ]
    )
    outcome, label = Fact.objects.order_by("seq")
    assert (outcome.name, outcome.bad, outcome.known_at) == ("status", True, datetime(2025, 2, 1, tzinfo=UTC))
    assert (label.entity.value, label.bad) == ("u1", True)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"id": "absent", "fraud": True}, "no stored transaction has the id 'absent'"),
        ({"id": "first", "fraud": "perhaps"}, "not a known label"),
        ({"id": "first", "fraud": True, "known_at": "soon"}, "not a date"),
        ({"id": "first", "fraud": True, "known_at": "2162-01-01"}, "in the future"),
        ({"id": "first", "fraud": True, "known": "2025-01-01"}, "no field 'known'"),
    ],
)
def test_one_bad_label_stores_none(shop, bad, cause):
    assert cause in shop.label([{"id": "first", "fraud": True}, bad], 400)["detail"]
    assert not Fact.objects.exists()
