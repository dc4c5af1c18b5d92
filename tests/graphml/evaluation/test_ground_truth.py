import numpy as np
import polars as pl
import pytest

from graphml.errors import InputError
from graphml.evaluation.ground_truth import final_labels, fraud_groups, read_true_rings
from graphml.history.events import BAD, GOOD, UNKNOWN
from tests.graphml.evaluation.files import LABELLED, dataset_of

DATED = 'label = "fraud"\nlabel_time = "known"\n'


def test_the_last_label_judges_a_row_however_late_or_undated(tmp_path):
    dataset, _ = dataset_of(
        tmp_path,
        'id = "id"\n' + DATED,
        id=["a", "a", "b", "c", "d"],
        at=["2025-03-01"] * 5,
        fraud=[1, 0, 1, None, 1],
        known=["2025-04-01", "2025-03-05", None, None, "2031-01-01"],
    )
    assert final_labels(dataset, np.arange(4)).tolist() == [BAD, BAD, UNKNOWN, BAD]
    assert dataset.history.labels(np.array([1]), 2**62).tolist() == [UNKNOWN]


def test_rows_mature_only_up_to_the_files_end(tmp_path):
    dataset, _ = dataset_of(
        tmp_path,
        DATED + 'legitimate_after = "30d"',
        at=["2025-01-01", "2025-01-01", "2025-02-20", "2025-03-01"],
        fraud=[None, 1, None, None],
        known=[None] * 4,
    )
    assert final_labels(dataset, np.arange(4)).tolist() == [GOOD, BAD, UNKNOWN, UNKNOWN]


def test_without_true_rings_fraud_is_grouped_by_shared_entities(tmp_path):
    dataset, _ = dataset_of(
        tmp_path,
        LABELLED + '[entities]\nuser = { type = "user", role = "payer" }\ndevice = { type = "device" }',
        user=list("abcdefgh"),
        device=["d1", "d1", "d1", "d1", "d2", "d3", "d3", "d3"],
        fraud=[1, 1, 1, 0, 1, 1, 1, 1],
    )
    groups = fraud_groups(dataset, np.arange(8), final_labels(dataset, np.arange(8)))
    assert sorted(groups.group_by("ring").agg("row")["row"].to_list()) == [[0, 1, 2], [5, 6, 7]]


def test_true_rings_read_alike_from_csv_and_parquet(tmp_path):
    dataset, mapping = dataset_of(tmp_path, 'id = "order"', order=[11, 12, 13, 14])
    (tmp_path / "rings.csv").write_text("\ufeffRing;ID\r\nx;12\r\ny;14\r\nx;11\r\nx;11\r\n;13\r\ny;99\r\n")
    pl.DataFrame({"order": [11, 12, 14], "ring_id": [7, 7, 8]}).write_parquet(tmp_path / "rings.parquet")
    for name in ("rings.csv", "rings.parquet"):
        assert read_true_rings(tmp_path / name, mapping, dataset).rows() == [(0, 1), (1, 1), (3, 2)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,gang\n1,x\n", "needs a column `ring`"),
        ("id,ring\n9,x\n", "None of the ids"),
        ("id,ring\n1,x\n2,x,y\n", "line 3"),
    ],
)
def test_a_file_of_rings_that_cannot_be_used_is_refused(tmp_path, content, cause):
    dataset, mapping = dataset_of(tmp_path, "", amount=[5, 6])
    (tmp_path / "rings.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_true_rings(tmp_path / "rings.csv", mapping, dataset)
