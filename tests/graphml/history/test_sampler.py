import numpy as np
import pytest
from hypothesis import given, settings

from graphml.clock import DAY
from graphml.history.events import BAD, GOOD, NO_ENTITY
from graphml.history.layout import DAY_START
from graphml.history.node_features import ENTITY_PROFILE
from graphml.history.party_graph import BAD_OUTCOME, PAYEE, PAYER, SHARED_CUSTOMER, SHARED_IDENTIFIER, draw_neighbours
from graphml.history.sampler import BLANK, ENTITY, FEWEST_SORTED, link_entities, sample
from tests.graphml.history.reference import Reference
from tests.graphml.logs import BOTH_SIDES, SHOP, START, Fact, Row, index_of, logs, random_log, standing_rows


def around_rows(history, rows, rng=None):
    centres, nodes = link_entities(history.index, rows, history.index.rows[rows, DAY_START])
    return sample(history.index, [centres], [rng])[0], nodes


@settings(max_examples=40)
@given(logs(longest=200))
def test_neighbours_are_the_newest_ten_before_the_day_began(log):
    schema, events = log
    history, reference = index_of(schema, events), Reference(schema, events)
    rows = standing_rows(events)
    around, seed_entities = around_rows(history, np.flatnonzero(~history.voided))
    centres, links = around.transactions.edges(around.entity_ids, history.index)
    for row, nodes in list(zip(rows, seed_entities, strict=True))[::5]:
        assert tuple(around.entity_ids[nodes, ENTITY]) == row.entities
        moment = reference.midnight(row), 0
        for link in np.flatnonzero(nodes != BLANK):
            profile = dict(zip(ENTITY_PROFILE, around.entity_profiles[nodes[link]], strict=True))
            assert profile == pytest.approx(reference.profile(row.entities[link], link, moment), abs=1e-4)
            for side in reference.sides(link):
                found = around.transactions.nodes[(centres == nodes[link]) & (links == side)]
                expected = reference.past(row.entities[link], side, moment)[:10]
                assert history.seqs[around.transactions.rows[found]].tolist() == [each.seq for each in expected]
                linked = around.entity_ids[around.transaction_entities[found], ENTITY]
                assert list(map(tuple, linked)) == [each.entities for each in expected]


def test_many_pieces_sampled_together_come_out_as_each_does_alone():
    history = index_of(SHOP, random_log(SHOP, seed=0, length=1500, entities_per_type=30))
    parts = np.array_split(np.random.default_rng(0).permutation(len(history)), 150)
    pieces = [link_entities(history.index, rows, history.index.rows[rows, DAY_START])[0] for rows in parts]
    together = sample(history.index, pieces, [None] * len(pieces))
    assert max(len(each.entity_ids) for each in together) < FEWEST_SORTED
    assert sum(len(each.transactions.rows) for each in together) > FEWEST_SORTED
    np.testing.assert_equal(together, [sample(history.index, [piece], [None])[0] for piece in pieces])


def test_neighbours_older_than_six_months_are_forgotten():
    history = index_of(SHOP, [Row(seq, START + day * DAY, (0, 1, 2)) for seq, day in enumerate((0, 100, 200), 1)])
    assert around_rows(history, np.array([2]))[0].transactions.rows.tolist() == [1]


def test_training_drops_some_edges():
    history = index_of(SHOP, [Row(seq, START + seq * DAY, (0, 1, 2)) for seq in range(1, 200)])
    seeds = np.arange(len(history))
    kept, whole = (
        len(around_rows(history, seeds, rng)[0].transactions.nodes) for rng in (np.random.default_rng(0), None)
    )
    assert 0.8 < kept / whole < 0.9


def drawn_around(history, entity, link, day):
    drawn = draw_neighbours(history.index, history.schema, np.array([[entity, link, day]])).entities[0]
    return {(tie, role, int(drawn[tie, role, slot])) for tie, role, slot in np.argwhere(drawn != NO_ENTITY).tolist()}


def test_parties_are_tied_by_identifiers_customers_and_bad_outcomes():
    ann, ben, cat, shop, twin, rival, phone, shop_phone = range(8)
    history = index_of(
        BOTH_SIDES,
        [
            Row(1, START, (ann, phone, shop, shop_phone)),
            Row(2, START, (ben, phone, twin, shop_phone)),
            Row(3, START, (ann, NO_ENTITY, rival, NO_ENTITY)),
            Row(4, START, (cat, shop_phone, rival, NO_ENTITY)),
            Fact(5, START + DAY, 3, BAD),
        ],
    )
    assert drawn_around(history, ann, 0, START) == set()
    assert drawn_around(history, ann, 0, START + DAY) == {(SHARED_IDENTIFIER, PAYER, ben), (BAD_OUTCOME, PAYEE, rival)}
    assert drawn_around(history, shop, 2, START + DAY) == {
        (SHARED_IDENTIFIER, PAYEE, twin),
        (SHARED_IDENTIFIER, PAYER, cat),
        (SHARED_CUSTOMER, PAYEE, rival),
    }


def test_a_party_with_bad_outcomes_is_drawn_more_often_than_a_clean_one():
    device, shop = 10, 11
    rows = [Row(buyer + 1, START + buyer, (buyer, device, shop)) for buyer in range(6)]
    facts = [Fact(row.seq + 6, START + DAY, row.seq, BAD if row.seq == 2 else GOOD, channel=1) for row in rows]
    history = index_of(SHOP, rows + facts)
    draws = [entity for day in range(1, 101) for _, _, entity in drawn_around(history, 0, 0, START + day * DAY)]
    assert draws.count(1) >= 98
    assert all(30 < draws.count(clean) < 70 for clean in (2, 3, 4, 5))
