import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from graphml import memory
from graphml.data.formats import base
from graphml.data.transaction_reader import read_transactions
from graphml.errors import InputError
from graphml.evaluation.ground_truth import END_OF_TIME
from graphml.history import index, indexed_log
from tests.graphml.evaluation.files import dataset_of
from tests.graphml.logs import SHOP, append, random_log

PRESENT = 'present_score = "Risk Score"\n'


def test_a_repeated_row_counts_once_and_a_changed_one_is_refused(tmp_path):
    rows = {"id": ["a", "b", "a"], "at": ["2025-03-01"] * 3, "risk_score": [1, 2, 3]}
    assert dataset_of(tmp_path, PRESENT + 'id = "id"', **rows)[0].ids.to_list() == ["a", "b"]
    with pytest.raises(InputError, match="lines 2 and 4 have the same id"):
        dataset_of(tmp_path, 'id = "id"', amount=[1, 2, 3], **rows)


def test_a_repeated_row_brings_its_label_to_the_first(tmp_path, monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 2)
    rows = {"id": list("abacbd"), "at": ["2025-03-01"] * 6, "fraud": [None, 0, 1, 0, None, 1]}
    dataset, _ = dataset_of(tmp_path, 'id = "id"\nlabel = "fraud"\nlabel_delay = "1d"', **rows)
    assert dataset.ids.to_list() == list("abcd")
    assert dataset.history.labels(np.arange(4), END_OF_TIME).tolist() == [1, 0, 0, 1]


def test_a_file_or_an_index_that_cannot_fit_in_memory_is_refused_with_its_size(tmp_path, monkeypatch):
    limit = tmp_path / "memory.max"
    monkeypatch.setattr(memory, "CONTAINER_LIMITS", (limit,))
    limit.write_text("max\n")
    assert len(dataset_of(tmp_path, "", amount=[1, 2])[0].ids) == 2
    limit.write_text("1000000\n")
    with pytest.raises(InputError, match=r"first 2 transactions of rows.csv takes at least .* GB of memory"):
        dataset_of(tmp_path, "", amount=[1, 2])
    monkeypatch.setattr(indexed_log, "POSTED_AT_ONCE", 10)
    history = index.History(SHOP)
    with pytest.raises(InputError, match=r"Indexing \d+ transactions takes at least"):
        append(history, random_log(SHOP, seed=0, length=50))
    assert len(history) == 0


@pytest.mark.parametrize("seed", range(5))
def test_later_rows_have_no_say_in_the_order_of_earlier_entities(tmp_path, seed, monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 25)
    rng = np.random.default_rng(seed)
    toml = '[entities]\npayer = { type = "account" }\npayee = { type = "account" }\nshop = { type = "shop" }'
    names = {name: np.char.add("k", rng.integers(40, size=60).astype(str)) for name in ("payer", "payee", "shop")}
    days = rng.integers(10, 30, 60)
    columns, earlier = names | {"at": np.char.add("2025-03-", days.astype(str))}, days < 20
    whole = dataset_of(tmp_path, toml, **columns)[0].history.entities[earlier]
    head = dataset_of(tmp_path, toml, **{name: values[earlier] for name, values in columns.items()})[0].history.entities
    np.testing.assert_array_equal(*(np.unique(each, return_inverse=True)[1] for each in (whole, head)))
    accounts = np.column_stack((names["payee"], names["payer"]))[earlier]
    assert (
        len({*zip(accounts.flat, whole[:, :2].flat, strict=True)}) == len({*accounts.flat}) == len({*whole[:, :2].flat})
    )


def test_features_are_held_compactly_and_come_out_as_they_were_read(tmp_path, monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 200)
    rows, rng = 1000, np.random.default_rng(0)
    values = pl.Series(["007", "7", "-0.125", "é", "a rather long name of a category", None])
    columns = {f"f{at}": values.gather(rng.integers(len(values), size=rows)) for at in range(8)}
    columns |= {"f_unique": np.arange(rows), "f_late": [None] * (rows - 1) + ["x"], "f_blank": [None] * rows}
    dataset, mapping = dataset_of(tmp_path, 'features = ["f*"]\ndecimal = "."', **columns)
    batches = [batch.rows for batch in read_transactions(tmp_path / "rows.csv", mapping, b"key")]
    read, chosen = pl.concat(batches).select(pl.selectors.starts_with("feature:")), rng.integers(rows, size=3000)
    assert len(batches) > 1
    assert_frame_equal(dataset.columns(chosen + 1), read[chosen])
    assert dataset.features.select(pl.col(pl.String)).columns == ["feature:f_unique"]


def test_the_present_score_is_on_any_scale_and_never_a_feature(tmp_path):
    scores, amounts = ["-3,5", "", "high", "N/A", "980"], ["5", "5", "five", "5", "5"]
    dataset, _ = dataset_of(tmp_path, PRESENT + 'features = ["r*"]', risk_score=scores, region=[1] * 5, amount=amounts)
    np.testing.assert_equal(dataset.present_scores, [-3.5, np.nan, np.nan, 980])
    assert dataset.features.columns == ["feature:region"]


@pytest.mark.parametrize(
    ("toml", "columns", "cause"),
    [
        ("", {"risk_score": ["1", "high"]}, "line 3, column 'risk_score': 'high' is not a number"),
        ("", {"other": [1]}, "no column 'Risk Score' .for `present_score`"),
        ('features = ["risk_score"]', {"risk_score": [1]}, "which is the `present_score` column"),
    ],
)
def test_a_present_score_that_cannot_be_used_is_refused(tmp_path, toml, columns, cause):
    with pytest.raises(InputError, match=cause):
        dataset_of(tmp_path, PRESENT + toml, **columns)


@pytest.mark.parametrize("content", ["at,amount\n2025-03-01,5\n", "at,amount,risk_score\n2025-03-01,5,high\n"])
def test_other_readers_ignore_the_present_score(tmp_path, content):
    _, mapping = dataset_of(tmp_path, PRESENT, risk_score=[1])
    (tmp_path / "later.csv").write_text(content)
    assert [len(batch.rows) for batch in read_transactions(tmp_path / "later.csv", mapping, b"key")] == [1]
