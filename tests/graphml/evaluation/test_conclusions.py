import pytest

from graphml.evaluation.conclusions import conclusions, warnings


@pytest.mark.parametrize(
    ("interval", "words"),
    [
        ([0.01, 0.05], "The graph network adds to trees: average precision +0.020 (95% interval +0.010 to +0.050)."),
        ([-0.01, 0.05], "The graph network adds nothing measurable over trees"),
        ([0.0001, 0.05], "The graph network adds nothing measurable over trees"),
        ([-0.05, -0.01], "The graph network adds nothing, and trees alone do better"),
        (None, "The graph network adds nothing measurable over trees"),
    ],
)
def test_the_network_gets_credit_only_when_its_interval_clears_zero(interval, words):
    report = {
        "model": "ensemble",
        "file": {"entities": ["user"]},
        "test": {"labelled": 100, "frauds": 10},
        "training": {"ensemble": {"weights": {"trees": 0.5, "sage": 0.5}}},
        "scores": {},
        "gains": {"trees": {"ap": 0.02, "interval": interval}},
    }
    (said,) = conclusions(report)
    assert said.startswith(words)


def test_with_only_fraud_labelled_one_sentence_gives_the_average_precision():
    report = {
        "model": "trees",
        "file": {"entities": ["user"], "undated": 0},
        "test": {"rows": 1000, "labelled": 40, "frauds": 40, "unlabelled": 960},
        "training": {"trees": {}},
        "scores": {"trees": {"ap_if_unlabelled_are_legitimate": 0.615}},
        "giveaways": [],
    }
    (said,) = conclusions(report) + warnings(report)
    assert said.endswith("Counting the 960 that have no label as legitimate, average precision is 0.615.")
