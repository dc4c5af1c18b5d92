from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings

from graphml.clock import DAY, HOUR, wall_now
from graphml.history.events import COMPLETED, DECLINED, NO_ENTITY, PENDING, REMAPPING, TAKE_BACK, UPDATE
from graphml.history.first_known import RESULT_DELAY, Corrections, as_first_known
from graphml.history.layout import AMOUNT, AMOUNT_UNIT
from tests.graphml.history.test_overlays import features, seeds, with_marks
from tests.graphml.logs import SHOP, START, Amendment, Row, index_of, logs, settled, standing_rows

LINKS = (0, 1, 2)
NONE = Corrections()


def first_row(events, mends=NONE):
    with as_first_known(index_of(SHOP, events), mends) as view:
        return view.index.rows[0, AMOUNT] / AMOUNT_UNIT, view.results[0] == DECLINED, tuple(view.entities[0])


def with_later_traffic(events):
    """Every amendment comes after a transaction that is newer than all others."""
    place = next((at for at, event in enumerate(events) if isinstance(event, Amendment)), len(events))
    newest = max(event.time for event in events if isinstance(event, Row))
    rows = [Row(event.seq, newest + HOUR, event.entities) for event in events[place : place + 1]]
    return [*events[:place], *rows, *events[place + 1 :]]


@settings(max_examples=60)
@given(logs(), seeds)
def test_late_news_changes_nothing_but_voids_do_and_the_view_leaves_no_trace(log, rng):
    schema, events = log[0], with_later_traffic(with_marks(log[1], rng))
    history, standing = index_of(schema, events), {row.seq for row in standing_rows(events)}
    before = features(history)
    only_voids = [each for each in events if not isinstance(each, Amendment) or each.target not in standing]
    with as_first_known(history, NONE) as view:
        expected = features(index_of(schema, settled(only_voids)))
        np.testing.assert_array_equal(features(view, np.flatnonzero(~view.voided)), expected)
    np.testing.assert_array_equal(features(history), before)


@settings(max_examples=40)
@given(logs())
def test_a_log_that_only_a_changed_mapping_amended_reads_as_it_ends(log):
    schema, events = log
    history = index_of(
        schema, [replace(each, cause=REMAPPING) if isinstance(each, Amendment) else each for each in events]
    )
    expected, columns = features(history), {"amount", "result", *(f"entity:{link.name}" for link in schema.links)}
    with as_first_known(history, Corrections(frozenset(columns))) as view:
        np.testing.assert_array_equal(features(view), expected)


@pytest.mark.parametrize(("gap", "counts"), [(RESULT_DELAY, True), (RESULT_DELAY + 1, False)])
def test_a_result_counts_if_it_came_promptly_and_an_amount_never(gap, counts):
    rows = [Row(1, START, LINKS, result=PENDING), Row(2, START + gap, LINKS)]
    events = [*rows, Amendment(3, 1, LINKS, 4, DECLINED), Row(4, START + DAY, LINKS)]
    assert first_row(events) == (10, counts, LINKS)


def test_a_row_from_the_future_or_a_voided_one_makes_no_result_late():
    rows = [Row(1, START, LINKS, result=PENDING), Row(2, wall_now() + 9000 * DAY, LINKS), Row(3, START + HOUR, LINKS)]
    events = [*rows, Amendment(4, 1, LINKS, result=DECLINED), Amendment(5, 3, LINKS, voided=True)]
    assert first_row(events) == (10, True, LINKS)


def test_a_mend_brings_in_no_late_news_of_other_columns_and_goes_when_it_is_taken_back():
    mends = Corrections(remapped=frozenset(["amount"]), loose=frozenset(["entity:device"]))
    events = [Row(1, START, (0, NO_ENTITY, 2), 1000), Row(2, START + DAY, LINKS)]
    for entities, amount, result, cause, expected in [
        ((0, NO_ENTITY, 2), 1000, DECLINED, UPDATE, (1000, False, (0, NO_ENTITY, 2))),
        ((0, NO_ENTITY, 5), 10, DECLINED, REMAPPING, (10, False, (0, NO_ENTITY, 2))),
        ((0, 1, 5), 8, DECLINED, UPDATE, (10, False, LINKS)),
        ((0, 4, 5), 7, DECLINED, UPDATE, (10, False, LINKS)),
        ((0, 1, 5), 8, DECLINED, TAKE_BACK, (10, False, LINKS)),
        ((0, NO_ENTITY, 5), 10, COMPLETED, TAKE_BACK, (10, False, (0, NO_ENTITY, 2))),
        ((0, NO_ENTITY, 2), 1000, COMPLETED, TAKE_BACK, (1000, False, (0, NO_ENTITY, 2))),
    ]:
        events.append(Amendment(len(events) + 1, 1, entities, amount, result, cause=cause))
        assert first_row(events, mends) == expected
