"""An IBAN is one entity everywhere, also in a home that stored it as it was written."""

from importlib import import_module

import pytest
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader

from graphml.data import entities
from graphml.progress import silent
from investigations.search import search
from scoring.decisions.lists import active_entries, add_value_to_list
from scoring.events.log import fingerprint, last_seq
from scoring.imports.labels import import_labels
from scoring.models import Entity, Fact, Transaction
from tests.graphml.data.samples import iban
from tests.scoring.files import MAPPING, WITHOUT_ID, row, store
from tests.scoring.serving.shop import Shop

pytestmark = pytest.mark.django_db(transaction=True)
MIGRATION = "0006_compact_ibans"
SPACED, OTHER = iban("DE", "370400440532013000"), iban("NL", "ABNA0417164300")
COMPACT = SPACED.replace(" ", "")
ROWS = [row("a", user=SPACED), row("b", user=COMPACT, amount=20), row("c", user=OTHER), row("d", user=OTHER)]


@pytest.fixture
def upgrade(monkeypatch):
    """Until it is called, IBANs are stored as they are written."""
    monkeypatch.setattr(entities, "IBAN_LIKE", "^never$")

    def upgrade():
        monkeypatch.undo()
        with transaction.atomic():
            apps = MigrationLoader(connection).project_state().apps
            import_module(f"scoring.migrations.{MIGRATION}").compact_ibans(apps, None)

    return upgrade


def payers():
    return [Entity.objects.get(pk=each.entities["user"]).value for each in Transaction.objects.order_by("seq")]


def label_user(folder, value):
    (folder / "labels.csv").write_text(f"type,value,fraud,known_at\nuser,{value},1,2025-02-01\n")
    import_labels(None, folder / "labels.csv", silent)


def test_labels_lists_and_search_find_an_iban_in_any_spelling(tmp_path):
    store(tmp_path, *ROWS[:2])
    entity = Entity.objects.get()
    label_user(tmp_path, SPACED.lower())
    assert Fact.objects.get().entity == add_value_to_list(None, "user", SPACED, "block", "mule").entity == entity
    assert [hit.id for hit in search(None, SPACED.lower()).hits] == [entity.pk]


@pytest.mark.parametrize("mapping", [MAPPING, WITHOUT_ID], ids=["with ids", "without"])
def test_after_the_upgrade_an_old_file_brings_nothing_and_new_payments_tie_to_its_rows(tmp_path, upgrade, mapping):
    store(tmp_path, *ROWS, mapping=mapping)
    assert payers() == [SPACED, COMPACT, OTHER, OTHER]
    ids, before = set(Transaction.objects.values_list("external_id")), last_seq()
    upgrade()
    store(tmp_path, *ROWS, mapping=mapping)
    assert (set(Transaction.objects.values_list("external_id")), last_seq()) == (ids, before)

    new = row("e", user=OTHER.lower(), amount=30)
    report = store(tmp_path, *ROWS, new, mapping=mapping)
    assert (report.counts.conflicts, last_seq()) == (0, before + 1)
    assert payers() == [COMPACT] * 2 + [OTHER.replace(" ", "")] * 3
    store(tmp_path, new | {"user": OTHER}, mapping=mapping)
    assert last_seq() == before + 1


def test_what_was_known_of_either_spelling_holds_for_the_iban_and_a_block_wins(tmp_path, upgrade):
    store(tmp_path, *ROWS)
    label_user(tmp_path, SPACED)
    add_value_to_list(None, "user", SPACED, "block", "mule")
    add_value_to_list(None, "user", COMPACT, "allow", "known")
    before = fingerprint(last_seq())
    upgrade()
    assert Fact.objects.get().entity.value == COMPACT
    assert [(entry.kind, entry.entity.value) for entry in active_entries()] == [("block", COMPACT)]
    assert fingerprint(last_seq()) != before  # so no snapshot keeps the two apart
    assert len(search(None, SPACED).hits) == 1


def test_a_row_with_no_id_that_is_sent_again_after_the_upgrade_keeps_its_name(tmp_path, upgrade, api):
    store(tmp_path, ROWS[0], mapping=WITHOUT_ID)
    upgrade()
    assert Shop(api).send(ROWS[0])["id"] == Transaction.objects.get().external_id
