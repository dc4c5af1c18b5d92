import pytest

from frontend.explained import fine_percent


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0.94, "94%"),
        (0.11, "11%"),
        (0.996, "99.6%"),
        (0.99962, "99.96%"),
        (0.004, "0.4%"),
        (1, ">99.9999%"),
        (0, "<0.0001%"),
    ],
)
def test_a_score_near_either_end_keeps_a_digit_that_can_change(share, text):
    assert fine_percent(share) == text
