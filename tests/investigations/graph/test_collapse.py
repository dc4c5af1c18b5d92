import random
from collections import defaultdict

import pytest

from investigations.graph.collapse import CollapsedNodes

TYPES = ["user", "shop", "device", "phone"]


def random_ties(seed, size):
    dice = random.Random(seed)

    def one(kind, among):
        return 4 * dice.randrange(1, among + 1) + kind

    ties = {(one(0, size), one(dice.choice([0, 1]), dice.choice([3, size])), True) for _ in range(size)}
    return ties | {(one(0, size), one(dice.choice([2, 3]), dice.choice([5, size])), False) for _ in range(size)}


SHAPES = {
    **{f"random {size}": random_ties(size, size) for size in (5, 30, 80, 400, 5000)},
    "chain": {(4 * n, 4 * n + 4, True) for n in range(1, 5000)},
    "pairs": {(4 * n, 4 * n + 1, True) for n in range(1, 2500)},
    "farm": {tie for n in range(1, 2500) for tie in [(4 * n, 4 * n + 1, True), (4 * n, 6, False)]},
}


def folded(ties, kept=()):
    collapsed = CollapsedNodes({node: TYPES[node % 4] for node in range(60_000)}, defaultdict(float))
    collapsed.add(ties, kept)
    return collapsed


def alone(collapsed):
    return collapsed.placed - collapsed.crowd_of.keys() - collapsed.owner_of.keys()


@pytest.mark.parametrize("shape", SHAPES)
def test_any_graph_folds_to_few_nodes_and_loses_none(shape):
    ties = SHAPES[shape]
    kept = min(ties)[0]
    collapsed = folded(ties, [kept])
    assert collapsed.placed == {node for tie in ties for node in tie[:2]}
    assert len(alone(collapsed)) + len(set(collapsed.crowd_of.values())) <= 150
    assert kept in alone(collapsed)
    assert not collapsed.owner_of.keys() & {*collapsed.owner_of.values(), *collapsed.crowd_of}
    assert len({(crowd, node % 4) for node, crowd in collapsed.crowd_of.items()}) == len(
        set(collapsed.crowd_of.values())
    )
    assert folded(sorted(ties, reverse=True), [kept]).crowd_of == collapsed.crowd_of


def test_what_is_added_leaves_the_rest_as_it_was():
    collapsed = folded(SHAPES["random 30"])
    before, crowds = alone(collapsed), dict(collapsed.crowd_of)
    collapsed.add([(max(before), 40_000 + 4 * n, True) for n in range(500)], [])
    assert alone(collapsed) == before
    assert collapsed.crowd_of.items() > crowds.items()


def test_an_identifier_that_turns_out_to_be_shared_comes_out_of_its_owner():
    collapsed = folded({(4 * n, 4 * n + 2, False) for n in range(1, 30)})
    assert collapsed.owner_of[6] == 4
    collapsed.add([(8, 6, False)], [])
    assert 6 in alone(collapsed)
