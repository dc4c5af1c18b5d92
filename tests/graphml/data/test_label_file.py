import polars as pl
import pytest

from graphml.data.label_file import read_labels
from graphml.data.mapping import parse_mapping
from graphml.errors import InputError
from tests.graphml.data.samples import BASE, KEY, micros, read_columns

MAPPING = (
    BASE
    + """
id = "order_id"
timezone = "Europe/Berlin"
label = "class"
label_time = "class_at"
label_values = { fraud = [2], legitimate = [1] }
[entities]
card = { type = "card" }
phone = { type = "phone" }
[outcomes]
status = { known_at = "status_at", bad = ["returned"] }
"""
)
MIDNIGHT = micros("2025-03-13T23:00Z")


@pytest.fixture
def labels(tmp_path):
    def read(text):
        (path := tmp_path / "labels.csv").write_text(text)
        batches = list(read_labels(path, parse_mapping(MAPPING), KEY))
        return pl.concat(batch.facts for batch in batches), pl.concat(batch.rejected for batch in batches)

    return read


def test_labels_by_id_with_or_without_a_time(labels):
    facts, rejected = labels("ID;Fraud;Known At\n007;yes;14.03.2025\n8.0;0;\n9;;\n;1;\n10;perhaps;\n")
    assert facts.select("line", "id", "name", "bad", "known_at").rows() == [
        (2, "007", "label", True, MIDNIGHT),
        (3, "8", "label", False, None),
    ]
    assert rejected.select("line", "column").rows() == [(5, "ID"), (6, "Fraud")]
    assert labels("id,fraud\n1,1\n")[0].select("bad", "known_at").rows() == [(True, None)]


def test_entities_are_spelt_as_on_transactions(labels):
    facts, rejected = labels(
        "type,value,fraud\nCard,4242-4242-4242-4242,1\nphone,+1 415 555 2671,1\nshoe,9,1\nphone,0000000000,1\n"
    )
    toml = BASE + '[entities]\ncard = { type = "card" }'
    card = read_columns(toml, card=["4242424242424242"]).rows["entity:card"].item()
    assert facts.select("entity_type", "entity_value").rows() == [("card", card), ("phone", "+14155552671")]
    assert rejected["column"].to_list() == ["type", "value"]


def test_the_mappings_own_columns_and_codes_serve_too(labels):
    facts, _ = labels("order_id,class,class_at,status,status_at\n1,1,2025-03-14,Returned,2025-03-14\n2,2,,,\n")
    assert facts.select("id", "name", "bad", "known_at").rows() == [
        ("1", "label", False, MIDNIGHT),
        ("1", "status", True, MIDNIGHT),
        ("2", "label", True, None),
    ]


def test_a_header_alone_holds_no_labels(labels):
    assert labels("type,value,fraud\n")[0].is_empty()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ref,fraud\n1,1\n", "needs a column `id`"),
        ("id,verdict\n1,1\n", "needs a column `fraud` or `status`"),
        ("id,fraud,known_at\n1,1,03/04/2025\n", "ambiguous"),
        ("id,fraud\n1.23E+15,1\n", "rounded numbers"),
        ("type,value,status\nphone,5552671,returned\n", "needs a transaction's id"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(labels, text, message):
    with pytest.raises(InputError, match=message):
        labels(text)
