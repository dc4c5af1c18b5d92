import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from django.utils import timezone

from graphml.progress import silent
from scoring.features import embedding_cache, embedding_job
from scoring.features.embedding_cache import InProcessCache, LocalCache
from scoring.models import TrainedModel
from scoring.registry import trained_models
from scoring.sources.mappings import current_mapping, current_version
from tests.scoring.files import row, store


def test_processes_share_entries_but_logs_do_not(tmp_path):
    LocalCache("one", tmp_path / "cache").set_many({b"\0a": b"1", b"b": b"2"})
    assert LocalCache("one", tmp_path / "cache").get_many([b"b", b"absent", b"\0a"]) == [b"2", None, b"1"]
    assert LocalCache("two", tmp_path / "cache").get_many([b"b"]) == [None]


def test_a_damaged_file_is_a_miss_and_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(embedding_cache, "REST_SECONDS", 0)
    (tmp_path / "cache").write_bytes(b"not a database" * 100)
    cache = LocalCache("one", tmp_path / "cache")
    assert cache.get_many([b"a"]) == [None]
    cache.set_many({b"a": b"1"})
    assert cache.get_many([b"a"]) == [b"1"]


def test_only_the_newest_entries_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(embedding_cache, "MOST_KEPT_LOCALLY", 2)
    cache, keys = LocalCache("one", tmp_path / "cache"), [b"a", b"b", b"c"]
    cache.set_many(dict(zip(keys, keys, strict=True)))
    with closing(sqlite3.connect(tmp_path / "cache")) as database, database:
        database.execute("UPDATE embedding SET stored_at = 0 WHERE value = ?", [b"c"])
    cache.tidy()
    assert cache.get_many(keys) == [None, b"b", None]


def test_a_web_process_writes_nothing_and_remembers_what_it_used_last(tmp_path, monkeypatch):
    monkeypatch.setattr(embedding_cache, "MOST_KEPT_IN_PROCESS", 2)
    shared = LocalCache("one", tmp_path / "cache")
    shared.set_many({b"warmed": b"1"})
    own = InProcessCache(shared)
    own.set_many({b"used": b"2", b"idle": b"3"})
    assert shared.get_many([b"used"]) == [None]
    for number in range(5):
        own.set_many({b"other%d" % number: b"4"})
        assert own.get_many([b"used"]) == [b"2"]
    assert own.get_many([b"idle", b"warmed"]) == [None, b"1"]


@pytest.mark.django_db
def test_the_job_warms_again_only_for_a_new_day_or_hourly_after_a_late_event(tmp_path, monkeypatch):
    def warms_after(*rows):
        if rows:
            store(tmp_path, *rows)
        days.clear()
        embedding_job.warm_embeddings(silent)
        return bool(days)

    store(tmp_path, row("a"))
    TrainedModel.objects.create(mapping=current_version(), fit_until=timezone.now(), is_live=True)
    days, schema = [], current_mapping().graph_schema
    model = SimpleNamespace(has_network=True, schema=schema, to_warm=lambda history, day: days.append(day) or [])
    monkeypatch.setattr(trained_models, "load", lambda trained: model)
    assert warms_after() and not warms_after(row("late", time="2024-12-31T10:00:00"))
    monkeypatch.setattr(embedding_job, "REFILLED_EVERY_SECONDS", 0)
    assert warms_after() and not warms_after() and not warms_after(row("today"))
    assert warms_after(row("tomorrow", time="2025-01-02T10:00:00"))
