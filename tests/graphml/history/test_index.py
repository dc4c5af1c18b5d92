import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.errors import InputError
from graphml.history.events import BAD
from graphml.history.features import read_features
from graphml.history.index import History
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
    events = random_log(schema, seed=3, length=300)
    append(index_of(schema, events[: saved // 2]), events[saved // 2 : saved]).save(tmp_path)
    loaded, whole = append(History.load(tmp_path, schema), events[saved:]), index_of(schema, events)
    np.testing.assert_array_equal(all_features(loaded), all_features(whole))
    assert (loaded.cutoff, loaded.now()) == (300, whole.times.max())
    assert History.load(tmp_path, schema).cutoff == saved


def test_a_damaged_or_foreign_snapshot_is_refused(tmp_path):
    index_of(SHOP, random_log(SHOP, seed=3, length=50)).save(tmp_path)
    with pytest.raises(InputError, match="another format or mapping"):
        History.load(tmp_path, BANK)
    with (tmp_path / "by_entity_spans.npy").open("r+b") as file:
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
    assert (len(history), history.cutoff) == (1, 2)
