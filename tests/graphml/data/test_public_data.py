import re
import shlex
from pathlib import Path

import polars as pl
import pytest
from django.core.management import call_command
from sklearn.metrics import roc_auc_score

from tests.graphml.data import layouts
from tests.graphml.data.samples import micros, read_file

ROOT = Path(__file__).parents[3]


def read_as(name, path):
    batch = read_file(path, (ROOT / "mappings" / f"{name}.toml").read_text())
    assert batch.rejected.is_empty()
    return batch


def test_ieee_cis_joins_its_two_files_and_finds_the_customer(tmp_path):
    batch = read_as("ieee-cis", layouts.ieee_cis(tmp_path))
    first, second = batch.rows.head(2).to_dicts()
    assert (first["id"], first["time"], first["amount"]) == ("3000000", micros("2017-12-01T00:00Z"), "20.125")
    assert (first["entity:customer"], second["entity:customer"]) == ("10000|315|-13", "10001|315|-14")
    assert batch.rows["entity:customer"].drop_nulls().n_unique() == 37
    assert batch.rows["entity:customer"][8] is None
    assert first["entity:device"] == "Phone 0 Build/AB12|Android 7.0|chrome 62.0|2220x1080"
    assert [first[f"feature:{name}"] for name in ("d1", "m1", "m4", "id_02", "id_35")] == [
        "14",
        "T",
        "M2",
        "70000",
        "T",
    ]
    assert (second["entity:device"], second["feature:id_02"]) == (None, None)
    # All 394 + 40 columns but the id, label, time and amount.
    assert sum(name.startswith("feature:") for name in first) == 430
    assert batch.facts.row(0) == (1, "label", "fraud", True, micros("2017-12-08T00:00Z"))


def test_paysim_starts_at_midnight_and_has_no_balances(tmp_path):
    rows = read_as("paysim", layouts.paysim(tmp_path)).rows
    assert rows.select("time", "amount", "^(entity|feature):.*$").row(0, named=True) == {
        "time": micros("2025-01-01T00:00Z"),
        "amount": "101.64",
        "entity:nameDest": "M900001",
        "entity:nameOrig": "C100001",
        "feature:type": "PAYMENT",
    }
    assert rows["amount"][4] == "10000000"


@pytest.mark.parametrize("second_account", ["Account", "Account.1"])
def test_ibm_aml_tells_its_two_accounts_apart_and_converts_every_currency(tmp_path, second_account):
    path = layouts.ibm_aml(tmp_path)
    path.write_text(path.read_text().replace("To Bank,Account", f"To Bank,{second_account}"))
    rows = read_as("ibm-aml", path).rows
    assert rows.select("entity:sender", "entity:receiver", "feature:changes_bank", "feature:changes_currency")[
        :2
    ].rows() == [("010|80011E900", "010|80011E902", "0", "1"), ("011|80011E901", "010|80011E903", "1", "0")]
    assert rows["time"][1] == micros("2022-09-01T00:20Z")
    assert rows["base_amount"][:2].to_list() == pytest.approx([10, 11.7])
    assert rows["currency"].n_unique() == 15


@pytest.mark.parametrize(
    ("name", "write", "first_id", "scored", "fraud_every", "offset"),
    [
        ("ieee-cis", layouts.ieee_cis, 3_000_000 + 145 * 4, 36 * 4, 5, 0),
        ("paysim", layouts.paysim, 24 * 24 + 1, 6 * 24, 5, 0),
        ("ibm-aml", layouts.ibm_aml, 8 * 72 + 1, 2 * 72, 7, 1),
    ],
)
@pytest.mark.slow
def test_the_documented_command_scores_the_stated_days(
    tmp_path, monkeypatch, name, write, first_id, scored, fraud_every, offset
):
    write(tmp_path)
    monkeypatch.chdir(tmp_path)
    (command,) = re.findall(rf"^ringtrace (.*/{name}\.toml.*)$", (ROOT / "docs/backtest.md").read_text(), re.M)
    arguments = [str(ROOT / word) if word.endswith(".toml") else word for word in shlex.split(command)]
    call_command(*arguments, "--model", "trees")
    scores = pl.read_csv(tmp_path / name / "scores.csv")
    assert scores["id"].to_list() == list(range(first_id, first_id + scored))
    assert roc_auc_score(scores["id"] % fraud_every == offset, scores["score"]) > 0.9
