from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.history.events import BENIGN, GOOD, NO_ENTITY, REJECTED, REMAPPING, UNKNOWN
from graphml.history.features import feature_names
from graphml.history.first_known import Corrections, as_first_known
from graphml.history.index import History
from graphml.history.overlays import as_of, without, without_entities
from graphml.history.queries import HistoryQueries
from graphml.history.schema import CONNECTION, NETWORK, Link, Schema
from tests.graphml.history.reference import Reference
from tests.graphml.history.test_overlays import features, seeds
from tests.graphml.logs import START, Amendment, Fact, Row, append, index_of, logs, standing_rows

IP = Link("ip", "proxy")
WRITTEN = Schema((Link("buyer", "user", "payer"), IP, Link("shop", "shop", "payee")), ("status",))
NEAR = replace(WRITTEN, links=(*WRITTEN.links, IP.near_link(CONNECTION), IP.near_link(NETWORK)))
written_logs = logs(schemas=[WRITTEN]).map(lambda log: log[1])


def with_keys(events, lacking=(), blank=()):
    """The IPs are 0, 3, 6 and so on. Two share a connection and four a network, but the fifth has no key."""

    def linked(buyer, ip, shop):
        keys = (NO_ENTITY,) * 2 if ip in (NO_ENTITY, 12, *lacking, *blank) else (100 + ip // 6, 200 + ip // 12)
        return tuple(NO_ENTITY if each in blank else each for each in (buyer, ip, shop, *keys))

    return [each if isinstance(each, Fact) else replace(each, entities=linked(*each.entities)) for each in events]


def with_marks(events, rng):
    def mark(fact):
        channel, target = (REJECTED, rng.choice([0, 3, 6])) if rng.random() < 0.6 else (BENIGN, rng.choice([0, 3, 100]))
        return Fact(fact.seq, 2 * START, int(target), int(rng.choice([GOOD, GOOD, UNKNOWN])), channel)

    return [mark(each) if isinstance(each, Fact) and rng.random() < 0.2 else each for each in events]


def as_if_never_filled(events):
    marks = [each for each in events if isinstance(each, Fact) and each.channel <= BENIGN]
    latest = {(mark.channel, mark.target): mark.value for mark in marks}
    rejected, benign = (
        [at for (on, at), value in latest.items() if (on, value) == (each, GOOD)] for each in (REJECTED, BENIGN)
    )
    return with_keys([each for each in events if each not in marks], rejected, benign)


@pytest.mark.slow
@settings(max_examples=25)
@given(written_logs)
def test_features_equal_the_slow_reference(events):
    events = with_keys(events)
    history, reference, names = index_of(NEAR, events), Reference(NEAR, events), feature_names(NEAR)
    for row in standing_rows(events)[-3:]:
        known = reference.features(row)
        expected = [float(known.get(name, np.nan)) for name in names]
        found = features(history, history.rows_of(np.array([row.seq])))[0]
        assert found.tolist() == pytest.approx(expected, rel=1e-4, abs=1e-4, nan_ok=True)


@pytest.mark.slow
@settings(max_examples=40)
@given(written_logs, seeds, st.integers(1, 30))
def test_a_rejected_or_benign_value_has_no_near_links_until_the_mark_is_lifted(events, rng, at_once):
    events, live = with_marks(events, rng), History(NEAR)
    for first in range(0, len(events), at_once):
        append(live, with_keys(events[first : first + at_once]))
    np.testing.assert_array_equal(features(live), features(index_of(NEAR, as_if_never_filled(events))))


@settings(max_examples=40)
@given(written_logs, seeds)
def test_a_cutoff_repeats_the_rejections_of_its_time(events, rng):
    events = with_keys(with_marks(events, rng))
    cutoff = int(rng.integers(len(events) * 3 // 4, len(events))) + 1
    then, now = index_of(NEAR, events[:cutoff]), index_of(NEAR, events)
    before = features(now)
    with as_of(now, cutoff, int(then.times.max())) as view:
        np.testing.assert_array_equal(features(view, np.arange(len(then))), features(then))
    np.testing.assert_array_equal(features(now), before)


@settings(max_examples=20)
@given(written_logs)
def test_a_what_if_without_a_value_is_without_its_near_links(events):
    history, expected = index_of(NEAR, with_keys(events)), features(index_of(NEAR, with_keys(events, blank=[0])))
    before = features(history)
    for overlay in (without_entities(history, [0]), without(history, *history.cells_of(0))):
        with overlay as view:
            np.testing.assert_array_equal(features(view), expected)
    np.testing.assert_array_equal(features(history), before)


def test_a_snapshot_keeps_rejections(tmp_path):
    index_of(NEAR, with_keys([Row(1, START, (2, 0, 1)), Fact(2, START, 0, GOOD, REJECTED)])).save(tmp_path)
    loaded = append(History.load(tmp_path, NEAR), with_keys([Row(3, START, (2, 0, 1))]))
    assert loaded.entities[:, 3].tolist() == [NO_ENTITY] * 2
    assert append(loaded, [Fact(4, START, 0, UNKNOWN, REJECTED)]).entities[:, 3].tolist() == [100] * 2


def test_pages_are_not_given_keys():
    history = index_of(NEAR, with_keys([Row(1, START, (2, 0, 1))]))
    assert HistoryQueries(history).entities(np.array([0])).tolist() == [[2, 0, 1, NO_ENTITY, NO_ENTITY]]


@pytest.mark.parametrize(("remapped", "known"), [({"entity:ip"}, [6, 101]), (set(), [0, 100])])
def test_training_reads_the_key_of_the_value_that_it_reads(remapped, known):
    history = index_of(NEAR, with_keys([Row(1, START, (2, 0, 1)), Amendment(2, 1, (2, 6, 1), cause=REMAPPING)]))
    with as_first_known(history, Corrections(frozenset(remapped))) as view:
        assert view.entities[0, [1, 3]].tolist() == known
