import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

from graphml.clock import DAY, HOUR
from graphml.data.mapping import load_mapping
from graphml.data.simulator import simulate
from graphml.evaluation.dataset import read_dataset
from graphml.history.schema import Link, Schema, Source
from graphml.rings.flow_patterns import classify_flow
from graphml.rings.parties import Parties
from graphml.rings.patterns import describe_ring
from graphml.rings.ties import kind_of
from tests.graphml.logs import BANK, BOTH_SIDES, START, Row, index_of

SHAPES = {
    "fan-in": lambda n: [(each, 0) for each in range(1, n + 1)],
    "fan-out": lambda n: [(0, each) for each in range(1, n + 1)],
    "cycle": lambda n: list(pairwise([*range(n), 0])),
    "gather-scatter": lambda n: [pair for each in range(1, n) for pair in [(each, 0), (0, n + each)]],
    "scatter-gather": lambda n: [pair for each in range(2, n + 2) for pair in [(0, each), (each, 1)]],
    "bipartite": lambda n: list(product(range(3), range(3, n))),
    "layered": lambda n: [*product(range(3), range(3, 6)), *product(range(3, 6), range(6, n + 3))],
}
# Nothing here is named like a column of any data set.
STORE = Schema((Link("a", "p", "payer"), Link("b", "q", "payee"), Link("c", "r"), Link("d", "s")))
BUYERS = range(10, 16)


@pytest.mark.parametrize("pattern", SHAPES)
def test_a_shape_is_named_whatever_its_size_order_repeats_and_one_stray_payment(pattern):
    dice = random.Random(0)
    for size in range(6, 20):
        pairs = SHAPES[pattern](size)
        pairs += [*dice.choices(pairs, k=3), (1, 1), (100, 101)]
        dice.shuffle(pairs)
        assert classify_flow(pairs).pattern == pattern


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        ([(1, 11), (1, 2), (2, 12), (2, 3), (3, 13), (3, 4), (4, 14), (4, 1)], "through 3 accounts"),
        ([(1, 11), (1, 2), (2, 12), (2, 3), (3, 13), (3, 4), (4, 14), (4, 1), (1, 11)], "through 4 accounts"),
        ([(4, 5), (3, 4), (2, 3), (1, 2)], "left 3 accounts before other money came"),
        ([(1, 2), (1, 3), (4, 1), (5, 1)], "paid 2 and then gathered money from 2"),
    ],
)
def test_only_who_paid_after_being_paid_passed_money_on(pairs, words):
    assert words in classify_flow(pairs).reason


def describe(ring, past=(), schema=STORE, low=()):
    rows = [Row(seq, START - 20 * DAY, each) for seq, each in enumerate(past, 1)]
    rows += [Row(seq, START + seq * HOUR, each) for seq, each in enumerate(ring, len(rows) + 1)]
    low_scored = [len(past) + at for at in low]
    return describe_ring(index_of(schema, rows), np.arange(len(past), len(rows)), START + 9 * DAY, low_scored)


def roles_of(description, entities):
    return Counter(description.roles[entity] for entity in entities)


def test_new_accounts_on_one_identifier_are_a_farm_and_their_shops_bystanders():
    farm = describe([(buyer, 100 + buyer, 1, 200 + buyer) for buyer in BUYERS])
    assert (farm.pattern, farm.reason) == ("account farm", "6 payers, mostly new, are tied by r.")
    assert roles_of(farm, BUYERS) == {"organiser": 1, "mule": 5}
    assert roles_of(farm, range(110, 116)) == {"bystander": 6}


def test_old_accounts_on_identifiers_new_to_them_are_a_takeover_of_victims():
    past = [(buyer, 99, 300 + buyer, 200 + buyer) for buyer in BUYERS]
    takeover = describe([(buyer, 100 + buyer, 1, 2) for buyer in BUYERS], past)
    assert (takeover.pattern, roles_of(takeover, BUYERS)) == ("account takeover", {"victim": 6})


def test_strangers_are_victims_however_many_of_their_own_identifiers_the_thief_keeps():
    schema = replace(STORE, links=(*STORE.links, Link("card", "card"), Link("email", "email")))
    past = [(buyer, 99, 300 + buyer, 200 + buyer, 400 + buyer, 500 + buyer) for buyer in BUYERS]
    takeover = describe([(buyer, 100 + buyer, 1, *own) for buyer, _, _, *own in past], past, schema)
    assert (takeover.pattern, roles_of(takeover, BUYERS)) == ("account takeover", {"victim": 6})


def test_old_accounts_that_always_shared_an_identifier_are_sleepers():
    past = [(buyer, 99, 1, 200 + buyer) for buyer in BUYERS]
    assert describe([(buyer, 100 + buyer, 1, 2) for buyer in BUYERS], past).pattern == "sleeper accounts"


def test_accounts_tied_one_to_the_next_are_a_chain():
    chain = [(buyer, 100 + buyer, 200 + buyer // 2, 300 + (buyer + 1) // 2) for buyer in BUYERS]
    assert describe(chain).pattern == "identity chain"


def test_tied_buyers_collude_with_a_small_seller_but_not_with_a_popular_one():
    orders = [(buyer, 99, 1, 200 + buyer) for buyer in BUYERS]
    collusion = describe(orders)
    assert (collusion.pattern, collusion.roles[99]) == ("buyer-seller collusion", "organiser")
    public = [Row(seq, START, (500 + seq, 99, 600 + seq, 700 + seq)) for seq in range(1, 41)]
    history = index_of(STORE, [*public, *(Row(seq, START + HOUR, each) for seq, each in enumerate(orders, 41))])
    farm = describe_ring(history, np.arange(40, 46), START + DAY)
    assert (farm.pattern, farm.roles[99]) == ("account farm", "bystander")


def test_a_quiet_shop_whose_trade_goes_on_as_ever_is_no_organiser_and_a_carriers_address_no_tie():
    public = [(START - each * DAY, (500 + each, 99, 600 + each, 2)) for each in range(60, 0, -1) for _ in range(2)]
    ring = [(START + HOUR, (buyer, 99, 1, 2)) for buyer in BUYERS[:4]]
    history = index_of(STORE, [Row(seq, *row) for seq, row in enumerate([*public, *ring], 1)])
    farm = describe_ring(history, np.arange(len(public), len(history)), START + DAY)
    assert (farm.reason, farm.roles[99]) == ("4 payers, mostly new, are tied by r.", "bystander")


def test_a_seller_with_a_buyers_identifier_colludes():
    past = [(buyer, 200 + buyer, 99, 210) for buyer in BUYERS]
    assert "ties buyer to seller" in describe(past, past, BOTH_SIDES).reason


def test_regular_customers_at_a_payee_gone_bad_are_the_victims_of_a_fan_in():
    orders = [(buyer, 99, 300 + buyer, 200 + buyer) for buyer in BUYERS]
    terminal = describe(orders, orders)
    assert (terminal.pattern, roles_of(terminal, BUYERS)) == ("fan-in", {"victim": 6})


def test_a_source_of_transfers_makes_no_flow_of_orders():
    transfers = (Link("t.from", "p", "payer", source="t"), Link("t.to", "p", "payee", source="t"))
    schema = Schema((*STORE.links, *transfers), sources=(Source(), Source("t")))
    orders = [(buyer, 99, 300 + buyer, 200 + buyer, -1, -1) for buyer in BUYERS]
    assert roles_of(describe(orders, orders, schema), BUYERS) == {"victim": 6}
    assert [kind_of(schema, schema.links[at]) for at in (0, 4)] == ["payer", "account"]

    spree = [Row(at, START + at, (10, 100 + at, -1, -1, -1, -1)) for at in (1, 2)]
    spread = [Row(at, START + at, (-1, -1, -1, -1, 10, 10 + at), source=1) for at in (3, 4)]
    parties = Parties(index_of(schema, spree + spread), START + DAY)
    assert (parties.are_several([0, 1]), parties.are_several([2, 3])) == (False, True)


@pytest.mark.parametrize(
    ("earlier_trade", "pattern", "role"), [(2, "buyer-seller collusion", "mule"), (40, "fan-in", "victim")]
)
def test_old_accounts_that_return_to_a_seller_collude_only_if_its_trade_has_leapt(earlier_trade, pattern, role):
    rows = [(START - 20 * DAY, (buyer, 98, 300 + buyer, 200 + buyer)) for buyer in BUYERS]
    rows += [(START - 5 * DAY, (500 + each, 99, 600 + each, 700 + each)) for each in range(earlier_trade)]
    ring = [(START + HOUR, (buyer, 99, 300 + buyer, 200 + buyer)) for buyer in [*BUYERS, *BUYERS]]
    history = index_of(STORE, [Row(seq, *row) for seq, row in enumerate([*rows, *ring], 1)])
    found = describe_ring(history, np.arange(len(rows), len(history)), START + DAY)
    assert (found.pattern, roles_of(found, BUYERS)) == (pattern, {role: 6})


def test_in_a_flow_of_money_the_ends_organise_and_those_between_are_mules():
    found = describe(SHAPES["scatter-gather"](3), schema=BANK)
    assert found.roles == {0: "organiser", 1: "organiser", 2: "mule", 3: "mule", 4: "mule"}


def test_an_old_customer_with_only_low_scores_is_a_bystander_and_no_part_of_the_pattern():
    own, farm = (9, 99, 7, 2), [(buyer, 100 + buyer, 200 + buyer, 2) for buyer in BUYERS]
    found = describe([own, own, *farm], [own], low=[0, 1])
    assert (found.roles[9], found.roles[99], found.reason) == (
        "bystander",
        "bystander",
        "6 payers, mostly new, are tied by s.",
    )
    assert roles_of(found, BUYERS) == {"organiser": 1, "mule": 5}
    for culprit in (describe([*farm, own, own], [own], low=[6]), describe([*farm, own], low=[6])):
        assert culprit.roles[9] == "mule"


def test_a_low_score_on_the_thiefs_device_still_makes_a_victim():
    past = [(buyer, 99, 300 + buyer, 200 + buyer) for buyer in BUYERS]
    takeover = describe([(buyer, 100 + buyer, 1, 2) for buyer in BUYERS], past, low=[0])
    assert roles_of(takeover, BUYERS) == {"victim": 6}


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("onward", [[(1, 2), (2, 3)], [(1, 2), (2, 3), (3, 4), (4, 5), (5, 6)]])
def test_old_customers_who_pay_in_from_one_new_device_are_victims_in_any_shape(onward, times):
    schema = replace(BANK, links=(*BANK.links, Link("device", "device")))
    ring = [(buyer, 1, 50) for buyer in BUYERS] * times + [(payer, payee, 60 + payer) for payer, payee in onward]
    found = describe(ring, [(buyer, 99, 300 + buyer) for buyer in BUYERS], schema)
    assert roles_of(found, BUYERS) == {"victim": 6}
    assert {found.roles[each] for each in (1, 2, 3)} <= {"organiser", "mule"}


def test_old_accounts_that_long_shared_the_collectors_device_are_no_victims():
    schema = replace(BANK, links=(*BANK.links, Link("device", "device")))
    ring = [*((buyer, 1, 50) for buyer in BUYERS), (1, 2, 50)]
    assert roles_of(describe(ring, [(each, 99, 50) for each in [1, *BUYERS]], schema), BUYERS) == {"mule": 6}


@pytest.mark.slow
def test_the_simulators_rings_get_the_pattern_that_made_them(tmp_path):
    words = {"takeover": "account takeover", "sleepers": "sleeper accounts", "layering": "layered"}
    words |= {"collusion": "buyer-seller collusion", "stolen cards": "account farm"}
    simulation = simulate(seed=11, customers=900, fraud_rate=0.08)
    file, mapping = simulation.write(tmp_path)
    dataset = read_dataset(file, load_mapping(mapping))
    members = simulation.rings.join(dataset.ids.to_frame("id").with_row_index("row"), "id")
    right = [
        describe_ring(dataset.history, rows["row"].to_numpy().astype(np.int64), dataset.history.now()).pattern
        == words.get(pattern, pattern)
        for (_, pattern), rows in members.group_by("ring", "pattern")
    ]
    assert len(right) > 40 and np.mean(right) > 0.8
