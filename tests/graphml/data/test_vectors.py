import json

import numpy as np
import polars as pl
import pytest

from graphml.data.mapping import Mapping, parse_mapping
from graphml.data.vectors import signatures
from graphml.errors import InputError
from tests.graphml.data.samples import BASE, read_columns, read_file

LOOK = BASE + '[entities]\nlook = { type = "look", vector = ["emb*"], of = "payee" }\n'


def shared_rate(cosine, dimensions=128, bits=32, pairs=5_000):
    """How often two vectors with this cosine get one signature."""
    first, other = np.random.default_rng(0).normal(size=(2, pairs, dimensions))
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    other -= (other * first).sum(axis=1, keepdims=True) * first
    second = cosine * first + (1 - cosine**2) ** 0.5 * other / np.linalg.norm(other, axis=1, keepdims=True)
    return np.mean(np.array(signatures(first, bits)) == np.array(signatures(second, bits)))


@pytest.mark.parametrize("bits", [16, 32])
@pytest.mark.parametrize("cosine", [0.99999, 0.999, 0.99, 0.9, 0])
def test_vectors_share_a_signature_as_often_as_their_angle_predicts(cosine, bits):
    assert shared_rate(cosine, bits=bits) == pytest.approx((1 - np.arccos(cosine) / np.pi) ** bits, abs=0.02)


def test_unrelated_vectors_stay_apart():
    assert len(set(signatures(np.random.default_rng(0).normal(size=(5_000, 64)), 32))) == 5_000


def test_signatures_never_change_as_they_are_stored():
    assert signatures(np.array([[0.5, -1.25, 3, 0.001], [50, -125, 300, 0.1]]), 32) == ["v4:168b2d31"] * 2


def test_a_vector_reads_alike_from_text_numbers_and_lists_in_any_column_order():
    vectors = np.random.default_rng(0).normal(size=(4, 12)).round(4)
    columns = {f"emb_{n}": vectors[:, n].tolist() for n in (11, 2, 10, 0, 1, *range(3, 10))}
    commas = {name: [str(cell).replace(".", ",") for cell in cells] for name, cells in columns.items()}
    for batch in (
        read_columns(LOOK, **columns),
        read_columns(LOOK, **commas),
        read_columns(LOOK, parquet=True, **columns),
        read_columns(LOOK, parquet=True, emb=vectors.tolist()),
        read_columns(LOOK, parquet=True, emb=pl.Series(vectors.astype(np.float32))),
    ):
        assert batch.rows["entity:look"].to_list() == signatures(vectors, 32)


def test_blank_and_zero_vectors_link_nothing_and_broken_ones_reject_their_row():
    batch = read_columns(LOOK, emb1=["1", "", "0", "1", "x"], emb2=["2", "NaN", "0.0", "", "y"])
    assert batch.rows["entity:look"].is_null().to_list() == [False, True, True]
    assert batch.rejected["line"].to_list() == [5, 6]
    assert "blank or not a number" in batch.rejected["reason"][0]
    with pytest.raises(InputError, match="vectors of 2 and 3 values"):
        read_columns(LOOK, parquet=True, emb=[[1.0, 2.0], [1.0, 2.0, 3.0]])
    with pytest.raises(InputError, match="several columns or a column of lists"):
        read_columns(LOOK, emb=["[1, 2]"])


def test_payees_link_through_vectors_in_a_side_table(tmp_path):
    first, other = np.random.default_rng(0).normal(size=(2, 64))
    looks = [first.tolist(), (first + other * 1e-5).tolist(), other.tolist()]
    pl.DataFrame({"shop": ["a", "b", "c"], "emb": looks}).write_parquet(tmp_path / "looks.parquet")
    (tmp_path / "orders.csv").write_text("at,amount,shop\n" + "".join(f"2025-03-01,5,{shop}\n" for shop in "abcda"))
    toml = 'features = ["*"]\n' + LOOK + '[tables]\nlooks = { file = "looks.parquet", key = "shop" }'
    rows = read_file(tmp_path / "orders.csv", toml).rows
    a, b, c, d, again = rows["entity:look"]
    assert a == b == again != c
    assert (c is None, d is None) == (False, True)
    assert [name for name in rows.columns if name.startswith("feature:")] == ["feature:shop"]


def test_the_owner_reaches_the_schema_and_the_definition_is_part_of_the_meaning():
    mapping = parse_mapping(LOOK)
    assert Mapping.model_validate(json.loads(json.dumps(mapping.model_dump(mode="json")))) == mapping
    assert mapping.graph_schema.links[0].of == "payee"
    for old, new, part in (("emb*", "e*", "vector"), (" }", ", bits = 16 }", "vector"), ("payee", "payer", "entities")):
        changed = parse_mapping(LOOK.replace(old, new)).meaning()
        assert [key for key, value in mapping.meaning().items() if changed[key] != value] == [part]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('role = "payer", of = "payee"', "`of` is only for an identifier"),
        ('role = "payee", vector = ["a*"]', "`vector` is only for an identifier"),
        ('columns = ["a"], vector = ["a*"]', "not both"),
        ("bits = 16", "`bits` needs a `vector`"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        parse_mapping(f'{BASE}[entities]\nx = {{ type = "x", {keys} }}')
