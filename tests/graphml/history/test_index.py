import os
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.clock import DAY
from graphml.data.mapping import parse_mapping
from graphml.errors import InputError
from graphml.history import indexed_log, ledger_writer, queries
from graphml.history.events import BAD, COMPLETED, Facts, Transactions
from graphml.history.features import read_features
from graphml.history.index import History
from graphml.history.layout import AMOUNT, AMOUNT_UNIT
from graphml.history.schema import Link, Schema
from tests.graphml.logs import BANK, SHOP, START, Fact, Row, append, index_of, logs, random_log


def all_features(history):
    return read_features(history, np.arange(len(history)))


@settings(max_examples=60)
@given(logs(), st.integers(1, 9))
def test_events_that_arrive_a_few_at_a_time_read_like_the_whole_file(log, at_once):
    schema, events = log
    live = History(schema)
    for first in range(0, len(events), at_once):
        append(live, events[first : first + at_once])
    np.testing.assert_array_equal(all_features(live), all_features(index_of(schema, events)))
    assert live.cutoff == len(events)


@pytest.mark.parametrize("schema", [SHOP, BANK])
@pytest.mark.parametrize("saved", [0, 1, 150])
def test_a_snapshot_takes_a_private_tail(schema, saved, tmp_path):
    events = random_log(schema, seed=3, length=300, amended=0.2)
    append(index_of(schema, events[: saved // 2]), events[saved // 2 : saved]).save(tmp_path)
    loaded, whole = append(History.load(tmp_path, schema), events[saved:]), index_of(schema, events)
    np.testing.assert_array_equal(all_features(loaded), all_features(whole))
    assert (loaded.cutoff, loaded.now()) == (300, whole.times[~whole.voided].max())
    assert History.load(tmp_path, schema).cutoff == saved


def test_a_damaged_or_foreign_snapshot_is_refused(tmp_path):
    index_of(SHOP, random_log(SHOP, seed=3, length=50)).save(tmp_path)
    with pytest.raises(InputError, match="another format or mapping"):
        History.load(tmp_path, BANK)
    with (tmp_path / "by_entity_spans").open("r+b") as file:
        file.seek(200)
        file.write(b"\x7f" * 8)
    with pytest.raises(InputError, match="damaged"):
        History.load(tmp_path, SHOP)


def test_events_out_of_log_order_or_about_nothing_are_refused():
    history = index_of(SHOP, [Row(2, START, (0, 1, 2))])
    with pytest.raises(ValueError, match="log order"):
        append(history, [Row(2, START, (0, 1, 2))])
    with pytest.raises(KeyError, match="no transaction"):
        append(history, [Fact(3, START, 1, BAD)])
    with pytest.raises(KeyError, match="no transaction"):
        append(history, [Row(3, START, (0, 1, 2)), Fact(4, START, 1, BAD)])
    assert (len(history), history.cutoff) == (1, 2)


@pytest.mark.parametrize("schema", [SHOP, BANK])
def test_long_lists_read_the_same_when_posted_and_saved_in_pieces(schema, tmp_path, monkeypatch):
    events = random_log(schema, seed=5, length=1200, entities_per_type=3, amended=0.2)
    expected = all_features(index_of(schema, events))
    monkeypatch.setattr(indexed_log, "POSTED_AT_ONCE", 37)
    monkeypatch.setattr(ledger_writer, "COMPACTED_AT_ONCE", 64)
    history = index_of(schema, events[:700])
    history.save(tmp_path)
    append(history, events[700:]).save(tmp_path)
    for each in (history, History.load(tmp_path, schema)):
        np.testing.assert_array_equal(all_features(each), expected)
    rows = np.flatnonzero(history.entities[:, 0] == (entity := history.entities[:, 0].max()))
    assert sorted(queries.rows_on(history.index, entity, 0)) == rows.tolist()
    completed = history.index.rows[rows, AMOUNT] @ (history.results[rows] == COMPLETED) / AMOUNT_UNIT
    assert queries.HistoryQueries(history).totals(entity)[schema.links[0].name] == (len(rows), completed)


def test_a_snapshot_that_was_copied_without_its_times_is_checked_and_used(tmp_path):
    history = index_of(SHOP, random_log(SHOP, seed=3, length=50))
    history.save(tmp_path)
    for path in tmp_path.iterdir():
        os.utime(path)
    np.testing.assert_array_equal(all_features(History.load(tmp_path, SHOP)), all_features(history))


def test_a_row_with_seven_links_a_label_and_an_outcome_takes_under_600_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(indexed_log, "POSTED_AT_ONCE", 1024)
    count, rng = 20_000, np.random.default_rng(0)
    seqs, times = np.arange(1, count + 1), START + np.sort(rng.integers(90 * DAY, size=count))
    entities = rng.integers(count // 12, size=(count, 7)) * 7 + np.arange(7)
    history = History(Schema(tuple(Link(name, name) for name in "abcdefg"), ("status",)))
    facts = np.arange(2 * count)
    history.append(
        Transactions(seqs, times, np.ones(count), np.full(count, COMPLETED), entities),
        Facts(count + 1 + facts, times.repeat(2) + DAY, facts % 2, seqs.repeat(2), facts % 3 % 2),
    )
    spans = history.index.by_entity.spans
    assert (spans[:, 0] + spans[:, 2]).max() == 21 * count  # no gaps
    history.save(tmp_path)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) / 1.5 < 600 * count + 1.1e6  # for the spare rows
    tracemalloc.start()
    History.load(tmp_path, history.schema)
    _, allocated = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert allocated < 5 * count


def test_more_outcomes_than_an_entry_can_count_are_refused():
    with pytest.raises(InputError, match="32 outcomes, and the limit is 31"):
        History(Schema(SHOP.links, tuple(map(str, range(32)))))
    outcomes = "".join(f'o{at} = {{ known_at = "t{at}", bad = ["x"] }}\n' for at in range(32))
    with pytest.raises(InputError, match="32 columns, and the limit is 31"):
        parse_mapping(f'time = "at"\namount = "amount"\n[outcomes]\n{outcomes}')


@given(st.lists(st.booleans(), max_size=30), st.integers(1, 5))
def test_the_last_places_are_found_from_the_end(flags, count):
    log = np.repeat(np.array(flags, bool), 1000) & (np.arange(1000 * len(flags)) % 999 == 0)
    assert queries.last_places(log, lambda some: some, count).tolist() == np.flatnonzero(log)[-count:].tolist()
