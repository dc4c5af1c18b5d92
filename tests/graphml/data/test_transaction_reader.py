from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.clock import DAY
from graphml.data.formats import base
from graphml.data.mapping import load_mapping
from graphml.data.transaction_reader import read_transactions
from graphml.errors import InputError
from tests import needs
from tests.graphml.data.samples import BASE, KEY, csv_text, micros, read, read_columns

AT = micros("2025-03-01T10:00Z")
DELAYED = BASE + 'label = "fraud"\nlabel_delay = "7d"\n'
DATED = BASE + 'label = "fraud"\nlabel_time = "known"\n'


def test_labels_in_their_usual_spellings():
    words = ["1", "1.0", "TRUE", "Yes", "Fraud", "0", "0,0", "false", "no", "", "N/A", "maybe"]
    batch = read_columns(DELAYED, fraud=words)
    assert batch.facts["bad"].to_list() == [True] * 5 + [False] * 4
    assert batch.facts.row(0) == (1, "label", "fraud", True, AT + 7 * DAY)
    assert batch.rows.height == 11
    assert "'maybe' is not a known label" in batch.rejected["reason"].item()
    assert read_columns(DELAYED, fraud=[True, None, False], parquet=True).facts["bad"].to_list() == [True, False]


def test_stated_label_values_replace_the_usual_ones():
    batch = read_columns(
        DELAYED + "label_values = { fraud = [2], legitimate = [1], unknown = [3] }", fraud=list("2130")
    )
    assert batch.facts.select("number", "value").rows() == [(1, "fraud"), (2, "legitimate")]
    assert batch.rejected["line"].to_list() == [5]


def test_a_label_without_its_time_is_not_known_but_its_transaction_is_kept():
    batch = read_columns(DATED, fraud=["1", "0", "", "1"], known=["", "NULL", "", "later"])
    assert batch.rows["number"].to_list() == [1, 2, 3]
    assert batch.facts.is_empty()
    assert batch.undated.select("number", "bad").rows() == [(1, True), (2, False)]
    assert batch.rejected["column"].to_list() == ["known"]


def test_a_label_is_never_known_before_its_transaction():
    batch = read_columns(DATED, fraud=["1"] * 3, known=["2025-01-01", "2025-03-01", "2025-03-05"])
    assert batch.facts["known_at"].to_list() == [AT, micros("2025-03-02T00:00Z"), micros("2025-03-05T00:00Z")]


def test_legitimate_labels_wait_for_legitimate_after():
    batch = read_columns(DATED + 'legitimate_after = "60d"', fraud=list("0011"), known=["", "2025-03-02 10:00"] * 2)
    assert batch.facts.select("number", "known_at").rows() == [(1, AT + 60 * DAY), (2, AT + 60 * DAY), (4, AT + DAY)]


def test_a_labels_time_may_be_written_as_the_transactions_is_or_as_usual():
    toml = DATED.replace('"at"', '{ column = "at", unit = "d", origin = 2025-03-01 }')
    batch = read_columns(toml, at=["0", "0"], fraud=["1", "1"], known=["3", "2025-03-04"])
    assert batch.facts["known_at"].to_list() == [micros("2025-03-04T00:00Z")] * 2


def test_outcomes_and_attempts():
    toml = BASE + 'completed = { column = "result", values = ["approved"] }\n'
    toml += '[outcomes]\nstatus = { known_at = "known", bad = ["sent_back"] }'
    batch = read_columns(
        toml, result=["Approved", "declined", ""], status=["Sent back", "kept", ""], known=["2025-03-02 10:00"] * 3
    )
    assert batch.rows["result"].to_list() == ["completed", "declined", "pending"]
    assert batch.facts.rows() == [(1, "status", "sent back", True, AT + DAY), (2, "status", "kept", False, AT + DAY)]


def test_a_rejected_row_leaves_no_label_and_one_reason():
    batch = read_columns(DELAYED + 'id = "id"', id=["a", "", "c"], amount=["-5", "x", "5"], fraud=["1"] * 3)
    assert batch.facts["number"].to_list() == [1, 3]
    assert batch.rejected.rows() == [(3, "id", "is blank")]


def test_a_pattern_matches_only_columns_that_the_mapping_does_not_name():
    toml = DATED + 'id = "id"\nfeatures = ["*"]\n[outcomes]\nstatus = { known_at = "status_at", bad = ["x"] }'
    cells = dict.fromkeys(["ID", "Fraud", "status", "V2", "v1"], ("1",)) | {"known": [""], "Status At": [""]}
    assert read_columns(toml, **cells).rows.select("^feature:.*$").columns == ["feature:v1", "feature:v2"]
    with pytest.raises(InputError, match=r"matches 'W\*'"):
        read_columns(BASE + 'features = ["W*"]', V1=["1"])


@pytest.mark.parametrize(
    ("typed", "written", "canonical"),
    [
        ([1.0, 1e-7, 1234.5, float("nan")], ["1.00", "1e-07", "$1,234.50", "NaN"], ["1", "0.0000001", "1234.5", None]),
        ([Decimal("2.50"), None], ["2,5", "n/a"], ["2.5", None]),
        ([float("inf"), 3.0], ["inf", "3"], [None, "3"]),
        ([True, False], ["TRUE", "False"], ["true", "false"]),
        ([date(2025, 3, 1)], ["2025-03-01"], ["2025-03-01"]),
        ([datetime.fromisoformat("2025-03-01T10:00")], ["2025-03-01T10:00:00"], ["2025-03-01 10:00:00"]),
        (["007", "Home goods", ""], ["007", " Home\xa0goods", ""], ["007", "Home goods", None]),
    ],
)
def test_features_are_spelt_alike_from_parquet_and_csv(typed, written, canonical):
    toml = BASE + 'features = ["x"]'
    assert read_columns(toml, x=typed, parquet=True).rows["feature:x"].to_list() == canonical
    assert read_columns(toml, x=written).rows["feature:x"].to_list() == canonical


CELLS = {
    "at": st.sampled_from(
        ["2025-03-01 10:00:00", "2025-03-01T10:00:00.5Z", "03/04/2025", "13/04/2025", "4/13/25", "x"]
    ),
    "amount": st.sampled_from(["7", "7", "1.234", "1,234", "12.5", "12,5", "0.50", "-0", "$3", ""]),
    "x": st.sampled_from(["7", "1.234", "2.5", "2,5", "007", "a", "TRUE", ""]),
    "who": st.sampled_from(["1", "1.0", "'1'", "N/A", "4242 4242 4242 4242"]),
}


def read_in_batches(rows, size):
    toml = BASE + 'timezone = "Asia/Kolkata"\nfeatures = ["x"]\n[entities]\nwho = { type = "user" }'
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(base, "BATCH_ROWS", size)
        try:
            return read(csv_text({name: [row[name] for row in rows] for name in CELLS}), toml)
        except InputError:
            return None


@pytest.mark.slow
@settings(max_examples=50)
@given(st.lists(st.fixed_dictionaries(CELLS), min_size=2, max_size=5), st.integers(1, 3), st.integers(1, 4))
def test_neither_batch_size_nor_a_lost_tail_changes_how_a_row_reads(rows, size, kept):
    whole = read_in_batches(rows, 100)
    for other, last in ((read_in_batches(rows, size), len(rows)), (read_in_batches(rows[:kept], size), kept)):
        if whole and other:
            assert other.rows.equals(whole.rows.filter(pl.col("number") <= last))
            assert other.rows.height + other.rejected.height == min(last, len(rows))


def test_evidence_in_a_later_batch_settles_an_earlier_one():
    first = {"at": "03/04/2025", "amount": "1.234", "x": "1.234", "who": "a"}
    batch = read_in_batches([first, first, first | {"at": "04/13/2025", "amount": "1,5"}], 1)
    assert batch.rows.select("time", "amount", "feature:x").row(0) == (micros("2025-03-04T00:00+05:30"), "1234", "1234")


@pytest.mark.parametrize(("name", "rows", "frauds"), [("banksim", 594_643, 7_200), ("transfers", 134_684, 2_518)])
@pytest.mark.slow
def test_published_sets_read_whole_with_their_mappings(name, rows, frauds):
    folder = needs.shared(f"data/{name}")
    done = []
    mapping = load_mapping(folder / "mapping.toml")
    batches = list(read_transactions(next(folder.glob("transactions.*")), mapping, KEY, lambda _, at: done.append(at)))
    assert sum(batch.rows.height for batch in batches) == rows
    assert sum(batch.facts["bad"].sum() for batch in batches) == frauds
    assert max(batch.rows.height for batch in batches) <= base.BATCH_ROWS
    assert 0 < done[0] < done[1] < done[-1] == 1


SCRAPS = [*"10\u0663\uff12-+.,eE /:T@<>()'\"=$€\n\0%²\\|Z", "2025", "03", "9" * 20, "xn--", "pm", "1e299"]


@pytest.mark.slow
@settings(max_examples=10)
@given(st.lists(st.lists(st.sampled_from(SCRAPS), max_size=6).map("".join), min_size=30, max_size=30))
def test_any_text_in_any_column_is_read_or_rejected_and_never_lost(texts):
    kinds = ("card", "phone", "email", "ip", "address")
    toml = DATED + 'decimal = "."\ndate_order = "day-first"\ncurrency = "USD"\nfeatures = ["x"]\n[entities]\n'
    toml += "\n".join(f'{kind} = {{ type = "{kind}" }}' for kind in kinds)
    good = {"at": "2025-03-01", "amount": "5", "fraud": "1", "known": "", "x": "a"} | dict.fromkeys(kinds, "a")
    rows = [good | {name: f"{text} x" if name in kinds else text} for name in good for text in texts]
    batch = read_columns(toml, **{name: [row[name] for row in rows] for name in good})
    assert batch.rows.height + batch.rejected.height == len(rows)
