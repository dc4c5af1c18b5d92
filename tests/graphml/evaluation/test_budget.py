from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphml.evaluation.budget import DailyQueue, default_budget

rows = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=5)


@given(rows, st.integers(0, 4))
def test_figures_are_the_average_over_every_order_of_the_file(rows, budget):
    days, scores, rings = np.array(rows).T
    orders = list(permutations(range(len(rows))))
    reviewed, reached = np.zeros(len(rows)), 0
    for order in orders:
        queue = sorted(order, key=lambda row: -scores[row])
        chosen = [row for day in (0, 1) for row in [row for row in queue if days[row] == day][:budget]]
        reviewed[chosen] += 1 / len(orders)
        reached += len(set(rings[chosen]) - {0}) / len(orders)
    queue, members = DailyQueue.rank(days, scores.astype(float)), np.flatnonzero(rings)
    assert queue.reviewed(budget) == pytest.approx(reviewed)
    assert queue.take(members).rings_reached(rings[members], budget) == pytest.approx(reached)


def test_the_default_budget_follows_the_traffic():
    assert (default_budget(rows=300_000, days=30), default_budget(rows=40, days=4)) == (100, 5)
