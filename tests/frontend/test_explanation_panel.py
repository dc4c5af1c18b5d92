import pytest
from django.template.loader import render_to_string
from django.utils.html import strip_tags

from frontend.explanation_panel import fine_percent, outcome_of
from investigations.models import Explanation
from scoring.models import Score
from tests.desk import entity_of, seq_of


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


def test_an_explanation_names_the_links_that_its_score_saw_whatever_became_of_their_rows(desk, client, api):
    first, second, third = desk.ring("farm")
    desk.run()
    score = Score.objects.get(transaction=seq_of(third))
    figures = {"link": "device", "weight": 1, "score_without": 0.5, "score_without_all": 0.4}
    links = [figures | {"transaction": seq_of(id), "entity": entity_of("farm")} for id in (first, second, third)]
    Explanation.objects.create(score=score, state="ready", links=links)
    desk.take_back(first)
    desk.amend([second], **{"entity:device": None})
    desk.amend([third], **{"entity:device": entity_of("farm0")})
    client.force_login(desk.ana)
    page = client.get(f"/explanations/{score.pk}/").text
    assert (page.count(">Device farm</button>"), page.count(">Taken back<")) == (3, 1)
    answer = api(desk.ana).get(f"explanations/{score.pk}").json()
    assert [link["transaction"] for link in answer["links"]] == [first, second, third]
