from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.history.events import BENIGN, GOOD, NO_ENTITY, UNKNOWN
from graphml.history.features import read_features
from graphml.history.index import History
from graphml.history.overlays import as_of, without
from tests.graphml.logs import SHOP, START, Fact, Row, append, index_of, logs, random_log

seeds = st.integers(0, 10**6).map(np.random.default_rng)


def features(history, rows=None):
    return read_features(history, np.arange(len(history)) if rows is None else rows)


def blanked(events, is_blank):
    def blank(event):
        seq = event.seq if isinstance(event, Row) else event.target
        return tuple(NO_ENTITY if is_blank(seq, link, each) else each for link, each in enumerate(event.entities))

    return [event if isinstance(event, Fact) else replace(event, entities=blank(event)) for event in events]


def with_marks(events, rng):
    """Some of the facts become benign marks, or lift them."""

    def mark(fact):
        return Fact(fact.seq, 2 * START, int(rng.integers(5)), int(rng.choice([GOOD, GOOD, UNKNOWN])), BENIGN)

    return [mark(event) if isinstance(event, Fact) and rng.random() < 0.15 else event for event in events]


def as_if_never_filled(events):
    marks = [event for event in events if isinstance(event, Fact) and event.channel == BENIGN]
    latest = {mark.target: mark.value for mark in marks}
    return blanked([each for each in events if each not in marks], lambda seq, link, entity: latest.get(entity) == GOOD)


@settings(max_examples=60)
@given(logs(), seeds)
def test_a_view_without_links_reads_like_a_log_with_those_cells_blank_and_leaves_no_trace(log, rng):
    schema, events = log
    history = index_of(schema, events)
    before = features(history)
    rows, links = np.nonzero(rng.random(history.entities.shape) < rng.choice([0.02, 0.3]))
    cells = set(zip(history.seqs[rows], links, strict=True))
    expected = index_of(schema, blanked(events, lambda seq, link, entity: (seq, link) in cells))
    with without(history, rows, links) as view:
        np.testing.assert_array_equal(features(view), features(expected))
        assert view.version != history.version
    np.testing.assert_array_equal(features(history), before)


@settings(max_examples=60)
@given(logs(), seeds, st.integers(1, 30))
def test_a_benign_entity_is_blank_on_all_its_rows_until_the_mark_is_lifted(log, rng, at_once):
    schema, events = log[0], with_marks(log[1], rng)
    live = History(schema)
    for first in range(0, len(events), at_once):
        append(live, events[first : first + at_once])
    np.testing.assert_array_equal(features(live), features(index_of(schema, as_if_never_filled(events))))


@pytest.mark.slow
@settings(max_examples=100)
@given(logs(), seeds)
def test_a_read_is_repeated_despite_late_rows_late_facts_amendments_and_benign_marks(log, rng):
    schema, events = log[0], with_marks(log[1], rng)
    cutoff = int(rng.integers(len(events) // 2, len(events))) + 1
    then, now = index_of(schema, events[:cutoff]), index_of(schema, events)
    before, until = features(now), int(rng.choice(then.times))
    rows = np.flatnonzero(then.times <= until)
    with as_of(now, cutoff, until) as view:
        np.testing.assert_array_equal(features(view, rows), features(then, rows))
    np.testing.assert_array_equal(features(now), before)
    np.testing.assert_array_equal(now.hidden, index_of(schema, events).hidden)
    np.testing.assert_array_equal(features(now.at(cutoff)), features(then))


def test_a_snapshot_keeps_benign_marks_and_what_they_hide(tmp_path):
    events = random_log(SHOP, seed=3, length=200)
    index_of(SHOP, [*events[:99], Fact(100, START, 0, GOOD, BENIGN)]).save(tmp_path)
    later = [event for event in events[100:] if isinstance(event, Row)]
    loaded = append(History.load(tmp_path, SHOP), later)
    assert 0 not in loaded.entities
    append(loaded, [Fact(201, START, 0, UNKNOWN, BENIGN)])
    assert 0 in loaded.entities
    np.testing.assert_array_equal(features(loaded), features(index_of(SHOP, events[:99] + later)))
