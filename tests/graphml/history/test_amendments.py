import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.clock import DAY, HOUR, wall_now
from graphml.history import index, overlays
from graphml.history.events import BAD, BENIGN, COMPLETED, DECLINED, GOOD, NO_ENTITY, PENDING, UNKNOWN
from graphml.history.features import read_features
from graphml.history.index import History
from graphml.training.examples import rows_between
from tests.graphml.history.test_features import features_of
from tests.graphml.history.test_overlays import features, seeds, with_marks
from tests.graphml.logs import SHOP, START, Amendment, Fact, Row, append, index_of, logs, settled

LINKS = (0, 1, 2)


def state(history):
    """All that a reader can tell of the rows that stand."""
    rows, end = np.flatnonzero(~history.voided), START + 99 * DAY
    known_at, labelled, values = history.label_events(end)
    hidden = sorted((history.seqs[row], link, entity) for row, link, entity in history.hidden.tolist())
    of_rows = history.seqs[rows], history.results[rows], history.labels(rows, end), read_features(history, rows)
    return *of_rows, known_at, history.seqs[labelled], values, hidden, history.now(), history.now(START + DAY)


@pytest.mark.slow
@settings(max_examples=80)
@given(logs(), seeds, st.integers(1, 40))
def test_an_amended_log_reads_like_one_that_always_had_the_last_values(log, rng, at_once):
    schema, events = log[0], with_marks(log[1], rng)
    live = History(schema)
    for first in range(0, len(events), at_once):
        append(live, events[first : first + at_once])
    np.testing.assert_equal(state(live), state(index_of(schema, settled(events))))
    np.testing.assert_array_equal(live.amendment_log, index_of(schema, events).amendment_log)


@pytest.mark.slow
@settings(max_examples=40)
@given(logs(), seeds)
def test_a_snapshot_gives_back_every_earlier_state(tmp_path_factory, log, rng):
    (schema, events), folder = (log[0], with_marks(log[1], rng)), tmp_path_factory.mktemp("snapshot")
    saved, cutoff = rng.integers(1, len(events) + 1, 2).tolist()
    index_of(schema, events[:saved]).save(folder)
    loaded, then = append(History.load(folder, schema), events[saved:]), index_of(schema, events[:cutoff])
    np.testing.assert_equal(state(loaded.at(cutoff)), state(then))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(overlays, "REBUILT_FROM", np.inf)
        with overlays.as_of(loaded, cutoff, int(then.times.max())) as view:
            np.testing.assert_array_equal(features(view, np.arange(len(then))), features(then))
    np.testing.assert_equal(state(loaded), state(index_of(schema, events)))


def test_only_a_declined_row_counts_as_an_attempt():
    rows = [Row(seq, START + seq, LINKS, result=PENDING) for seq in (1, 2, 3, 4)]
    history = index_of(SHOP, rows)
    assert features_of(history, 4)["buyer/attempts_1d"] == 0
    append(history, [Amendment(5, 1, LINKS, result=DECLINED), Amendment(6, 2, LINKS, result=COMPLETED)])
    assert features_of(history, 4)["buyer/attempts_1d"] == 1
    assert history.results.tolist() == [DECLINED, COMPLETED, PENDING, PENDING]


def test_a_voided_row_counts_for_nothing_until_it_is_restored():
    history = index_of(SHOP, [Row(1, START, LINKS), Fact(2, START + 1, 1, BAD), Row(3, START + HOUR, LINKS)])

    def seen():
        rows = rows_between(history, None, START + DAY).tolist()
        return features_of(history, 3)["shop/frauds"], history.labels(np.arange(1), START + DAY).item(), rows

    append(history, [Amendment(4, 1, LINKS, voided=True)])
    assert seen() == (0, UNKNOWN, [1])
    assert (history.entities[0].tolist(), features_of(history, 1)["amount"]) == ([NO_ENTITY] * 3, 10)
    append(history, [Amendment(5, 1, LINKS)])
    assert seen() == (1, BAD, [0, 1])


def test_an_amendment_may_bring_an_entity_that_the_index_has_never_seen():
    history = index_of(SHOP, [Row(1, START, LINKS), Row(2, START + 1, LINKS)])
    append(history, [Amendment(seq + 2, seq, (0, 300_001, 2)) for seq in (1, 2)])
    assert features_of(history, 2)["device/count"] == 1


def test_a_result_leaves_the_cells_of_a_benign_entity_as_they_are():
    history = index_of(SHOP, [Row(1, START, LINKS), Fact(2, START, 1, GOOD, BENIGN)])
    version = history.version
    append(history, [Amendment(3, 1, LINKS, result=DECLINED)])
    assert (history.version, history.hidden.tolist(), history.entities[0, 1]) == (version, [[0, 1, 1]], NO_ENTITY)
    append(history, [Amendment(4, 1, (0, 4, 2))])
    assert (history.version != version, len(history.hidden), history.entities[0, 1]) == (True, 0, 4)


def test_an_amendment_of_no_transaction_is_refused_with_all_that_came_with_it():
    history = index_of(SHOP, [Row(1, START, LINKS)])
    with pytest.raises(KeyError, match="no transaction"):
        append(history, [Amendment(2, 1, LINKS, voided=True), Amendment(3, 2, LINKS)])
    assert (history.cutoff, len(history.amendment_log), history.voided.any()) == (1, 0, False)


def test_rows_from_the_future_move_now_only_once_the_wall_clock_gets_there(monkeypatch):
    far = wall_now() + 9000 * DAY
    history = index_of(SHOP, [Row(1, START, LINKS), *(Row(seq, far + seq, LINKS) for seq in range(2, 27))])
    assert (history.now(), history.now(before=2 * far)) == (START, START)
    monkeypatch.setattr(index, "wall_now", lambda: far - HOUR)
    assert history.now() == far - HOUR
    monkeypatch.setattr(index, "wall_now", lambda: far + HOUR)
    assert history.now() == far + 26


def test_stragglers_that_arrive_with_a_void_count_once():
    history = index_of(SHOP, [Row(seq, START + seq, LINKS) for seq in range(1, 31)])
    stragglers = [Row(seq, START + 99 * DAY, LINKS) for seq in range(31, 46)]
    assert append(history, [*stragglers, Amendment(46, 30, LINKS, voided=True)]).now() == START + 29


def test_label_events_leave_out_fraud_that_was_withdrawn_and_fraud_that_was_only_said_again():
    rows = [Row(seq, START, LINKS) for seq in (1, 2)]
    withdrawn = [Fact(3, START + HOUR, 1, BAD), Fact(4, START + HOUR, 1, UNKNOWN)]
    restated = [Fact(5, START + DAY, 2, GOOD), Fact(6, START + HOUR, 2, BAD), Fact(7, START + DAY, 2, BAD)]
    history = index_of(SHOP, [*rows, *withdrawn, *restated, Fact(8, START + 2 * DAY, 2, GOOD)])
    events = np.column_stack(history.label_events(START + 9 * DAY)).tolist()
    assert events == [[START + HOUR, 1, BAD], [START + 2 * DAY, 1, GOOD]]
    assert not len(history.label_events(START)[0])
