import pytest
from django.template.loader import render_to_string
from django.utils.html import strip_tags

from frontend.explained import fine_percent, outcome_of


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0.94, "94%"),
        (0.11, "11%"),
        (0.996, "99.6%"),
        (0.99962, "99.96%"),
        (0.999901, "99.99%"),
        (0.999899, "99.99%"),
        (0.9901, "99%"),
        (0.004, "0.4%"),
        (1, ">99.9999%"),
        (0, "<0.0001%"),
    ],
)
def test_a_score_near_either_end_keeps_a_digit_that_can_change(share, text):
    assert fine_percent(share) == text


@pytest.mark.parametrize(
    ("raises", "after", "words"),
    [
        (True, 0.11, "Without it: 74% to 11%"),
        (True, 0.742, "Without it: still 74%"),
        (False, 0.8, "Without it: 74% to 80%"),
        (False, 0.57, "Without it: 74% to 57%, so other facts outweigh this one"),
    ],
)
def test_a_test_says_so_when_it_moves_nothing_or_moves_the_other_way(raises, after, words):
    reason = {"text": "A fact", "raises": raises, "test": {"change": "without it", "score": after}}
    context = {"score": {"probability": 0.74}, "reasons": [reason | outcome_of(reason, 0.74)]}
    text = strip_tags(render_to_string("frontend/parts/explanation_reasons.html", context))
    assert " ".join(text.split()) == f"A fact. {words}"
