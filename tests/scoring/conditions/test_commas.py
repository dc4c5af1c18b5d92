"""Commas that make one value of two, or two of one."""

import pytest

from graphml.expressions.errors import ExpressionError
from scoring.conditions.parsing import parse_condition, stored_condition
from tests.scoring.files import row, store

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("amount in [9,500]", "amount in [9500]"),
        ("amount in [12,500.50, 7]", "amount in [12500.50, 7]"),
        ('note in ["US, GB"]', 'note in ["US", "GB"]'),
        ('note != "IR;KP"', 'not note in ["IR", "KP"]'),
    ],
)
def test_it_is_refused_when_typed_and_still_runs_once_stored(tmp_path, typed, meant):
    store(tmp_path, row("a", note="US"))
    with pytest.raises(ExpressionError) as caught:
        parse_condition(typed)
    error = caught.value
    assert typed[: error.start] + error.suggestion + typed[error.end :] == parse_condition(meant).text
    assert stored_condition(typed).text == typed


def test_what_is_plainly_meant_is_taken(tmp_path):
    store(tmp_path, row("a", note="The Corner Shop"))
    for typed in "amount in [9, 500]", "amount in [5,10,100]", "amount in [250,500]", 'note == "Acme, Inc"':
        assert parse_condition(typed).text == typed
