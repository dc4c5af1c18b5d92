"""Mappings of further sources, and rows without an amount."""

import polars as pl
import pytest

from graphml.data.api_rows import ApiRows
from graphml.data.mapping import Mapping, joined_schema, parse_mapping
from graphml.data.mapping_diff import clashes
from graphml.data.transaction_reader import read_transactions
from graphml.errors import InputError
from graphml.history.layout import party_link

ENTITIES = '[entities]\nuser = { type = "user", role = "payer" }\ndevice = { type = "device" }\n'
ORDERS = parse_mapping(f'id = "id"\ntime = "at"\namount = "total"\n{ENTITIES}')
SIGN_INS = f'source = "sign-ins"\nid = "id"\ntime = "at"\n{ENTITIES}'
ROW = {"id": "s1", "at": "2025-01-01T10:00:00Z", "user": "kim", "device": "d1"}
READ = {"amount": ["0"], "currency": [None], "base_amount": [0.0], "entity:user": ["kim"]}


def test_a_joined_schema_qualifies_the_links_of_further_sources():
    schema = joined_schema([ORDERS, parse_mapping(SIGN_INS)])
    assert [link.name for link in schema.links] == ["device", "user", "sign-ins.device", "sign-ins.user"]
    assert [link.key for link in schema.links_of("sign-ins")] == ["device", "user"]
    assert [(source.name, source.moves_money) for source in schema.sources] == [(None, True), ("sign-ins", False)]
    assert (party_link(schema), party_link(schema, "sign-ins")) == (1, 3)
    assert joined_schema([ORDERS]) == ORDERS.graph_schema
    with pytest.raises(InputError, match="Two mappings are for the source 'sign-ins'"):
        joined_schema([ORDERS, parse_mapping(SIGN_INS), parse_mapping(SIGN_INS)])


@pytest.mark.parametrize("lines", ["", 'lines = "items"\n', 'lines = "steps"\n'])
def test_events_in_a_file_have_an_amount_of_zero(tmp_path, lines):
    pl.DataFrame([ROW]).write_csv(tmp_path / "events.csv")
    (batch,) = read_transactions(tmp_path / "events.csv", parse_mapping(lines + SIGN_INS), b"key")
    assert batch.rows.select(READ.keys()).to_dict(as_series=False) == READ


@pytest.mark.parametrize("fast_path", [True, False])
def test_events_in_a_request_have_an_amount_of_zero(fast_path):
    rows = ApiRows(parse_mapping(SIGN_INS), [], b"key").read([ROW], fast_path)
    assert {name: rows.columns[name] for name in READ} == READ


def test_a_mapping_without_an_amount_is_stored_and_keeps_its_kind_of_row():
    mapping = parse_mapping(SIGN_INS)
    assert Mapping.model_validate(mapping.model_dump(mode="json")) == mapping
    assert [key for key, _ in clashes(ORDERS, mapping)] == ["amount"]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('source = "../up"', "`source`: must be a name"),
        ('source = "a.b"', "`source`: must be a name"),
        ('currency = "USD"', "`currency` needs an `amount`"),
        ("amount = {}", "give a `column`"),
    ],
)
def test_bad_keys_are_refused(line, problem):
    with pytest.raises(InputError, match=problem):
        parse_mapping(f'time = "at"\n{line}')
