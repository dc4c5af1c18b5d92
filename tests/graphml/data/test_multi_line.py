import random
import tempfile
from decimal import Decimal

import pytest

from graphml.data.formats import base
from graphml.data.mapping import parse_mapping
from graphml.data.summary import summarise
from graphml.data.summary_output import summary_json
from graphml.data.transaction_reader import read_transactions
from graphml.errors import InputError
from tests.graphml.data.samples import BASE, micros, read_rows

STEPS = f"""{BASE}id = "id"
lines = "steps"
completed = {{ column = "step", values = ["Authorised", "Settled"], pending = ["Received"], declined = ["Cancelled"] }}
label = "step"
label_time = "at"
label_values = {{ fraud = ["Fraud"], others = "unknown" }}
features = ["note"]
"""
ITEMS = BASE + 'id = "id"\nlines = "items"\nfeatures = ["note"]\n'
HEADER = "id,at,step,amount,note"


def day(number):
    return micros(f"2025-03-{number:02}T00:00Z")


def told(batch):
    return batch.rows.select("id", "time", "result", "amount", "feature:note").rows()


def test_steps_make_one_row_with_the_first_time_and_the_last_result():
    batch = read_rows(
        STEPS,
        HEADER,
        "a,2025-03-01,Received,10,",
        "b,2025-03-01,Received,7,",
        "a,2025-03-02,Authorised,10,first",
        "a,2025-03-03,Settled,8,second",
        "a,2025-03-04,Fee,n.a.,fee",
        "a,2025-03-05,Received,99,",
        "c,2025-03-02,Authorised,5,",
        "c,2025-03-03,Cancelled,,",
    )
    assert told(batch) == [
        ("a", day(1), "completed", "8", "first"),
        ("b", day(1), "pending", "7", None),
        ("c", day(2), "declined", "5", None),
    ]
    assert (batch.rows["line"].to_list(), batch.line_counts.rows()) == ([2, 3, 8], [(5, 0)])


def test_file_order_breaks_a_tie_whichever_way_the_file_runs():
    lines = ["a,2025-03-01,Authorised,5,", "a,2025-03-01,Cancelled,5,", "b,2025-03-02,Settled,5,"]
    for each in (lines, lines[::-1]):
        assert read_rows(STEPS, HEADER, *each).rows.sort("id")["result"].to_list() == ["declined", "completed"]


def test_a_step_gives_a_label_at_its_own_time_and_none_of_its_values():
    batch = read_rows(STEPS, HEADER, "a,2025-03-09,Fraud,-5,stolen", "a,2025-03-01,Settled,5,")
    assert told(batch) == [("a", day(1), "completed", "5", None)]
    assert batch.facts.rows() == [(batch.rows["number"].item(), "label", "fraud", True, day(9))]


def test_a_steps_label_is_known_at_its_whole_time():
    toml = STEPS.replace('\ntime = "at"', "").replace('time = "at"', 'time = { column = "at", clock = "note" }', 1)
    batch = read_rows(
        toml.replace('features = ["note"]', ""), HEADER, "a,2025-03-01,Settled,5,", "a,2025-03-09,Fraud,,9:00"
    )
    assert batch.facts["known_at"].to_list() == [micros("2025-03-09T09:00Z")]


def test_a_label_that_each_step_repeats_is_one_fact():
    toml = BASE + 'id = "id"\nlines = "steps"\nlabel = "note"\nlabel_delay = "1d"'
    batch = read_rows(toml, HEADER, "a,2025-03-05,x,5,1", "a,2025-03-01,x,5,1")
    assert batch.facts["known_at"].to_list() == [day(2)]


@pytest.mark.parametrize(
    ("old", "new"),
    [('["Fraud"]', '["Cancelled"]'), ('lines = "steps"', ""), ('features = ["note"]', 'features = ["step"]')],
)
def test_a_label_must_not_reach_a_result_or_a_feature(old, new):
    with pytest.raises(InputError, match="looking ahead"):
        parse_mapping(STEPS.replace(old, new))


def test_later_steps_alone_are_sequels_and_lines_of_no_payment_are_skipped():
    batch = read_rows(
        STEPS, HEADER, "a,2025-03-08,Fee,1,", "a,2025-03-09,Fraud,5,", "b,2025-03-09,Refund,5,", ",2025-03-09,Payout,9,"
    )
    assert (batch.rows.height, batch.rejected.height, batch.facts.height) == (0, 0, 0)
    assert batch.sequels.rows() == [(2, "a", "label", "fraud", True, day(9)), (4, "b", None, None, None, None)]
    assert batch.line_counts.rows() == [(1, 1)]


def test_one_bad_step_rejects_its_transaction():
    good = [f"{name},2025-03-01,Settled,5," for name in "bcd"]
    batch = read_rows(
        STEPS, HEADER, "a,2025-03-01,Received,5,", "a,2025-03-02,Settled,x,", "e,2025-03-01,Settled,,", *good
    )
    assert batch.rows["id"].to_list() == ["b", "c", "d"]
    assert batch.rejected.rows() == [
        (3, "amount", "'x' is not a number, so all 2 lines of its transaction are left out"),
        (4, "amount", "is blank"),
    ]


def test_an_orders_values_are_on_its_first_line_or_on_each():
    toml = ITEMS + 'completed = { column = "step", values = ["paid"] }\nlabel = "fraud"\nlabel_delay = "1d"'
    batch = read_rows(
        toml,
        HEADER + ",fraud",
        "a,2025-03-01,void,30,gift,1",
        "b,2025-03-02,paid,20,,",
        "a,,,,,",
        "b,2025-03-02,paid,20.00,late,",
    )
    assert told(batch) == [("a", day(1), "declined", "30", "gift"), ("b", day(2), "completed", "20", "late")]
    assert batch.facts.select("number", "known_at").rows() == [(1, day(2))]


def test_items_own_amounts_add_up_exactly_in_the_orders_currency():
    toml = ITEMS.replace('"amount"', '{ column = "amount", per_line = true }')
    toml += 'currency = { column = "step", base = "USD", rates = { EUR = 2 } }'
    batch = read_rows(toml, HEADER, "a,2025-03-01,EUR,0.1,", "a,,,0.2,", "a,,,0.1,", "b,2025-03-01,USD,100,")
    assert batch.rows.select("amount", "currency", "base_amount").rows() == [("0.4", "EUR", 0.8), ("100", "USD", 100)]


@pytest.mark.parametrize(("second", "column"), [("a,2025-03-02,,30,", "at"), ("a,2025-03-01,,31,", "amount")])
def test_items_that_disagree_reject_their_order(second, column):
    batch = read_rows(ITEMS, HEADER, "a,2025-03-01,,30,", second, "b,2025-03-01,,5,")
    assert batch.rows["id"].to_list() == ["b"]
    assert batch.rejected.rows() == [
        (3, column, "differs from line 2 of the same id, so all 2 lines of its transaction are left out")
    ]


@pytest.mark.parametrize("toml", [STEPS, ITEMS])
def test_a_file_with_no_lines_has_no_rows(toml):
    assert read_rows(toml, HEADER).rows.height == 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_neither_the_order_of_lines_nor_the_size_of_batches_changes_a_transaction(seed, monkeypatch, tmp_path):
    rng, lines, expected = random.Random(seed), [], {}
    results = {"Received": "pending", "Authorised": "completed", "Settled": "completed", "Cancelled": "declined"}
    for name in map(str, range(25)):
        days = sorted(rng.sample(range(1, 29), rng.randint(1, 5)))
        steps = [(each, rng.choice([*results, "Fee"]), str(rng.randint(1, 99))) for each in days]
        lines += [f"{name},2025-03-{each:02},{step},{amount}," for each, step, amount in steps]
        telling = [step for step in steps if step[1] in results]
        if telling:
            _, step, amount = ([each for each in telling if each[1] != "Received"] or telling)[-1]
            expected[name] = (name, day(days[0]), results[step], amount, None)
    rng.shuffle(lines)
    monkeypatch.setattr(base, "BATCH_ROWS", rng.choice([7, 20]))
    batch = read_rows(STEPS, HEADER, *lines)
    assert sorted(told(batch)) == sorted(expected.values())
    assert batch.rows["number"].is_sorted() and batch.rows["line"].is_sorted()

    (tmp_path / "steps.csv").write_text("\n".join([HEADER, *lines]))
    summary = summary_json(summarise(tmp_path / "steps.csv", parse_mapping(STEPS)), parse_mapping(STEPS))
    assert summary["rows"] + summary["sequels"] + summary["lines_folded"] == len(lines)
    assert summary["amount_total"] == sum(Decimal(row[3]) for row in expected.values())
    assert summary["pending"] == sum(row[2] == "pending" for row in expected.values())
    assert summary["attempts"] == sum(row[2] == "declined" for row in expected.values())


def test_waiting_lines_are_in_no_file_that_a_killed_process_would_leave(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    (path := tmp_path / "items.csv").write_text(f"{HEADER}\na,2025-03-01,,5,x\na,,,,\n")
    heights = [(batch.rows.height, [*folder.iterdir()]) for batch in read_transactions(path, parse_mapping(ITEMS), b"")]
    assert heights == [(1, [])]
