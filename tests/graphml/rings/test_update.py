from dataclasses import replace

import numpy as np
from hypothesis import given, settings

from graphml.clock import DAY, HOUR
from graphml.history.events import BAD, GOOD, NO_ENTITY
from graphml.progress import silent
from graphml.rings.replay import replay_rings
from graphml.rings.update import RingChange, update_rings
from tests.graphml.logs import BANK, NO_ROLES, SHOP, START, Fact, Row, index_of, logs

DEVICE, OTHER_DEVICE = 1, 2


def order(seq, device=DEVICE, buyer=None, day=0):
    """Each order has a buyer and a shop of its own, unless told otherwise."""
    return Row(seq, START + day * DAY + seq * HOUR // 100, (buyer or 1000 + seq, device, 2000 + seq))


def changes(events, suspicious, ring_of=None, fresh=None):
    seqs = [event.seq for event in events if isinstance(event, Row)]
    scores = {seq: 0.9 if seq in suspicious else 0.01 for seq in seqs}
    return update_rings(index_of(SHOP, events), ring_of or {}, scores, fresh or seqs, 0.25)


def test_suspicious_buyers_on_one_device_are_a_ring():
    assert changes([order(seq) for seq in (1, 2, 3, 4)], {1, 2, 4}) == [RingChange(None, (), (1, 2, 4))]


def test_one_buyer_alone_is_no_ring():
    assert changes([order(seq, buyer=7) for seq in (1, 2, 3)], {1, 2, 3}) == []


def test_guests_on_one_device_are_a_ring_with_or_without_a_payer_column():
    assert changes([order(seq, buyer=NO_ENTITY) for seq in (1, 2, 3)], {1, 2, 3}) == [RingChange(None, (), (1, 2, 3))]
    history = index_of(NO_ROLES, [Row(seq, START, (0, seq, NO_ENTITY)) for seq in (1, 2, 3)])
    assert update_rings(history, {}, {1: 0.9, 2: 0.9, 3: 0.9}, [1, 2, 3], 0.25) == [RingChange(None, (), (1, 2, 3))]


def test_blanks_and_long_gaps_tie_nobody():
    assert changes([order(seq, NO_ENTITY) for seq in (1, 2, 3)], {1, 2, 3}) == []
    assert changes([order(seq, day=40 * seq) for seq in (1, 2, 3)], {1, 2, 3}) == []


def test_an_office_or_a_hub_ties_nobody():
    assert changes([order(seq) for seq in range(1, 31)], {10, 15, 20}) == []
    assert changes([order(seq) for seq in range(1, 301)], set(range(280, 301))) == []


def test_an_account_ties_transfers_that_are_days_apart_but_not_weeks():
    mule = 0
    transfers = [Row(seq, START + day * DAY, (seq, mule)) for seq, day in enumerate((0, 1, 2, 20, 20, 21), 1)]
    history = index_of(replace(BANK, legitimate_after=None), transfers)
    found = update_rings(history, {}, dict.fromkeys(range(1, 7), 0.9), range(1, 7), 0.25)
    assert [change.added for change in found] == [(1, 2, 3), (4, 5, 6)]


def test_known_fraud_joins_and_known_legitimate_rows_stay_out():
    events = [order(1), order(2), order(3, day=5), order(4, day=5)]
    events += [Fact(5, START + DAY, 1, BAD), Fact(6, START + DAY, 2, GOOD)]
    assert changes(events, {2, 3, 4}, fresh=[3, 4]) == [RingChange(None, (), (1, 3, 4))]


def test_a_ring_keeps_its_id_as_it_grows():
    events = [order(seq) for seq in (1, 2, 3, 4)]
    assert changes(events, {1, 2, 3, 4}, {1: 7, 2: 7, 3: 7}, fresh=[4]) == [RingChange(7, (), (4,))]


def test_a_transaction_that_bridges_two_rings_merges_them_into_the_older():
    events = [
        *(order(seq) for seq in (1, 2, 3)),
        *(order(seq, OTHER_DEVICE) for seq in (4, 5, 6)),
        order(7, buyer=1006),
    ]
    ring_of = {1: 9, 2: 9, 3: 9, 4: 5, 5: 5, 6: 5}
    assert changes(events, set(range(1, 8)), ring_of, fresh=[7]) == [RingChange(5, (9,), (7,))]


@settings(max_examples=40)
@given(logs())
def test_applied_changes_are_not_proposed_again(log):
    history = index_of(*log)
    seqs = history.seqs.tolist()
    score_of = dict(zip(seqs, np.random.default_rng(0).random(len(seqs)) ** 3, strict=True))
    proposed = update_rings(history, {}, score_of, seqs, 0.25)
    ring_of = {seq: ring for ring, change in enumerate(proposed) for seq in change.added}
    assert len(ring_of) == sum(len(change.added) for change in proposed)
    assert update_rings(history, ring_of, score_of, seqs, 0.25) == []


def test_a_replay_grows_and_merges_rings_day_by_day():
    events = [*(order(seq) for seq in (1, 2, 3)), *(order(seq, OTHER_DEVICE, day=1) for seq in (4, 5, 6))]
    history = index_of(SHOP, [*events, order(7, buyer=1006, day=2)])
    assert replay_rings(history, np.arange(6), np.ones(6), silent) == {1: 1, 2: 1, 3: 1, 4: 2, 5: 2, 6: 2}
    assert replay_rings(history, np.arange(7), np.ones(7), silent) == dict.fromkeys(range(1, 8), 1)
