import csv
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from accounts.models import AuditEntry, User
from graphml.data.formats import base as file_tables
from graphml.data.mapping import parse_mapping
from graphml.errors import InputError
from graphml.progress import silent
from jobs.models import Job
from scoring.events import entities
from scoring.events.comparison import RowComparison
from scoring.events.labels import add_labels
from scoring.events.log import last_seq, locked_log
from scoring.imports import chunks, links, staging
from scoring.imports.transactions import ingest
from scoring.models import Entity, Fact, MappingVersion, Transaction
from scoring.sources.mappings import current_mapping, save_mapping
from tests.scoring.files import MAPPING, WITHOUT_ID, row, store, write

pytestmark = pytest.mark.django_db(transaction=True)
CARD = "4242424242424242"


def ids():
    return list(Transaction.objects.order_by("seq").values_list("external_id", flat=True))


def facts():
    return list(Fact.objects.order_by("seq").values_list("transaction__external_id", "name", "value", "bad"))


def test_a_row_is_stored_with_its_entities_features_and_facts(tmp_path):
    note = 'é "x", \\N %s end'
    later = {"fraud": 1, "label_at": "2025-01-03T00:00:00", "status": "returned", "status_at": "2025-01-04T00:00:00"}
    store(tmp_path, row("a", amount="12.50", note=note, time="2025-01-01T10:00:00.000250", **later), row("b"))

    first, second = Transaction.objects.order_by("seq")
    assert (first.amount, first.base_amount, first.completed) == (Decimal("12.5"), 12.5, True)
    assert first.time == datetime(2025, 1, 1, 10, 0, 0, 250, tzinfo=UTC)
    assert (first.features, second.features) == ({"note": note}, {"note": None})
    assert first.entities == second.entities == {"user": Entity.objects.get(type="user", value="u1").pk}
    assert facts() == [("a", "label", "fraud", True), ("a", "status", "returned", True)]
    assert Transaction.objects.get(time=datetime(2025, 1, 1, 10, tzinfo=UTC)) == second


@pytest.mark.parametrize("amount", ["0.1", "-3", "0", "100", "99999999999999.99", "0.000000000000000001"])
def test_money_is_exact(tmp_path, amount):
    store(tmp_path, row("a", amount=amount))
    assert Transaction.objects.get(amount=Decimal(amount) + Decimal("0.00")).amount == Decimal(amount)


def test_a_card_number_is_kept_nowhere(tmp_path, settings):
    store(tmp_path, row("a", card=CARD), row("b", card="4242 4242 4242 4242"), row("c", card=CARD, amount="?"))
    assert Entity.objects.filter(type="card").count() == 1
    assert CARD not in Entity.objects.get(type="card").value
    assert not [path for path in settings.HOME.rglob("*") if path.is_file() and CARD.encode() in path.read_bytes()]


def test_another_card_key_is_refused(tmp_path, settings):
    store(tmp_path, row("a", card=CARD))
    settings.CARD_KEY = "k" * 64
    with pytest.raises(InputError, match="different card key"):
        store(tmp_path, row("b", card=CARD))
    assert ids() == ["a"]


def test_repeats_and_overlaps_add_nothing(tmp_path):
    labelled = row("a", fraud=0, label_at="2025-01-02T00:00:00")
    store(tmp_path, labelled, row("b"), labelled)
    counts = store(tmp_path, labelled, row("b", amount="10.00"), row("c")).counts
    assert (counts.stored, counts.repeated, counts.conflicts, counts.facts) == (1, 2, 0, 0)
    assert (ids(), len(facts())) == (["a", "b", "c"], 1)


def test_a_known_id_with_new_labels_appends_them_once(tmp_path):
    old = row("a", fraud=0, label_at="2025-01-02T00:00:00")
    new = row("a", fraud=1, label_at="2025-01-09T00:00:00", status="returned", status_at="2025-01-05T00:00:00")
    for version in (old, new, new, old):
        store(tmp_path, version)
    assert [fact[2] for fact in facts()] == ["legitimate", "fraud", "returned"]


def test_a_label_can_change_back_at_the_same_time_but_not_by_importing_an_old_file_again(tmp_path):
    delayed = MAPPING.replace('label_time = "label_at"', 'label_delay = "7d"')
    first, second, third = [row("a", fraud=1)], [row("a", fraud=0)], [row("a", fraud=1), row("b")]
    files = [first, second, first, third, third, second]
    assert [store(tmp_path, *rows, mapping=delayed).counts.facts for rows in files] == [1, 1, 0, 1, 0, 0]
    assert [value for _, _, value, _ in facts()] == ["fraud", "legitimate", "fraud"]


def test_another_payer_is_a_conflict_and_the_stored_row_stays(tmp_path):
    store(tmp_path, row("a"))
    changed = row("a", user="u9", amount=11, fraud=1, label_at="2025-01-02T00:00:00")
    imported = store(tmp_path, changed, row("b"), row("b", user="u2"), row("c"), row("d"))
    assert (imported.counts.stored, imported.counts.conflicts) == (3, 2)
    assert [example[:33] for example in imported.examples] == [
        "line 2, column 'id': conflict: 'a",
        "line 4, column 'id': conflict: an",
    ]
    assert imported.examples[0].endswith("It would change 'user' from 'u1' to 'u9'")
    assert Transaction.objects.get(external_id="a").amount == 10
    assert facts() == []


def test_an_id_column_that_names_no_single_transaction_stores_nothing(tmp_path):
    with pytest.raises(InputError, match=r"3 of the 4 rows .* conflict"):
        store(tmp_path, *(row("customer", amount=amount) for amount in range(4)))
    assert (ids(), current_mapping()) == ([], None)


def test_without_ids_equal_rows_are_separate_transactions_but_a_repeated_file_is_not(tmp_path):
    store(tmp_path, row(""), row("", amount=2), row(""), mapping=WITHOUT_ID)
    assert store(tmp_path, row(""), row(""), row(""), mapping=None).counts.stored == 1
    assert [name[32:] for name in ids()] == ["-1", "-1", "-2", "-3"]


def test_the_content_hash_never_changes(tmp_path):
    store(tmp_path, row("a", note="gift"))
    assert Transaction.objects.get().content_hash == "20afc4e4e030cffe118260f0eb420df8"


def test_rejected_rows_are_reported_and_written_out_as_plain_text(tmp_path):
    rows = [{**line, "=amount": line["amount"]} for line in (row("a"), row("b", amount="=1+1"), row("c"))]
    imported = store(tmp_path, *rows, mapping=MAPPING.replace('"amount"', '"=amount"'))
    assert (ids(), imported.rejected) == (["a", "c"], 1)
    assert imported.examples[0].startswith("line 3, column '=amount': '=1+1' is not")
    (written,) = csv.DictReader(default_storage.open(imported.problems_file).read().decode().splitlines())
    assert (written["line"], written["column"]) == ("3", "'=amount")


def test_a_label_with_no_time_is_counted_and_left_out(tmp_path):
    assert store(tmp_path, row("a", fraud=1)).undated == 1
    assert (ids(), facts()) == (["a"], [])


def test_one_mostly_bad_file_stores_nothing_from_any_and_keeps_no_mapping(tmp_path):
    good = write(tmp_path / "good.csv", [row("a")])
    bad = write(tmp_path / "bad.csv", [row("b"), row("c", time="soon"), row("d", time="later")])
    with pytest.raises(InputError, match="refused"):
        ingest(None, [good, bad], parse_mapping(MAPPING), silent, print)
    assert (last_seq(), Entity.objects.count(), current_mapping()) == (0, 0, None)
    with pytest.raises(InputError, match="first import needs --mapping"):
        store(tmp_path, row("a"), mapping=None)


def test_a_mapping_that_only_reads_differently_becomes_a_new_version(tmp_path):
    store(tmp_path, row("a"))
    store(tmp_path, row("b"))
    store(tmp_path, {**row("c"), "total": 7}, mapping=MAPPING.replace('"amount"', '"total"'))
    first, second = MappingVersion.objects.order_by("pk")
    assert [stored.mapping for stored in Transaction.objects.order_by("seq")] == [first, first, second]
    assert current_mapping().amount.column == "total"


def test_an_import_does_not_put_back_a_mapping_that_was_changed_while_it_read(tmp_path):
    newer = 'decimal = "."' + MAPPING
    store(tmp_path, row("a"))
    changes = [lambda: save_mapping(None, parse_mapping(newer), [])]

    with pytest.raises(InputError, match="changed the mapping while"):
        store(tmp_path, row("b"), mapping=None, progress=lambda *_: changes and changes.pop()())

    assert current_mapping() == parse_mapping(newer) and Transaction.objects.count() == 1


def test_a_mapping_needs_no_entities_features_or_labels(tmp_path):
    store(tmp_path, row("a"), row("b"), mapping='time = "time"\namount = "amount"')
    assert list(Transaction.objects.values_list("entities", "features")) == [({}, {}), ({}, {})]


def test_an_interrupted_import_is_completed_by_repeating_it_and_audited_once(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "ROWS_PER_CHUNK", 2)
    rows = [row("", fraud=1, label_at="2025-01-02T00:00:00")] * 5

    def interrupt(step, done):
        if Transaction.objects.exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store(tmp_path, *rows, mapping=WITHOUT_ID, progress=interrupt)
    assert len(ids()) == 2
    store(tmp_path, *rows, mapping=WITHOUT_ID)
    assert (len(ids()), len(facts())) == (5, 5)
    assert AuditEntry.objects.get(action="transactions.imported").details["stored"] == 3


def test_a_label_that_arrives_while_a_chunk_is_prepared_leaves_facts_on_their_own_rows(tmp_path, monkeypatch):
    store(tmp_path, row("a"))
    plan = RowComparison.plan

    def plan_and_lose_the_race(*arguments):
        planned = plan(*arguments)
        if Job.objects.filter(state="running").exists() and not Fact.objects.exists():
            add_labels(None, [1], fraud=False, source="case 1")
        return planned

    monkeypatch.setattr(RowComparison, "plan", plan_and_lose_the_race)
    store(tmp_path, row("b"), row("c", fraud=1, label_at="2025-01-02T00:00:00"))
    assert facts() == [("a", "label", "legitimate", False), ("c", "label", "fraud", True)]


def test_an_analyst_may_not_import(tmp_path):
    with pytest.raises(PermissionDenied):
        ingest(User(roles=["analyst"]), [write(tmp_path / "t.csv", [row("a")])], parse_mapping(MAPPING), silent, print)


@pytest.mark.slow
def test_any_files_without_ids_store_each_row_as_often_as_one_file_holds_it(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "ROWS_PER_CHUNK", 3)
    monkeypatch.setattr(staging, "KEYS_IN_MEMORY", 4)

    @settings(max_examples=6)
    @given(st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=9), min_size=1, max_size=3))
    def check(files):
        with transaction.atomic():
            for amounts in files:
                rows = [row("", amount=amount, fraud=1, label_at="2025-02-01T00:00:00") for amount in amounts]
                store(tmp_path, *rows, mapping=WITHOUT_ID)
            expected = [amount for amount in (1, 2, 3) for _ in range(max(file.count(amount) for file in files))]
            assert sorted(Transaction.objects.values_list("amount", flat=True)) == expected
            assert sorted(Fact.objects.values_list("transaction__amount", flat=True)) == expected
            seqs = [*Transaction.objects.values_list("seq", flat=True), *Fact.objects.values_list("seq", flat=True)]
            assert sorted(seqs) == list(range(1, last_seq() + 1))
            transaction.set_rollback(True)

    check()


def test_entities_keep_their_rows_however_the_file_is_cut_up(tmp_path, monkeypatch):
    monkeypatch.setattr(file_tables, "BATCH_ROWS", 7)
    monkeypatch.setattr(links, "CELLS_IN_MEMORY", 50)
    monkeypatch.setattr(entities, "ENTITIES_PER_CHUNK", 4)
    mapping = MAPPING.replace("[entities]", '[entities]\nnote = { type = "user" }').replace('features = ["note"]', "")
    rows = [row(number, user=f"u{number * 7 % 23}", note=f"u{number % 30}" * (number % 3 > 0)) for number in range(40)]
    store(tmp_path, *rows[:5], mapping=mapping)
    imported = store(tmp_path, row(0, user="in conflict"), *rows, row(39, user="repeated id"), mapping=mapping)

    assert (imported.counts.stored, imported.counts.conflicts) == (35, 2)
    values = dict(Entity.objects.values_list("pk", "value"))
    assert sorted(values) == list(range(1, len({each[link] for each in rows for link in ("user", "note")} - {""}) + 1))
    stored = Transaction.objects.order_by("seq").values_list("entities", flat=True)
    assert [{link: values[pk] for link, pk in each.items()} for each in stored] == [
        {link: each[link] for link in ("user", "note") if each[link]} for each in rows
    ]


def test_an_entity_that_another_writer_stores_meanwhile_is_not_stored_twice(tmp_path, monkeypatch):
    def store_some_first():
        with locked_log():
            entities.store_entities({"user": ["b", "z"]})

    monkeypatch.setattr(entities, "give_way", store_some_first)
    store(tmp_path, *(row(name, user=name) for name in "abc"))
    assert list(Entity.objects.order_by("pk").values_list("pk", "value")) == list(enumerate("bzac", 1))
    assert [each.entities["user"] for each in Transaction.objects.order_by("seq")] == [3, 1, 4]
