"""Storing several sources, which share entities and nothing else."""

import pytest
from django.core.files.base import ContentFile

from accounts.actions import create_user
from graphml.clock import to_micros
from graphml.data.mapping import parse_mapping
from graphml.errors import InputError
from graphml.history.schema import NO_SOURCE
from graphml.progress import silent
from jobs.models import Job
from scoring.events import voids
from scoring.events.clock import newest_time, newest_time_of
from scoring.events.differences import amendments_of
from scoring.events.totals import stored_totals, taken_back_rows
from scoring.features.history import current_history
from scoring.imports import uploads
from scoring.imports.labels import import_labels
from scoring.imports.take_back import take_back_import, undo_import
from scoring.models import Entity, Fact, Import, Source, Transaction
from scoring.sources.mappings import current_mapping, installation_schema
from tests.scoring import several_sources as several
from tests.scoring.files import write
from tests.scoring.several_sources import order, sign_in, store_orders, store_sign_ins, store_transfers, stored_row

pytestmark = pytest.mark.django_db


@pytest.fixture
def sources(tmp_path):
    return several.store_all(tmp_path)


def test_sources_share_entities_and_keep_their_own_ids(sources):
    assert [(each.pk, each.name, each.moves_money) for each in sources] == [
        (1, "transactions", True),
        (2, "sign-ins", False),
        (3, "transfers", True),
    ]
    user = Entity.objects.get(type="user", value="u2").pk
    event = stored_row(sources.sign_ins, "1")
    assert (event.entities["sign-ins.user"], event.amount, event.currency) == (user, 0, None)
    assert stored_row(sources.transfers, "1").entities["transfers.receiver"] == user
    assert Transaction.objects.filter(external_id="1").count() == 3
    assert Transaction.objects.moving_money().count() == 6
    assert [stored_totals(each).everything.amount for each in sources] == [315, 0, 980]


def test_the_history_has_every_source_and_an_earlier_schema_only_its_own(sources):
    with current_history() as history:
        assert history.schema == installation_schema()
        assert history.sources.tolist() == [0] * 4 + [1] * 4 + [2] * 2
    with current_history(current_mapping().graph_schema) as history:
        assert history.sources.tolist() == [0] * 4 + [NO_SOURCE] * 6
        assert (history.entities[4:] < 0).all()


@pytest.mark.slow
def test_a_repeat_an_amendment_and_a_correction_stay_in_their_source(sources, tmp_path):
    assert store_sign_ins(tmp_path).counts.repeated == 4
    changed = several.SIGN_INS[0] | {"device": "d9"}
    assert store_sign_ins(tmp_path, changed).counts.amended == 1
    event = stored_row(sources.sign_ins, "1")
    assert event.entities["sign-ins.device"] == Entity.objects.get(value="d9").pk and "device" not in event.entities
    assert [list(map(str, each.differences)) for each in amendments_of(event)] == [["'device' from 'd1' to 'd9'"]]
    assert store_sign_ins(tmp_path, changed | {"kind": ""}).counts.repeated == 1

    store_orders(tmp_path, several.ORDERS[0] | {"fraud": "1", "label_at": "2025-03-02"})
    moved = several.TRANSFERS[0] | {"time": "2025-03-01T10:31:00"}
    assert store_transfers(tmp_path, moved, accept_corrections=True).counts.corrected == 1
    assert [fact.transaction for fact in Fact.objects.all()] == [stored_row(sources.orders, "1")]

    record = Import.objects.latest("pk")
    take_back_import(None, record, "The wrong clock.")
    undo_import(silent, record.pk)
    assert stored_row(sources.transfers, "1").time.minute == 30
    assert Transaction.objects.filter(external_id="1").count() == 3


def test_a_row_is_taken_back_and_restored_beside_its_namesakes(sources, tmp_path):
    (row,) = voids.chosen_rows(["1"], sources.transfers)
    voids.take_back_rows(None, [row.seq], "A test payment.")
    assert list(taken_back_rows()) == [row]
    assert (store_transfers(tmp_path).counts.withheld, store_orders(tmp_path).counts.withheld) == (1, 0)
    voids.restore_row(None, row)
    assert stored_row(sources.transfers, "1") == row


def test_one_file_of_labels_can_go_to_each_source(sources, tmp_path):
    path = write(
        tmp_path / "labels.csv", [{"id": name, "fraud": "1", "known_at": "2025-03-02"} for name in ("1", "t2")]
    )
    imported = [import_labels(None, path, silent, source=source) for source in (None, sources.transfers)]
    assert [(each.stored, each.unmatched) for each in imported] == [(1, 1), (2, 0)]
    assert sorted(Fact.objects.values_list("transaction__source", "transaction__external_id")) == [
        (1, "1"),
        (3, "1"),
        (3, "t2"),
    ]


def test_the_first_source_has_the_name_that_its_first_mapping_gave(tmp_path):
    store_orders(tmp_path, source="orders")
    named = 'source = "orders"\n' + several.ORDERS_MAPPING
    for options in ({}, {"mapping": named}, {"mapping": None, "source": "orders"}):
        assert store_orders(tmp_path, **options).counts.repeated == 4
    assert (Source.objects.get().name, current_mapping()) == ("orders", parse_mapping(several.ORDERS_MAPPING))


def test_each_source_has_a_now_of_its_own(sources, tmp_path):
    store_sign_ins(tmp_path, sign_in("late", "2025-03-04T09:00:00"))
    assert (newest_time().day, newest_time_of(sources.sign_ins).day, newest_time_of(None).day) == (4, 4, 1)
    with current_history() as history:
        assert [history.now_of(each.mapping_name) for each in sources] == [
            to_micros(newest_time_of(each)) for each in sources
        ]


def unnamed(mapping):
    return mapping.strip().partition("\n")[2]


@pytest.mark.parametrize(
    ("store", "options", "cause"),
    [
        (store_sign_ins, {"source": "logins"}, "is for the source 'sign-ins', and not for 'logins'"),
        (store_orders, {"source": "Card Payments"}, "small letters"),
        (store_sign_ins, {"mapping": None, "source": "signins"}, "no source 'signins'. The sources are: transactions"),
        (store_sign_ins, {"mapping": unnamed(several.SIGN_INS_MAPPING)}, "give it a source of its own"),
        (store_transfers, {"mapping": unnamed(several.TRANSFERS_MAPPING)}, "give it a source of its own"),
        (store_transfers, {"mapping": 'currency = "EUR"' + several.TRANSFERS_MAPPING}, "one base currency"),
    ],
)
def test_an_export_that_fits_no_source_is_refused(tmp_path, store, options, cause):
    store_orders(tmp_path, order("o1", "2025-03-01T08:00:00"), mapping='currency = "USD"' + several.ORDERS_MAPPING)
    with pytest.raises(InputError, match=cause):
        store(tmp_path, **options)
    assert (Source.objects.count(), Transaction.objects.count()) == (1, 1)


def test_naming_a_currency_leaves_other_sources_alone(sources, tmp_path):
    store_orders(tmp_path, mapping='currency = "USD"' + several.ORDERS_MAPPING)
    assert set(Transaction.objects.values_list("source", "currency")) == {(1, "USD"), (2, None), (3, None)}


def test_a_drafts_mapping_may_start_with_a_byte_order_mark(sources):
    admin = create_user(None, "root", ["admin"], None)
    draft = uploads.upload(admin, "transactions", ContentFile(b"id,time\n", "more.csv"), source=sources.sign_ins)
    Job.objects.all().delete()
    uploads.revise(admin, draft, draft.revision, "\ufeff" + several.SIGN_INS_MAPPING.replace('source = "sign-ins"', ""))
    draft.refresh_from_db()
    assert (draft.named_source, draft.source) == ("sign-ins", sources.sign_ins)
