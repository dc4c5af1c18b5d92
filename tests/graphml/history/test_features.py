import math

import numpy as np
import pytest
from hypothesis import given, settings

from graphml.clock import DAY, HOUR
from graphml.history.events import BAD, DECLINED, GOOD
from graphml.history.feature_plan import Scope
from graphml.history.features import feature_names, read_features
from graphml.history.schema import Schema
from tests.graphml.history.reference import Reference
from tests.graphml.logs import (
    BANK,
    JOINED_SCHEMAS,
    KINDS,
    SHOP,
    SHOP_AND_SIGN_INS,
    START,
    Fact,
    Row,
    index_of,
    logs,
    past_of,
    random_log,
    standing_rows,
)


def scope_of(schema, source):
    name = schema.sources[source].name
    return Scope(name, tuple(("s", kind) for kind in KINDS if kind and name != "s"))


def features_of(history, seq):
    rows = history.rows_of(np.array([seq]))
    scope = scope_of(history.schema, history.sources[rows[0]])
    return dict(
        zip(feature_names(history.schema, scope), read_features(history, rows, scope=scope)[0].tolist(), strict=True)
    )


def assert_matches_reference(schema, events, rows):
    history, reference = index_of(schema, events), Reference(schema, events)
    for row in rows:
        scope = scope_of(schema, row.source)
        expected = dict.fromkeys(feature_names(schema, scope), math.nan) | reference.features(row, scope.kinds)
        expected = {name: float(value) for name, value in expected.items()}
        assert features_of(history, row.seq) == pytest.approx(expected, rel=1e-4, abs=1e-4, nan_ok=True)


@settings(max_examples=60)
@given(logs())
def test_every_feature_equals_the_slow_reference(log):
    schema, events = log
    assert_matches_reference(schema, events, standing_rows(events)[-5:])


@settings(max_examples=25)
@given(logs(schemas=JOINED_SCHEMAS))
def test_with_several_sources_every_feature_equals_the_slow_reference_and_reads_nothing_later(log):
    schema, events = log
    whole, rows = index_of(schema, events), standing_rows(events)[-5:]
    assert_matches_reference(schema, events, rows)
    for row in rows:
        np.testing.assert_equal(
            features_of(index_of(schema, past_of(events, row)), row.seq), features_of(whole, row.seq)
        )


def test_an_order_borrows_the_device_of_its_payers_last_sign_in_that_was_not_declined():
    def sign_in(seq, user, device, **more):
        return Row(seq, START + seq * HOUR, (-1, -1, device, -1, user), 0, source=1, **more)

    def order(seq, user):
        return Row(seq, START + seq * HOUR, (user, 9, -1, -1, -1))

    events = [sign_in(1, 0, 5), order(2, 0), sign_in(3, 1, 6, kind="password_reset"), sign_in(4, 1, 5)]
    events += [sign_in(5, 1, 7, result=DECLINED), order(6, 1), sign_in(7, 1, 8), Fact(8, START + 3 * HOUR, 2, BAD)]
    found = features_of(index_of(SHOP_AND_SIGN_INS, events), 6)
    assert [found[f"via s.device/{name}"] for name in ("partners", "then_by_others", "then_frauds")] == [2, 1, 1]
    assert found["buyer as s.user/“password_reset” since"] == pytest.approx(3 / 24)
    assert (found["/cluster_parties"], found["/cluster_transactions"], found["/cluster_frauds"]) == (1, 1, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("schema", "entities_per_type"), [(SHOP, 1), (BANK, 2), (SHOP, 40), (BANK, 40), (SHOP_AND_SIGN_INS, 3)]
)
def test_hubs_and_crowds_are_cut_off_where_the_reference_cuts_them(schema, entities_per_type):
    events = random_log(schema, seed=1, length=760, entities_per_type=entities_per_type, amended=0.05)
    newest = sorted(standing_rows(events), key=lambda row: row.time)[-2:]
    assert_matches_reference(schema, events, newest)


@pytest.mark.slow
@settings(max_examples=60)
@given(logs())
def test_features_are_the_same_without_their_own_result_and_anything_that_came_later(log):
    schema, events = log
    whole = index_of(schema, events)
    features = read_features(whole, np.arange(len(whole)))
    for row in standing_rows(events)[::4]:
        (at,) = whole.rows_of(np.array([row.seq]))
        alone = index_of(schema, past_of(events, row))
        np.testing.assert_array_equal(read_features(alone, alone.rows_of(np.array([row.seq])))[0], features[at])


def test_threads_give_the_features_that_rows_get_one_by_one():
    history = index_of(SHOP, random_log(SHOP, seed=2, length=3000, entities_per_type=60))
    rows = np.random.default_rng(0).permutation(len(history))
    one_by_one = np.concatenate([read_features(history, rows[at : at + 1]) for at in range(len(rows))])
    np.testing.assert_array_equal(read_features(history, rows), one_by_one)


def test_a_label_dated_at_its_transaction_is_hidden_from_that_moment():
    events = [Row(1, START, (0, 1, 2)), Row(2, START, (0, 1, 2)), Row(3, START + 1, (0, 1, 2))]
    history = index_of(SHOP, [*events, Fact(4, START, 1, BAD), Fact(5, START - DAY, 2, BAD)])
    assert [features_of(history, seq)["buyer/frauds"] for seq in (1, 2, 3)] == [0, 0, 2]


def test_a_chargeback_overrides_a_row_that_had_matured():
    rows = [Row(seq, START + day * DAY, (0, 1)) for seq, day in enumerate((0, 2, 4, 6), 1)]
    history = index_of(BANK, [*rows, Fact(5, START + 5 * DAY, 1, BAD)])
    seen = [features_of(history, row.seq) for row in rows]
    assert [(each["from/legitimate"], each["from/frauds"]) for each in seen] == [(0, 0), (0, 0), (1, 0), (1, 1)]


def test_the_latest_known_label_wins_whatever_the_order_of_arrival():
    events = [Row(1, START, (0, 1, 2)), Fact(2, START + 2 * HOUR, 1, GOOD), Fact(3, START + HOUR, 1, BAD)]
    history = index_of(SHOP, [*events, Row(4, START + HOUR, (0, 1, 2)), Row(5, START + DAY, (0, 1, 2))])
    assert [features_of(history, seq)["shop/frauds"] for seq in (4, 5)] == [1, 0]


def test_a_mapping_without_entities_has_the_rows_own_features():
    history = index_of(Schema(()), [Row(1, START + 3 * HOUR, (), 12.5, DECLINED)])
    assert features_of(history, 1) == {"amount": 12.5, "hour": 3, "weekday": 0}
