import numpy as np
import pytest

from graphml.evaluation.leakage import find_leaky_columns
from graphml.training.train import train_model
from tests.graphml.evaluation.files import LABELLED, dataset_of

ROWS, BEFORE_THE_TEST = 4000, 3000
rng = np.random.default_rng(0)
FRAUD, NOISE = rng.random(ROWS) < 0.04, rng.normal(size=ROWS)
NEARLY = FRAUD ^ (rng.random(ROWS) < 0.002)
CODES = 2 * rng.integers(0, 8, ROWS)


def text(values):
    return values.astype(str).tolist()


def suspects(folder, toml='features = ["x"]', fraud=FRAUD, **columns):
    dataset, mapping = dataset_of(folder, LABELLED + toml, fraud=fraud, **columns)
    return [found["column"] for found in find_leaky_columns(dataset, mapping, dataset.history.times[BEFORE_THE_TEST])]


@pytest.mark.parametrize(
    "column",
    [
        pytest.param(NOISE + 6 * NEARLY, id="high"),
        pytest.param(NOISE - 6 * NEARLY, id="low"),
        pytest.param(np.where(NEARLY, NOISE / 1000, NOISE), id="in a narrow middle range"),
        pytest.param(CODES + NEARLY, id="odd codes"),
        pytest.param(np.where(NEARLY, "", text(NOISE)).tolist(), id="blank"),
        pytest.param(np.where(NEARLY, [f"case {at}" for at in range(ROWS)], "").tolist(), id="unique text or blank"),
        pytest.param([f"queue {code}" for code in CODES + NEARLY], id="categories"),
    ],
)
def test_a_column_that_gives_the_label_away_is_named(tmp_path, column):
    assert suspects(tmp_path, 'features = ["x", "other"]', x=column, other=NOISE) == ["x"]


@pytest.mark.parametrize(
    "column",
    [
        pytest.param(NOISE + 1.5 * FRAUD, id="merely useful"),
        pytest.param([f"order {at}" for at in range(ROWS)], id="unique"),
        pytest.param([""] * ROWS, id="always blank"),
        pytest.param(FRAUD & (np.arange(ROWS) >= BEFORE_THE_TEST), id="telling only in the test period"),
    ],
)
def test_an_honest_column_is_not(tmp_path, column):
    assert suspects(tmp_path, x=column) == []


def test_rare_fraud_is_given_away_by_a_flag_that_also_marks_a_few_others(tmp_path):
    fraud = np.arange(ROWS) % 100 == 0
    assert suspects(tmp_path, fraud=fraud, x=fraud | (np.arange(ROWS) % 100 == 1)) == ["x"]


def test_mostly_fraud_does_not_make_every_column_suspect(tmp_path):
    assert suspects(tmp_path, fraud=~FRAUD, x=NOISE) == []


def test_the_amount_and_blank_entities_are_judged_too_but_not_the_result_which_no_model_reads(tmp_path):
    toml = 'completed = { column = "result", values = ["ok"] }\n[entities]\ndevice = { type = "device" }'
    columns = {"result": np.where(NEARLY, "stopped", "ok").tolist(), "device": np.where(NEARLY, "", "d1").tolist()}
    assert set(suspects(tmp_path, toml, amount=5 + 900 * NEARLY, **columns)) == {"amount", "device"}


def test_no_model_reads_the_result_through_a_feature_so_that_is_not_suspect(tmp_path):
    toml = 'completed = { column = "result", values = ["ok"] }\nfeatures = ["result", "x"]'
    columns = {"result": np.where(NEARLY, "stopped", "ok").tolist(), "x": NOISE}
    assert suspects(tmp_path, toml, **columns) == []
    dataset, mapping = dataset_of(tmp_path, LABELLED + toml, fraud=FRAUD, **columns)
    end = dataset.history.now()
    model = train_model(dataset.history, dataset.columns, mapping, name="flat", known_by=end, fit_until=end)
    assert model.inputs.names == ["amount", "hour", "weekday", "feature:x"]
