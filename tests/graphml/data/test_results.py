import pytest

from graphml.data.mapping import parse_mapping
from graphml.errors import InputError
from tests.graphml.data.samples import BASE, read_columns

WORDS = ["Paid", "", "Processing", "Failed", "Held back"]


def completed(lists, column="status"):
    return f'{BASE}completed = {{ column = "{column}", {lists} }}\n'


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ('values = "paid"', "completed pending pending declined declined"),
        ('values = ["paid", "processing"]', "completed pending completed declined declined"),
        ('values = "paid", pending = "held_back"', "completed pending declined declined pending"),
    ],
)
def test_each_word_has_a_result(lists, expected):
    assert read_columns(completed(lists), status=WORDS).rows["result"].to_list() == expected.split()


def test_with_a_list_of_declines_another_word_rejects_its_row():
    batch = read_columns(completed('values = "paid", declined = "failed"'), status=WORDS)
    advice = "(the mapping can list it under `values`, `pending` or `declined` of `completed`)"
    assert batch.rejected.rows() == [(6, "status", f"'Held back' is an unknown result {advice}")]


def test_a_word_has_one_result():
    with pytest.raises(InputError, match="both completed and declined"):
        parse_mapping(completed('values = "paid", declined = "Paid"'))


@pytest.mark.parametrize("lists", ['values = "yes"', 'values = "yes", declined = "no"'])
def test_a_result_that_is_derived_from_a_blank_is_pending(lists):
    toml = completed(lists, "x") + """[derived]\nx = 'if_else(code == 0, "yes", "no")'"""
    assert read_columns(toml, code=["0", "51", ""]).rows["result"].to_list() == ["completed", "declined", "pending"]
