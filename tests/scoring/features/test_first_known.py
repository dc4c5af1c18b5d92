import polars as pl
import pytest

from graphml.data.mapping import parse_mapping
from graphml.history.events import DECLINED, NO_ENTITY
from graphml.history.layout import AMOUNT, AMOUNT_UNIT
from graphml.progress import silent
from scoring.features.first_known import first_known
from scoring.imports.take_back import take_back_import, undo_import
from scoring.imports.transactions import ingest
from scoring.models import Import, Transaction
from scoring.registry import trained_models
from scoring.registry.evaluations import evaluation_of
from scoring.registry.training import train_here
from scoring.sources.mappings import current_mapping
from tests.scoring.files import MAPPING, row, store, store_file, write
from tests.scoring.serving.shop import simulation

pytestmark = pytest.mark.django_db(transaction=True)

WITH_RESULT = MAPPING.replace("features", 'completed = { column = "result", values = ["ok"] }\nfeatures')
IN_CENTS = WITH_RESULT.replace('amount = "amount"', 'amount = { column = "amount", minor_units = true }')
WIDER = WITH_RESULT.replace('["note"]', '["note", "tier"]').replace("[outcomes]", 'ip = { type = "ip" }\n[outcomes]')
NEWER = row("z", time="2025-02-01T00:00:00", result="ok", tier="", ip="")


def first(**cells):
    return row("a", **{"amount": "1000", "note": "new", "result": "ok", "tier": "gold", "ip": "10.0.0.1"} | cells)


def learnt():
    with first_known(current_mapping().graph_schema) as (history, columns):
        features = columns(history.seqs[:1]).row(0)
        assert columns(history.seqs[[0] * 100]).row(0) == features
        links = int((history.entities[0] != NO_ENTITY).sum())
        return history.index.rows[0, AMOUNT] / AMOUNT_UNIT, history.results[0] == DECLINED, links, features


def test_news_in_a_later_export_is_not_learnt_even_if_both_files_are_imported_together(tmp_path):
    later = first(amount="800", note="blocked", result="reversed")
    paths = [write(tmp_path / "first.csv", [first(), NEWER]), write(tmp_path / "later.csv", [later])]
    ingest(None, paths, parse_mapping(WITH_RESULT), silent, lambda report: None)
    assert Transaction.objects.get(external_id="a").features == {"note": "blocked"}
    assert learnt() == (1000, False, 1, ("new",))


def test_amounts_that_a_mended_mapping_read_are_learnt_until_that_import_is_taken_back(tmp_path):
    currency = 'currency = "USD"\n'
    store(tmp_path, first(), NEWER, mapping=currency + WITH_RESULT)
    store(tmp_path, first(note="blocked"), NEWER, mapping=currency + IN_CENTS)
    assert learnt() == (10, False, 1, ("new",))
    take_back_import(None, record := Import.objects.latest("pk"), "They were dollars after all.")
    undo_import(silent, record.pk)
    assert learnt() == (1000, False, 1, ("new",))


def test_columns_that_the_mapping_gained_are_learnt_as_they_were_first_filled_in(tmp_path):
    store(tmp_path, first(), NEWER, mapping=WITH_RESULT)
    store(tmp_path, first(note="blocked", result="reversed"), mapping=WIDER, accept_change=True)
    store(tmp_path, first(tier="closed"), mapping=None)
    assert Transaction.objects.get(external_id="a").features["tier"] == "closed"
    assert learnt() == (1000, False, 4, ("new", "gold"))  # the user, and the IP with its two near links


@pytest.mark.slow
def test_a_model_and_its_evaluation_are_the_same_after_the_frauds_were_amended(tmp_path):
    rows, text = simulation().transactions, simulation().mapping
    mapping = parse_mapping(text)

    def trained_on(frame):
        frame.write_csv(tmp_path / "rows.csv")
        store_file(tmp_path / "rows.csv", text)
        trained = train_here(silent, promote=False, name="flat")
        precision = evaluation_of(trained).report["scores"]["flat"]["ap"]
        return trained_models.load(trained).members["trees"].dump(), precision

    before = trained_on(rows)
    blocked = pl.lit("blocked").alias(mapping.features[0])
    assert trained_on(rows.filter(is_fraud=1).with_columns(blocked, amount=0.01)) == before
    assert Transaction.objects.filter(amended=True).count() > 50
