import numpy as np
import pytest
from hypothesis import given, settings

from graphml.clock import DAY
from graphml.history.events import BAD, BENIGN, COMPLETED, DECLINED, ENTITY_LABEL, GOOD, PENDING, Facts, Transactions
from graphml.history.layout import DAY_START
from graphml.models.embeddings import cached_embeddings, last_event_before
from graphml.models.model import Model
from graphml.models.network_classes import NETWORKS
from graphml.models.sage import Sage
from tests.graphml.company import company, saved_folder
from tests.graphml.logs import SHOP, START, Amendment, Row, append, index_of, logs, random_log
from tests.graphml.models.test_networks import untrained

pytestmark = pytest.mark.slow  # they share trained models


class Cache(dict):
    writes = 0

    def get_many(self, keys):
        return [self.get(key) for key in keys]

    def set_many(self, entries):
        self.writes += 1
        self.update(entries)


def expect_fresh(network, history, cache):
    centres, _ = network.loader.centres(history.index, np.arange(len(history)))
    cached = cached_embeddings(network, b"", history, centres, cache)
    np.testing.assert_allclose(cached, network.embeddings(history, centres), atol=1e-5)


@pytest.mark.parametrize("name", NETWORKS)
@settings(max_examples=6)
@given(logs())
def test_no_late_transaction_label_or_amendment_leaves_a_cached_embedding_stale(name, log):
    schema, events = log
    network, history, cache = untrained(NETWORKS[name], index_of(schema, events)), index_of(schema, []), Cache()
    for first in range(0, len(events), 7):
        append(history, events[first : first + 7])
        expect_fresh(network, history, cache)


def test_a_benign_mark_leaves_none_stale():
    events = random_log(SHOP, seed=0, length=200, entities_per_type=5)
    history, cache = index_of(SHOP, events), Cache()
    network = untrained(Sage, history)
    expect_fresh(network, history, cache)
    device = max(event.entities[1] for event in events if isinstance(event, Row))
    history.append(facts=Facts(*np.array([[history.cutoff + 1], [2**60], [BENIGN], [device], [GOOD]])))
    expect_fresh(network, history, cache)


def test_a_payment_that_completes_leaves_the_cache_in_use_and_one_that_is_declined_does_not():
    history = index_of(SHOP, [Row(1, START, (0, 1, 2), result=PENDING), Row(2, START + DAY, (0, 1, 2))])
    stamps = [last_event_before(history, START + DAY)]
    for event in (Amendment(3, 1, (0, 1, 2)), Amendment(4, 2, (0, 1, 2), 5), Amendment(5, 1, (0, 1, 2), 10, DECLINED)):
        stamps.append(last_event_before(append(history, [event]), START + DAY))
    assert stamps == [1, 1, 1, 5]


def test_entities_without_a_past_share_an_entry_unless_one_is_labelled():
    history, cache = index_of(SHOP, []), Cache()
    links = len(SHOP.links)
    seqs, entities = np.arange(1, 21), np.arange(20 * links).reshape(20, links)
    history.append(Transactions(seqs, seqs + 10**15, seqs * 1.0, np.full(20, COMPLETED), entities))
    network = untrained(Sage, history)
    expect_fresh(network, history, cache)
    assert len(cache) == 1 + len({link.type for link in SHOP.links})
    history.append(facts=Facts(*np.array([[21], [0], [ENTITY_LABEL], [0], [BAD]])))
    expect_fresh(network, history, cache)
    assert len(cache) == 2 + len({link.type for link in SHOP.links})


def test_after_warming_an_entity_that_was_active_needs_no_encoder():
    dataset, model, cache = company()[0], Model.load(saved_folder("ensemble")), Cache()
    history = dataset.history
    days = history.index.rows[: len(history), DAY_START]
    today = np.flatnonzero(days == days[-1])
    lately = history.entities[(days < days[-1]) & (days > days[-1] - 14 * 86_400 * 10**6)]
    seqs = history.seqs[today[np.isin(history.entities[today], lately).all(axis=1)]]
    assert len(seqs) > 5
    for member, centres in model.to_warm(history, days[-1]):
        member.warm(history, centres, cache)
    writes = cache.writes
    cached = model.score(history, seqs, dataset.columns, cache=cache)
    assert cache.writes == writes
    assert cached == pytest.approx(model.score(history, seqs, dataset.columns), abs=1e-5)
