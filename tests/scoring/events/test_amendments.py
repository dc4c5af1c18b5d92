"""Rows that come again with other content, by file and through the API."""

from decimal import Decimal

import pytest

from graphml.errors import InputError
from scoring.events.labels import add_labels, retract_labels
from scoring.events.log import last_seq
from scoring.imports import chunks
from scoring.models import Amendment, Transaction
from tests.desk import seq_of
from tests.scoring.files import WITH_RESULT, WITHOUT_ID, row, store, store_file, write
from tests.scoring.serving.shop import Shop

FRAUD = {"fraud": "1", "label_at": "2025-01-05T00:00:00"}


@pytest.fixture
def shop(api, tmp_path):
    store(tmp_path, row("first", result="approved"), mapping=WITH_RESULT)
    return Shop(api)


@pytest.fixture(params=["file", "API"])
def send(request, shop, tmp_path):
    """Each file has a column of its own, so that none passes for one that was imported before."""
    if request.param == "API":
        return lambda *rows: shop.send(list(rows))
    return lambda *rows: store(tmp_path, *({"result": "", "export": last_seq()} | each for each in rows), mapping=None)


def stored(name, *columns):
    return Transaction.objects.values_list(*columns).get(external_id=name)


def test_a_payment_goes_from_pending_to_completed_to_declined(shop, send):
    results = []
    for result in ("", "Uncaptured", "declined", "approved", "reversed"):
        send(row("a", result=result))
        results.append(shop.look_up("a")["result"])
    assert results == ["pending", "pending", "declined", "completed", "declined"]
    assert list(Amendment.objects.order_by("seq").values_list("result", flat=True)) == results[1:4]


def test_an_amendment_keeps_what_it_replaced_and_the_rows_labels(shop, send):
    send(row("a", amount="100", note="basic", card="c1"))
    send(row("a", result="approved", amount="80.50", note="verified", card="c2", **FRAUD))
    now = shop.look_up("a")
    assert (now["amount"], now["features"], now["entities"]["card"]) == ("80.5", {"note": "verified"}, "c2")
    assert (now["completed"], now["label"], stored("a", "base_amount")) == (True, "fraud", (80.5,))
    (amendment,) = now["amendments"]
    assert {each["column"]: (each["old"], each["new"]) for each in amendment["differences"]} == {
        "result": ("pending", "completed"),
        "amount": ("100", "80.5"),
        "note": ("basic", "verified"),
        "card": ("c1", "c2"),
    }


def test_the_api_answers_an_amendment_as_it_first_did(shop):
    first = shop.send(row("a"))
    for _ in range(2):
        assert shop.send([row("a", result="declined"), row("a", result="approved", amount="7")]) == [first, first]
    assert stored("a", "result", "amount") == ("completed", 7)


def test_a_late_retry_of_the_first_message_undoes_nothing(shop, send):
    send(first := row("a", amount="100", note="basic"))
    send(row("a", result="approved", amount="80", note="verified"))
    logged = last_seq()
    send(first)
    assert (last_seq(), stored("a", "result", "amount", "features")) == (
        logged,
        ("completed", 80, {"note": "verified"}),
    )


def test_a_late_retry_undoes_no_reversal_and_no_new_feature(shop, send):
    send(approved := row("a", result="approved", note="basic"))
    send(row("a", result="reversed", note="verified"))
    for retry in (approved, row("a", note="basic")):
        send(retry)
    assert stored("a", "result", "features") == ("declined", {"note": "verified"})


def test_a_message_without_the_result_changes_no_money_but_may_bring_a_feature(shop, send):
    send(row("a", result="declined", amount="80"))
    send(row("a", amount="100", note="verified"))
    assert stored("a", "result", "amount", "features") == ("declined", 80, {"note": "verified"})
    send(row("a", result="declined", amount="100", note="verified"))
    assert stored("a", "amount") == (100,)


def test_a_blank_erases_nothing(shop, send):
    send(row("a", note="gift", card="c1"))
    send(row("a", result="approved", user=""))
    now = shop.look_up("a")
    assert (now["result"], now["features"], now["entities"]) == (
        "completed",
        {"note": "gift"},
        {"user": "u1", "card": "c1"},
    )


@pytest.mark.parametrize("rows_per_chunk", [1, 100])
def test_two_stages_of_a_payment_may_come_together(shop, send, monkeypatch, rows_per_chunk):
    monkeypatch.setattr(chunks, "ROWS_PER_CHUNK", rows_per_chunk)
    for _ in range(2):
        send(row("a", result=""), row("b", result=""), row("a", result="approved", amount="9", **FRAUD))
    assert (stored("a", "result", "amount"), Amendment.objects.count()) == (("completed", 9), 1)
    assert shop.look_up("a")["label"] == "fraud"


def test_importing_mondays_file_again_leaves_tuesdays_changes(shop, tmp_path):
    monday = write(tmp_path / "monday.csv", [row("a", result="approved")])
    tuesday = write(tmp_path / "tuesday.csv", [row("a", result="reversed", amount="5")])
    amended = [store_file(path, None).counts.amended for path in (monday, tuesday, monday, tuesday)]
    assert (amended, stored("a", "result", "amount")) == ([0, 1, 0, 0], ("declined", 5))


def test_a_side_tables_new_value_amends_and_can_change_back(db, tmp_path):
    mapping = WITH_RESULT.replace('["note"]', '["kyc"]') + '[tables]\nusers = { file = "users.csv", key = "user" }'
    levels = []
    for day, level in enumerate(["basic", "full", "basic"]):
        write(tmp_path / "users.csv", [{"user": "u1", "kyc": level, "exported": day}])
        store(tmp_path, row("a", result="approved"), mapping=mapping)
        levels += stored("a", "features")[0].values()
    assert levels == ["basic", "full", "basic"]


def test_the_same_file_under_a_mended_mapping_amends_its_rows(db, tmp_path):
    cents = row("a", result="approved", amount="1250", total="12.50")
    store(tmp_path, cents, mapping=WITH_RESULT)
    store(tmp_path, cents, mapping=WITH_RESULT.replace('"amount"', '"total"'))
    store(tmp_path, cents | {"total": "12"}, mapping=None)
    assert list(Amendment.objects.order_by("seq").values_list("amount", "source")) == [
        (1250, "remapping"),
        (Decimal("12.5"), "import"),
    ]


@pytest.mark.parametrize(
    ("other", "told"),
    [
        ({"user": "u2"}, "'user' from 'u1' to 'u2'"),
        ({"time": "2025-01-01T11:00:00"}, "'time' from '2025-01-01 10:00:00+00:00' to '2025-01-01 11:00:00+00:00'"),
    ],
)
def test_another_time_or_party_is_a_conflict_until_an_admin_accepts_it(shop, tmp_path, other, told):
    changed = row("first", result="declined", **other)
    add_labels(None, [old := seq_of("first")], fraud=True, source="alert 1")
    assert told in shop.send(changed, 409)["detail"]
    with pytest.raises(InputError, match="accept-corrections") as refusal:
        store(tmp_path, changed, mapping=None)
    assert told in str(refusal.value) and seq_of("first") == old

    assert [store(tmp_path, changed, mapping=None, accept_corrections=True).counts.corrected for _ in "12"] == [1, 0]
    now = shop.look_up("first")
    assert (now["result"], now["label"], now["taken_back"]) == ("declined", "fraud", False)
    assert list(Transaction.with_voided.order_by("seq").values_list("voided", flat=True)) == [True, False]
    retract_labels(None, [old], "alert 1")
    assert shop.look_up("first")["label"] is None


def test_lines_that_contradict_each_other_are_never_corrections(shop, tmp_path):
    lines = [row("a", result="approved"), row("a", result="declined", user="u2"), row("b", result="approved")]
    counts = store(tmp_path, *lines, mapping=None, accept_corrections=True).counts
    assert (counts.stored, counts.conflicts, counts.corrected) == (2, 1, 0)


@pytest.mark.parametrize("mapping", [WITH_RESULT, WITHOUT_ID])
def test_a_currency_can_be_set_after_the_first_import(db, tmp_path, mapping):
    store(tmp_path, row("a", result="approved"), mapping=mapping)
    rows = [row("a", result="approved"), row("b", result="approved", amount="3")]
    counts = store(tmp_path, *rows, mapping='currency = "EUR"\n' + mapping, accept_change=True).counts
    assert (counts.stored, counts.repeated, counts.amended) == (1, 1, 0)
    assert list(Transaction.objects.values_list("currency", flat=True)) == ["EUR", "EUR"]


STEPS = """
id = "id"
time = "time"
amount = "amount"
lines = "steps"
label = "step"
label_time = "time"
label_values = { fraud = ["fraud notice"], others = "unknown" }
completed = { column = "step", values = ["authorised", "captured"], pending = ["received"], declined = ["cancelled"] }
"""


def step(name, word, day, amount="100"):
    return {"id": name, "time": f"2025-01-{day:02}T10:00:00", "amount": amount, "step": word}


@pytest.mark.parametrize("by_file", [True, False])
def test_later_steps_change_a_payment_and_leave_its_time(api, tmp_path, by_file):
    store(tmp_path, step("a", "received", 1), step("a", "authorised", 1), step("b", "authorised", 1), mapping=STEPS)
    shop = Shop(api)
    later = [step("a", "refunded", 4, "20"), step("a", "captured", 2, "80"), step("b", "fraud notice", 9)]
    if by_file:
        counts = store(tmp_path, *later, step("c", "refunded", 9), mapping=None).counts
        assert (counts.stored, counts.amended, counts.repeated, counts.unmatched, counts.facts) == (0, 1, 1, 1, 1)
        assert store(tmp_path, later[2], mapping=None).counts.facts == 0
    else:
        assert [answer["id"] for answer in shop.send(later)] == ["a", "a", "b"]
        assert "not stored" in shop.send([step("d", "authorised", 9), step("c", "refunded", 9)], 400)["detail"]
        assert shop.send(later[2])["id"] == "b"
    shop.send(step("a", "authorised", 1))
    assert (shop.look_up("a")["time"], stored("a", "amount")) == ("2025-01-01T10:00:00Z", (80,))
    assert (shop.look_up("b")["label"], Transaction.objects.count()) == ("fraud", 2)
