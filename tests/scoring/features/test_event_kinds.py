"""The index of several stored sources, which holds each event's kind."""

import numpy as np
import pytest

from graphml.data.mapping import parse_mapping
from graphml.evaluation.dataset import read_dataset
from graphml.history.feature_plan import Scope
from graphml.history.features import feature_names, read_features
from graphml.history.index import History
from scoring.events.log_reader import read_events
from scoring.sources.mappings import installation_schema
from tests.scoring import several_sources as sources

pytestmark = pytest.mark.django_db
SCOPE = Scope(None, (("sign-ins", "password_reset"),))


def stored_history():
    history = History(installation_schema())
    history.extend(read_events(history.schema, 0, 100))
    return history


def of_orders(history):
    return read_features(history, np.flatnonzero(history.is_of(None)), scope=SCOPE)


def test_stored_sources_give_the_features_of_a_backtest_and_follow_an_amended_kind(tmp_path):
    sources.store_all(tmp_path)
    also = [("sign-ins.csv", sources.SIGN_INS_MAPPING), ("transfers.csv", sources.TRANSFERS_MAPPING)]
    also = [(tmp_path / name, parse_mapping(mapping)) for name, mapping in also]
    backtest = read_dataset(tmp_path / "orders.csv", parse_mapping(sources.ORDERS_MAPPING), also=also).history
    before = stored_history()
    np.testing.assert_array_equal(of_orders(before), of_orders(backtest))
    since_reset = feature_names(before.schema, SCOPE).index("user as sign-ins.user/“password_reset” since")
    assert of_orders(before)[1, since_reset] == pytest.approx(10 / 1440)

    sources.store_sign_ins(tmp_path, sources.SIGN_INS[2] | {"kind": "sign_in"})
    after = stored_history()
    assert np.isnan(of_orders(after)[1, since_reset])
    np.testing.assert_array_equal(of_orders(after.at(before.cutoff)), of_orders(before))
    after.save(tmp_path / "snapshot")
    assert History.load(tmp_path / "snapshot", after.schema).kind_names == after.kind_names != {}
