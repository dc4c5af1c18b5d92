"""A mapping that gains or loses a column while rows, a model and casework exist."""

import io

import numpy as np
import polars as pl
import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from graphml.errors import InputError
from graphml.history.events import NO_ENTITY
from graphml.progress import silent
from investigations.cases.actions import open_case
from investigations.models import Alert
from scoring.features import history as stored
from scoring.features.columns import stored_columns
from scoring.features.history import current_history
from scoring.imports import chunks
from scoring.models import Entity, Fact, MappingVersion, Transaction
from scoring.registry import promotion, trained_models
from scoring.registry.training import train_here
from scoring.serving.batch import score_pending
from scoring.sources.mappings import current_mapping, mapped_features, required_version
from tests.desk import ENTITIES, desk, ids_in, labels  # noqa: F401
from tests.desk import MAPPING as DESK_MAPPING
from tests.scoring.files import MAPPING, WITHOUT_ID, row, store, store_file, write
from tests.scoring.serving.shop import Shop, simulation, trained_shop  # noqa: F401

pytestmark = pytest.mark.django_db(transaction=True)


def with_ip(mapping):
    return mapping.replace("[entities]\n", '[entities]\nip = { type = "ip" }\n').replace('["note"]', '["note", "tier"]')


def ips():
    values = dict(Entity.objects.values_list("pk", "value"))
    return [values.get(each.entities.get("ip")) for each in Transaction.objects.order_by("seq")]


def indexed_ips():
    with current_history() as history:
        place = [link.name for link in history.schema.links].index("ip")
        return (history.entities[:, place] != NO_ENTITY).tolist()


def test_the_command_shows_the_effect_and_stores_nothing_until_it_is_accepted(tmp_path):
    store(tmp_path, row("a"), row("b", user="u2"), row("c"))
    rows = [row("a", ip="10.0.0.1", tier="x"), row("b", user="u2", ip="10.0.0.1", tier=""), row("d", ip="::1", tier="")]
    (tmp_path / "new.toml").write_text(with_ip(MAPPING))
    command = ["ingest", write(tmp_path / "new.csv", rows), "--mapping", tmp_path / "new.toml"]
    with pytest.raises(CommandError) as refusal:
        call_command(*command)
    for told in (
        "Adds the entity 'ip'",
        "Adds the feature 'tier'",
        "2 values, 1 of them shared",
        "on 2 of the 3 stored",
    ):
        assert told in str(refusal.value)
    assert (Transaction.objects.count(), MappingVersion.objects.count()) == (3, 1)

    call_command(*command, "--accept-change", stdout=(output := io.StringIO()))
    assert "Filled in new columns on 2 stored transactions" in output.getvalue()
    assert ips() == ["10.0.0.1", "10.0.0.1", None, "::1"]
    assert Transaction.objects.get(external_id="a").features == {"note": None, "tier": "x"}


@pytest.mark.parametrize("mapping", [MAPPING, WITHOUT_ID])
def test_stored_rows_stay_one_each_through_files_and_the_api(tmp_path, api, mapping):
    old = [row("a"), row("b"), row("c", amount=2)]
    new = [each | {"ip": "10.0.0.1", "tier": "é"} for each in old]
    store(tmp_path, *old, mapping=mapping)
    first = store(tmp_path, *new[:2], mapping=with_ip(mapping), accept_change=True).counts
    again = store(tmp_path, *new[:2], mapping=None).counts
    assert (first.stored, first.filled, again.stored, again.filled, again.conflicts) == (0, 2, 0, 0, 0)
    shop = Shop(api)
    shop.send([old[0], new[2]])
    assert ips() == ["10.0.0.1"] * 3


def test_a_filled_in_value_can_be_amended_and_a_row_in_conflict_gains_none(tmp_path):
    store(tmp_path, *(row(name) for name in "abcde"))
    rows = [row(name, ip="10.0.0.1", tier="") for name in "abcde"]
    store(tmp_path, rows[0], mapping=with_ip(MAPPING), accept_change=True)
    rows[0]["ip"], rows[1]["user"] = "10.0.0.2", "other"
    counts = store(tmp_path, *rows, mapping=None).counts
    assert (counts.conflicts, counts.filled, ips()) == (1, 4, ["10.0.0.2", None, *["10.0.0.1"] * 3])


def test_a_dropped_feature_is_kept_for_old_models_and_hidden_from_new_ones(tmp_path):
    store(tmp_path, row("a", note="leak"))
    dropped = store(tmp_path, row("a"), row("b"), mapping=MAPPING.replace('["note"]', "[]"), accept_change=True)
    assert (dropped.counts.stored, dropped.counts.conflicts, mapped_features(required_version())) == (1, 0, [])
    assert stored_columns(np.array([1]))["feature:note"].to_list() == ["leak"]


def test_every_index_sees_filled_in_links_even_if_the_import_was_interrupted(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "EVENTS_PER_SNAPSHOT", 1)
    monkeypatch.setattr(chunks, "ROWS_PER_CHUNK", 1)
    store(tmp_path, row("a"), row("b"))
    store(tmp_path, row("c", ip="::1", tier=""), mapping=with_ip(MAPPING), accept_change=True)
    assert indexed_ips() == [False, False, True]
    rows = [row("a", ip="::1", tier=""), row("c", ip="::1", tier="")]

    def interrupt(step, done):
        if ips()[0]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store(tmp_path, *rows, mapping=None, progress=interrupt)
    assert store(tmp_path, *rows, mapping=None).counts.filled == 0
    assert indexed_ips() == [True, False, True]
    stored.history_cache.indexes.clear()
    assert indexed_ips() == [True, False, True]


def test_an_outcome_that_a_schema_lacks_is_no_fact_to_it(tmp_path):
    store(tmp_path, row("a"), mapping=MAPPING.partition("[outcomes]")[0])
    earlier = current_mapping().graph_schema
    store(tmp_path, row("a", status="kept", status_at="2025-01-02"), accept_change=True)
    with current_history(earlier) as history:
        assert (Fact.objects.count(), len(history.since(0)[1]), len(history.hidden)) == (1, 0, 0)


DOUBLED = MAPPING + '[derived]\nscaled = "amount * 2"\n'


@pytest.mark.parametrize(
    ("first", "changed", "cause"),
    [
        ('currency = "USD"\n' + MAPPING, 'currency = "EUR"\n' + MAPPING, "base `currency` can't become EUR"),
        (MAPPING, 'timezone = "Asia/Tokyo"\n' + MAPPING, "read in UTC"),
        (MAPPING, MAPPING.replace('type = "card"', 'type = "token"'), "stored as type card"),
        (DOUBLED, DOUBLED.replace("* 2", "* 3"), "`derived.scaled` is stored as amount . 2"),
        (WITHOUT_ID, WITHOUT_ID.replace('["note"]', "[]"), "known by their content"),
    ],
    ids=range(5),
)
def test_a_mapping_that_gives_stored_values_another_meaning_is_refused(tmp_path, first, changed, cause):
    store(tmp_path, row("a"), mapping=first)
    with pytest.raises(InputError, match=cause):
        store(tmp_path, row("b"), mapping=changed, accept_change=True)
    assert (Transaction.objects.count(), MappingVersion.objects.count()) == (1, 1)


@pytest.mark.slow
@pytest.mark.parametrize("entities", [ENTITIES + 'ip = { type = "ip" }', ENTITIES.replace("device", "ip")])
def test_cases_verdicts_and_ring_ids_are_kept_and_their_pages_open(desk, entities):  # noqa: F811
    farm, mules = desk.ring("farm", ip="10.0.0.1"), desk.ring("mules", ip="10.0.0.2")
    desk.run()
    case, alert = open_case(desk.ana, desk.alert_of(farm[0])), desk.alert_of(farm[0])
    desk.decide(mules[0], "fraud")
    before = list(Alert.objects.order_by("pk").values_list("pk", "ring", "state")), labels()

    desk.entities = entities
    store_file(desk.folder / "rows.csv", DESK_MAPPING.format(entities=entities, timezone="UTC"), accept_change=True)
    newcomer = desk.pay("newcomer", ip="10.0.0.1")
    desk.run()
    assert (list(Alert.objects.order_by("pk").values_list("pk", "ring", "state")), labels()) == before
    assert ids_in(desk.alert_of(newcomer)) == {*farm, newcomer}

    (client := Client()).force_login(desk.admin)
    seq, device = Transaction.objects.get(external_id=farm[0]).seq, Entity.objects.get(value="farm").pk
    for path in ("/", f"/alerts/{alert.pk}/", f"/cases/{case.pk}/", f"/transactions/{seq}/", f"/entities/{device}/"):
        assert client.get(path).status_code == 200, path


@pytest.mark.slow
def test_the_old_model_scores_as_before_until_its_successor_is_promoted(trained_shop, tmp_path):  # noqa: F811
    shop, rows = trained_shop, simulation().transactions.with_columns(till=pl.col("payee") + "-1")
    old, everything = shop.go_live(), tmp_path / "everything.csv"
    seqs = np.array(Transaction.objects.order_by("-seq").values_list("seq", flat=True)[:50])

    def old_scores():
        model = trained_models.load(old)
        with current_history(model.schema) as history:
            return model.score(history, seqs, stored_columns).tolist()

    before = old_scores()
    rows[:-20].write_csv(everything)
    changed = simulation().mapping.replace("[entities]\n", '[entities]\ntill = { type = "till", of = "payee" }\n')
    assert store_file(everything, changed, accept_change=True).counts.conflicts == 0
    assert old_scores() == before
    assert old.scores.filter(transaction__external_id=rows["id"][-21]).exists()
    answer = shop.send(shop.rows[-20] | {"till": "t"})
    assert (answer["degraded"], Transaction.objects.get(external_id=answer["id"]).answer.model) == (False, old)

    new = train_here(silent, promote=False, name="trees")
    assert any("till" in name for name in trained_models.load(new).inputs.features)
    promotion.promote(None, new, reason="It reads the tills")
    score_pending(silent)
    answer = shop.send(shop.rows[-19] | {"till": "t"})
    assert Transaction.objects.get(external_id=answer["id"]).answer.model == new
