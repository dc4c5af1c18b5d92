import lightgbm
import numpy as np
import pytest

from graphml.models.compiled_trees import Forest

CATEGORY, NEVER_BLANK, UNUSED = 0, 1, 5


def draw(rng, rows):
    inputs = rng.normal(size=(rows, 6)).round(1).astype(np.float32)
    inputs[:, CATEGORY] = rng.integers(0, 40, rows)
    inputs[rng.random(inputs.shape) < 0.1] = np.nan
    return inputs


def fitted(rng, rows):
    inputs = draw(rng, rows)
    inputs[:, NEVER_BLANK], inputs[:, UNUSED] = rng.normal(size=rows), 1
    signal = (inputs[:, CATEGORY] % 3 == 0) + inputs[:, NEVER_BLANK] + 2 * np.isnan(inputs[:, 2]) - (inputs[:, 3] > 0)
    data = lightgbm.Dataset(inputs, signal + rng.normal(size=rows) > 0.5, categorical_feature=[CATEGORY])
    return lightgbm.train({"objective": "binary", "min_data_per_group": 5, "verbosity": -1}, data, 30)


@pytest.mark.parametrize("rows", [10, 300, 3000], ids=["no split", "few", "many"])
def test_the_logits_are_lightgbms_to_the_last_bit(rows):
    rng = np.random.default_rng(rows)
    booster, inputs = fitted(rng, rows), draw(rng, 2000)
    inputs[:60] = rng.choice([np.inf, -np.inf, 0, -1, 41, 1e9, np.nan], (60, 6))
    forest = Forest.of(booster.dump_model())
    assert forest.logits(inputs).tolist() == booster.predict(inputs, raw_score=True).tolist()
    assert forest.logits(inputs[:0]).shape == (0,)


def test_path_weights_add_up_as_treeshap_does_and_lie_close_to_it():
    rng = np.random.default_rng(0)
    booster, inputs = fitted(rng, 3000), draw(rng, 200)
    weights = Forest.of(booster.dump_model()).path_weights(inputs)
    exact = booster.predict(inputs, pred_contrib=True)[:, :-1]
    np.testing.assert_allclose(weights.sum(1), exact.sum(1), atol=1e-9)
    assert np.corrcoef(weights.ravel(), exact.ravel())[0, 1] > 0.95
    assert not weights[:, UNUSED].any()
