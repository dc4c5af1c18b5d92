import pytest

from scoring.decisions.policy import DecisionPolicy


@pytest.mark.parametrize(
    ("score", "threshold", "said"),
    [
        (0.31234, 0.25, "0.312, reaches the threshold of 0.25."),
        (0.9998647, 0.9996, "0.999865, reaches the threshold of 0.9996."),
        (0.99999994, 0.99975, "0.99999994, reaches the threshold of 0.99975."),
    ],
)
def test_a_reason_does_not_round_a_high_score_to_one(score, threshold, said):
    policy = DecisionPolicy(True, "USD", calibrated_for=1, review_from=threshold, block_from=None, amount_limit=None)
    assert policy.reply((1, score), 10, [], []).reasons == [f"Its score, {said}"]


def test_thresholds_that_were_set_as_scores_block_for_any_model_and_can_be_off():
    policy = DecisionPolicy(True, "USD", None, review_from=None, block_from=0.9, amount_limit=None, set_as_scores=True)
    assert [policy.decide(7, score)[0] for score in (0.5, 0.9)] == ["allow", "block"]
