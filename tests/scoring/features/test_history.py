import shutil
from dataclasses import replace

import numpy as np
import pytest
from django.core.management import call_command

from graphml.clock import DAY, to_micros
from graphml.history import events
from graphml.history.index import History
from scoring.events import log_reader
from scoring.features import history as stored
from scoring.features.columns import stored_columns
from scoring.features.history import current_history
from scoring.features.snapshots import load_snapshot
from scoring.models import Transaction
from tests.scoring.files import MAPPING, row, store

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(log_reader, "EVENTS_PER_READ", 2)
    monkeypatch.setattr(stored, "EVENTS_PER_SNAPSHOT", 3)


def read(*, restarted=False):
    if restarted:
        stored.history_cache.indexes.clear()
    with current_history() as history:
        labels = history.labels(np.arange(len(history)), history.now() + 30 * DAY)
        return history.cutoff, history.times.tolist(), history.entities.tolist(), labels.tolist()


def fill(folder):
    store(
        folder,
        row("a", fraud=1, label_at="2025-01-02T00:00:00", time="2025-01-01T10:00:59.999999"),
        row("b", fraud=0, label_at="2025-01-02T00:00:00", user="u2", time="2024-12-31T23:00:00"),
        row("c", status="returned", status_at="2025-01-02T00:00:00", user=""),
    )


def test_the_history_holds_what_is_stored_and_catches_up(tmp_path):
    fill(tmp_path)
    assert read()[0] == 6
    store(tmp_path, row("d", user="u2"))
    assert read() == (
        7,
        [to_micros(stored.time) for stored in Transaction.objects.order_by("seq")],
        [[events.NO_ENTITY, user] for user in (1, 2, events.NO_ENTITY, 2)],
        [events.BAD, events.GOOD, events.UNKNOWN, events.UNKNOWN],
    )


def test_a_new_process_reads_only_what_the_snapshot_lacks(tmp_path, monkeypatch):
    fill(tmp_path)
    read()
    store(tmp_path, row("d"))
    expected, spans, read_rows = read(), [], log_reader._read_transactions
    monkeypatch.setattr(
        log_reader, "_read_transactions", lambda schema, asked: spans.append(asked) or read_rows(schema, asked)
    )
    assert (read(restarted=True), spans) == (expected, [(6, 7)])


def test_a_server_starts_again_from_a_snapshot_that_it_or_another_saved(tmp_path, monkeypatch, settings):
    monkeypatch.setattr(stored.history_cache, "saves_snapshots", False)
    fill(tmp_path)
    read()  # from nothing, which is saved
    store(tmp_path, *(row(name) for name in "def"))
    expected, (before,) = read(), stored.history_cache.indexes
    stored.history_cache.renew(rest_seconds=3600)
    assert (stored.history_cache.indexes, before.snapshot_cutoff) == ([before], 6)

    for process in ("saving", "another"):
        stored.history_cache.indexes[:] = [replace(before)]
        stored.history_cache.renew(rest_seconds=0 if process == "saving" else 3600)
        assert stored.history_cache.indexes[0].history is not before.history
        assert (stored.history_cache.indexes[0].snapshot_cutoff, read()) == (9, expected)
    assert not {"new", "old"} & {folder.name for folder in (settings.HOME / "snapshot").iterdir()}


def test_a_process_that_rests_long_leaves_a_snapshot_that_has_just_come_due_to_others(tmp_path, monkeypatch):
    monkeypatch.setattr(stored.history_cache, "saves_snapshots", False)
    fill(tmp_path)
    read()
    now = stored.time()

    def saved_after(seconds):
        monkeypatch.setattr(stored, "time", lambda: now + seconds)
        stored.history_cache.renew(rest_seconds=900)
        return stored.history_cache.indexes[0].snapshot_cutoff

    assert saved_after(1000) == 6
    store(tmp_path, *(row(name) for name in "def"))
    read()
    assert [saved_after(1001), saved_after(2000)] == [6, 9]


def test_a_process_that_is_far_behind_takes_the_snapshot_that_an_import_left(tmp_path, monkeypatch):
    fill(tmp_path)
    read()
    behind = stored.history_cache.indexes.pop()
    store(tmp_path, *(row(name) for name in "def"))
    expected = read()
    stored.history_cache.indexes[:] = [behind]
    assert (read(), behind.history.cutoff) == (expected, 6)


def test_a_snapshot_that_cannot_be_saved_leaves_the_one_before(tmp_path, monkeypatch):
    def full_disk(history, folder):
        (folder / "half").touch()
        raise OSError("No space left on device")

    fill(tmp_path)
    read()
    store(tmp_path, *(row(name) for name in "def"))
    monkeypatch.setattr(History, "save", full_disk)
    assert read()[0] == 9
    assert load_snapshot(stored.history_cache.indexes[0].history.schema).cutoff == 6


@pytest.mark.slow
def test_a_deleted_or_damaged_snapshot_changes_nothing(tmp_path, settings):
    fill(tmp_path)
    expected, folder = read(), settings.HOME / "snapshot"
    for path in sorted(folder.glob("*/*")):
        for damage in (lambda content: content[:20], lambda content: content[:130] + b"\xff" + content[131:]):
            stored.history_cache.indexes.clear()
            path.write_bytes(damage(path.read_bytes()))
            assert read() == expected
    shutil.rmtree(folder)
    assert read(restarted=True) == expected


@pytest.mark.parametrize("restarted", [False, True])
def test_the_history_of_a_replaced_database_is_not_used(tmp_path, restarted):
    fill(tmp_path)
    read()
    call_command("flush", interactive=False)
    store(tmp_path, *(row(name) for name in range(8)))
    assert read(restarted=restarted)[3] == [events.UNKNOWN] * 8


def test_columns_come_in_the_order_asked_with_blanks_for_columns_that_came_later(tmp_path):
    mapping = MAPPING.replace('["note"]', '["note*"]')
    store(tmp_path, row("a", note="1.5"), row("b", note='say "é"'), mapping=mapping)
    store(tmp_path, row("c", note2="x"), mapping=mapping)
    assert stored_columns(np.array([3, 1, 2, 1])).to_dict(as_series=False) == {
        "feature:note": [None, "1.5", 'say "é"', "1.5"],
        "feature:note2": ["x", None, None, None],
    }
    assert stored_columns(np.array([], dtype=np.int64)).shape == (0, 2)
