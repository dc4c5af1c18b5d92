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
    folding = CollapsedNodes({node: TYPES[node % 4] for node in range(60_000)}, defaultdict(float))
    folding.add(ties, kept)
    return folding


def alone(folding):
    return folding.placed - folding.crowd_of.keys() - folding.owner_of.keys()


@pytest.mark.parametrize("shape", SHAPES)
def test_any_graph_folds_to_few_nodes_and_loses_none(shape):
    ties = SHAPES[shape]
    kept = min(ties)[0]
    folding = folded(ties, [kept])
    assert folding.placed == {node for tie in ties for node in tie[:2]}
    assert len(alone(folding)) + len(set(folding.crowd_of.values())) <= 150
    assert kept in alone(folding)
    assert not folding.owner_of.keys() & {*folding.owner_of.values(), *folding.crowd_of}
    assert len({(crowd, node % 4) for node, crowd in folding.crowd_of.items()}) == len(set(folding.crowd_of.values()))
    assert folded(sorted(ties, reverse=True), [kept]).crowd_of == folding.crowd_of


def test_what_is_added_leaves_the_rest_as_it_was():
    folding = folded(SHAPES["random 30"])
    before, crowds = alone(folding), dict(folding.crowd_of)
    folding.add([(max(before), 40_000 + 4 * n, True) for n in range(500)], [])
    assert alone(folding) == before
    assert folding.crowd_of.items() > crowds.items()


def test_an_identifier_that_turns_out_to_be_shared_comes_out_of_its_owner():
    folding = folded({(4 * n, 4 * n + 2, False) for n in range(1, 30)})
    assert folding.owner_of[6] == 4
    folding.add([(8, 6, False)], [])
    assert 6 in alone(folding)
