from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings

from graphml.clock import DAY, HOUR
from graphml.history.events import BAD, COMPLETED, DECLINED, GOOD, NO_ENTITY
from graphml.history.schema import Link, Schema, Source
from graphml.progress import silent
from graphml.rings import region, update
from graphml.rings.parties import Parties
from graphml.rings.patterns import describe_ring
from graphml.rings.replay import replay_rings
from graphml.rings.store import MemoryRingStore
from graphml.rings.ties import RowLookup
from graphml.rings.update import update_rings
from tests.graphml.logs import BANK, SHOP, SHOP_AND_SIGN_INS, START, Amendment, Fact, Row, index_of, logs

DEVICE, OTHER_DEVICE = 1, 2


class Scenario:
    """Each order has a buyer and a shop of its own, unless told otherwise."""

    def __init__(self, schema=SHOP):
        self.schema, self.events, self.store, self.seqs, self.changed = schema, [], MemoryRingStore(), count(1), []

    def add(self, entities, score=0.9, day=0):
        seq = next(self.seqs)
        self.events.append(Row(seq, START + int(day * DAY) + seq * HOUR // 100, entities))
        self.store.score_of[seq] = score
        self.changed.append(seq)
        return seq

    def order(self, device=DEVICE, buyer=None, shop=None, **options):
        own = 1000 + 2 * len(self.events)
        return self.add((buyer or own, device, shop or own + 1), **options)

    def orders(self, number, *given, **options):
        return [self.order(*given, **options) for _ in range(number)]

    def label(self, seq, value):
        self.events.append(Fact(next(self.seqs), START, seq, value))
        self.changed.append(seq)

    def run(self):
        history = index_of(self.schema, self.events)
        self.store.apply(update_rings(history, self.store, self.changed, 0.25, int(history.times.max()) + 1))
        self.changed = []
        return {ring: sorted(seqs) for ring, seqs in self.store.members.items() if seqs}


@pytest.fixture
def shop():
    return Scenario()


@pytest.fixture
def bank():
    return Scenario(replace(BANK, sources=(Source(),)))


def test_buyers_who_signed_in_from_one_device_are_a_ring_of_orders():
    shop = Scenario(SHOP_AND_SIGN_INS)

    def sign_in(user, device, result=COMPLETED):
        seq = next(shop.seqs)
        shop.events.append(Row(seq, START + seq * HOUR // 100, (-1, -1, device, -1, user), 0, result, source=1))

    def order(user):
        return shop.add((user, user + 1, -1, -1, -1))

    ring = []
    for user in (10, 20, 30):
        sign_in(user, DEVICE)
        ring.append(order(user))
    sign_in(40, DEVICE, DECLINED)
    order(40)
    sign_in(50, DEVICE)
    sign_in(50, OTHER_DEVICE)
    order(50)
    assert shop.run() == {1: ring}
    history = index_of(shop.schema, shop.events)
    found = describe_ring(history, history.rows_of(np.array(ring)), int(history.times.max()))
    assert found.reason == "3 payers, mostly new, are tied by device."


def test_suspicious_buyers_on_one_device_are_a_ring_and_one_buyer_is_not(shop):
    ring = shop.orders(3)
    shop.orders(5, OTHER_DEVICE, buyer=7)
    assert shop.run() == {1: ring}


@pytest.mark.parametrize("payer", [(), (Link("buyer", "user", "payer"),)], ids=["no column", "blank"])
def test_payers_without_a_name_are_several_only_if_an_identifier_tells_them_apart(payer):
    guests = Scenario(Schema((*payer, Link("device", "device"), Link("card", "card"), Link("shop", "shop", "payee"))))
    blank = (NO_ENTITY,) * len(payer)
    ring = [guests.add((*blank, DEVICE, card, 100 + at)) for at, card in enumerate((10, 11, 12, 12))]
    for at in range(4):
        guests.add((*blank, OTHER_DEVICE, 13, 200 + at))
    assert guests.run() == {1: ring}
    described = describe_ring(index_of(guests.schema, guests.events), np.arange(4), START + DAY)
    assert described.reason == "3 payers, mostly new, are tied by device."


@pytest.mark.parametrize("score", [0.3, 0.9])
@pytest.mark.parametrize("size", [10, 30, 150])
def test_a_burst_is_one_ring_however_large_and_takes_in_the_next_to_come(size, score):
    for schema, entities in (
        (SHOP, lambda own: (own, DEVICE, own + 1)),
        (SHOP, lambda own: (own, NO_ENTITY, 50)),
        (BANK, lambda own: (own, 50)),
        (BANK, lambda own: (50, own)),
    ):
        scenario = Scenario(replace(schema, sources=(Source(),)))
        ring = [scenario.add(entities(1000 + 2 * number), score) for number in range(size)]
        assert scenario.run() == {1: ring}
        ring.append(scenario.add(entities(2000), score, day=0.5))
        assert scenario.run() == {1: ring}


def test_two_bursts_through_one_account_weeks_apart_are_two_rings(bank):
    seqs = [bank.add((sender, 0), day=sender // 30 * 25) for sender in range(1, 60)]
    assert bank.run() == {1: seqs[:29], 2: seqs[29:]}


def test_blanks_and_long_gaps_tie_nobody(shop):
    shop.orders(3, NO_ENTITY)
    for day in (40, 80, 120):
        shop.order(day=day)
    assert shop.run() == {}


def test_a_ring_that_returns_to_its_device_months_later_is_the_same_ring(shop):
    ring = shop.orders(4)
    shop.run()
    for day in (100, 101):
        ring.append(shop.order(day=day))
        assert shop.run() == {1: ring}
    later = shop.orders(3, day=500)
    assert shop.run() == {1: ring, 2: later}


@pytest.mark.parametrize("day", [40, 99])
def test_a_device_that_has_passed_to_honest_people_does_not_bring_its_ring_back(shop, day):
    ring = shop.orders(4)
    shop.run()
    shop.orders(6, score=0.01, day=day)
    shop.order(day=100)
    assert shop.run() == {1: ring}


def test_an_office_or_a_hub_ties_nobody(shop):
    for number in range(30):
        shop.order(score=0.9 if number % 8 == 4 else 0.01)
    shop.orders(280, OTHER_DEVICE, score=0.01)
    shop.orders(20, OTHER_DEVICE)
    assert shop.run() == {}


def test_a_device_that_only_suspects_have_made_as_busy_as_a_hub_is_one_ring(shop):
    ring = shop.orders(400)
    assert shop.run() == {1: ring}
    ring.append(shop.order(day=1))
    assert shop.run() == {1: ring}


def test_a_household_is_no_ring_though_each_member_is_flagged_once(shop):
    for day in range(0, 60, 2):
        shop.order(buyer=7 + day % 3, score=0.01, day=day)
    for buyer in (7, 8, 9):
        shop.order(buyer=buyer, day=60)
    assert shop.run() == {}


def test_a_tie_weighs_more_the_rarer_the_entity_and_the_closer_the_time(shop):
    def weight(device, days, others):
        first, second = shop.order(device), shop.order(device, day=days)
        shop.orders(others, device, score=0.01)
        history = index_of(SHOP, shop.events)
        ties = RowLookup(history, shop.store, 0.25, START + 99 * DAY, START + 99 * DAY).ties([first - 1])
        return ties.weight[ties.other == second - 1].sum()

    assert weight(1, 0, 0) > weight(2, 10, 0) > weight(3, 10, 1) > weight(4, 10, 20) == 0


def test_a_low_score_joins_on_the_rings_device_but_a_victims_own_purchase_does_not(shop):
    ring = [shop.order(buyer=buyer) for buyer in (7, 8, 9, 7)]
    early = shop.order(score=0.02)
    shop.order(OTHER_DEVICE, buyer=7, score=0.02)
    assert shop.run() == {1: [*ring, early]}
    late = shop.order(score=0.02, day=1)
    assert shop.run() == {1: [*ring, early, late]}
    assert shop.store.implicated == {early, late}


def test_suspicion_does_not_creep_on_from_an_implicated_member(shop):
    ring = [*shop.orders(4), shop.order(buyer=7, score=0.02)]
    shop.run()
    shop.orders(3, OTHER_DEVICE, buyer=7, score=0.02)
    assert shop.run() == {1: ring}


def test_known_fraud_joins_and_a_cleared_member_leaves(shop):
    missed, cleared, *rest = shop.order(buyer=7, device=OTHER_DEVICE, score=0.01), *shop.orders(3), shop.order(buyer=7)
    assert shop.run() == {1: [cleared, *rest]}
    shop.label(missed, BAD)
    shop.label(cleared, GOOD)
    assert shop.run() == {1: [missed, *rest]}


def test_a_ring_comes_apart_when_one_party_is_left(shop):
    *_, other = *shop.orders(3, buyer=7), shop.order()
    shop.order(score=0.02, buyer=7)
    assert shop.run()
    shop.label(other, GOOD)
    assert shop.run() == {}


def test_a_bridge_merges_two_rings_into_the_older_and_they_split_when_it_is_cleared(shop):
    first = shop.orders(4)
    shop.run()
    second = shop.orders(3, OTHER_DEVICE)
    assert shop.run() == {1: first, 2: second}
    bridge = [shop.order(device, buyer=7) for device in (DEVICE, OTHER_DEVICE)]
    assert shop.run() == {1: [*first, *second, *bridge]}
    for seq in bridge:
        shop.label(seq, GOOD)
    assert shop.run() == {1: first, 3: second}


@pytest.mark.parametrize("through", ["buyer", "shop"])
def test_one_busy_party_does_not_weld_rings(shop, through):
    own = [shop.orders(5, device) for device in (1, 2, 3)]
    for _ in range(5):
        for device, ring in enumerate(own, 1):
            ring.append(shop.order(device, **{through: 7}))
    assert list(shop.run().values()) == own


def test_a_busy_buyer_does_not_weld_the_rings_of_sellers_who_are_busier_still(shop):
    own = {50: [], 51: []}
    for number in range(18):
        for seller, ring in own.items():
            ring.append(shop.order(NO_ENTITY, buyer=7 if number % 3 == 0 else None, shop=seller))
    assert list(shop.run().values()) == list(own.values())


def test_one_busy_account_does_not_weld_circles_of_transfers(bank):
    circles = []
    for first in (10, 20, 30):
        circles.append([bank.add((first + step % 4, first + (step + 1) % 4)) for step in range(8)])
        circles[-1] += [bank.add((first + step, 0)) for step in range(4)]
    assert list(bank.run().values()) == circles


def test_an_account_ties_transfers_that_are_days_apart_but_not_weeks(bank):
    seqs = [bank.add((sender, 0), day=day) for sender, day in enumerate((0, 1, 2, 20, 20, 21), 1)]
    assert bank.run() == {1: seqs[:3], 2: seqs[3:]}


def test_paying_several_accounts_is_a_ring_and_paying_several_shops_is_not(bank):
    for customer in range(100, 112):
        bank.add((customer, 50 + customer % 3), score=0.01, day=-50)
    for payee in (50, 51, 52):
        bank.add((1, payee))
    fan = [bank.add((2, payee)) for payee in (60, 61, 62)]
    assert bank.run() == {1: fan}


def test_shops_that_are_accounts_too_do_not_weld_the_rings_that_buy_there():
    scenario = Scenario(Schema((*BANK.links, Link("device", "device"))))
    shops, own = range(50, 56), count(1000)
    for shop in [*shops] * 8:
        scenario.add((next(own), shop, NO_ENTITY), score=0.01)
    rings = [[scenario.add((next(own), shop, device)) for shop in shops] for device in (DEVICE, OTHER_DEVICE)]
    assert list(scenario.run().values()) == rings


def test_a_ring_too_large_to_read_grows_and_loses_nobody(shop, monkeypatch):
    for module in (region, update):
        monkeypatch.setattr(module, "MOST_MEMBERS", 5)
    ring = shop.orders(12)
    shop.run()
    ring.append(shop.order(day=1))
    assert shop.run() == {1: ring}


@pytest.mark.parametrize("size", [5, 30])
def test_a_large_ring_splits_where_its_last_tie_is_cleared_and_nowhere_else(shop, monkeypatch, size):
    for module in (region, update):
        monkeypatch.setattr(module, "MOST_MEMBERS", 8)
    first, second = shop.orders(4), shop.orders(3, OTHER_DEVICE)
    bridge = [shop.order(device, buyer=7) for device in (DEVICE, OTHER_DEVICE)]
    shop.run()
    first += shop.orders(size + 1)
    second += [*shop.orders(size, OTHER_DEVICE), shop.order(OTHER_DEVICE, score=0.01)]
    assert shop.run() == {1: sorted([*first, *second, *bridge])}
    shop.label(first.pop(), GOOD)
    assert shop.run() == {1: sorted([*first, *second, *bridge])}
    shop.label(bridge[1], GOOD)
    assert shop.run() == {1: sorted([*first, bridge[0]]), 2: second}


@pytest.mark.slow
@settings(max_examples=40)
@given(logs())
def test_any_log_gives_rings_of_several_parties_that_can_be_described(log):
    history = index_of(*log)
    rows, now = np.arange(len(history)), int(history.times.max())
    store = replay_rings(history, rows, np.random.default_rng(0).random(len(rows)), silent).store
    assert store.ring_of == {seq: ring for ring, seqs in store.members.items() for seq in seqs}
    for seqs in filter(None, store.members.values()):
        members = history.rows_of(np.array(sorted(seqs)))
        assert Parties(history, now).are_several(members)
        assert describe_ring(history, members, now).roles.keys() <= set(history.entities[members].ravel())


def test_a_replay_uses_a_label_from_the_day_that_it_is_known(shop):
    *_, last = shop.orders(4)
    shop.order(OTHER_DEVICE, day=5, score=0)
    history = index_of(SHOP, [*shop.events, Fact(9, START + 3 * DAY, last, GOOD)])
    before, after = (replay_rings(history, np.arange(rows), np.ones(rows), silent) for rows in (4, 5))
    assert (list(before.store.ring_of), list(after.store.ring_of), list(after.first_alerted)) == (
        [1, 2, 3, 4],
        [1, 2, 3],
        [1, 2, 3, 4],
    )


def test_a_voided_row_leaves_its_ring_and_draws_nothing_in():
    scenario = Scenario()
    *others, last = scenario.orders(5)
    scenario.run()
    scenario.label(last, BAD)
    scenario.events.append(Amendment(next(scenario.seqs), last, scenario.events[last - 1].entities, voided=True))
    scenario.run()
    assert sorted(scenario.store.ring_of) == others
