"""LightGBM's trees as arrays. Its own call costs a single row ten times the walk, and its TreeSHAP a hundred times."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.history.events import Floats
from graphml.history.jit import in_threads, inlined, kernel
from graphml.history.layout import Vector

# Columns of `nodes`. A negative child is the complement of a leaf's number.
LEFT, RIGHT, INPUT, RULE = range(4)
# A rule says where a blank number goes. One from FIRST_SET on is a line of `sets`.
BLANK_LEFT, BLANK_RIGHT, FIRST_SET = range(3)
DUMPED_INFINITY = 1e300

Numbers = NDArray[np.int32]


class Forest(NamedTuple):
    """The splits and leaves of all trees: `roots` is [trees], `nodes` [splits, 4], and `leaves` are in log-odds."""

    roots: Numbers
    nodes: Numbers
    thresholds: Floats
    sets: NDArray[np.bool_]  # the categories that go left
    leaves: Floats
    means: Floats  # of the leaves under each node, over the rows that were fitted

    @classmethod
    def of(cls, dumped: dict[str, Any]) -> "Forest":
        """The forest of a `Booster.dump_model()`."""
        nodes: list[tuple[int, int, int, int]] = []
        thresholds, leaves, means = list[float](), list[float](), list[float]()
        sets: list[list[int]] = [[]] * FIRST_SET

        def add(node: dict[str, Any]) -> tuple[int, float, int]:
            """Its number, its mean and its rows."""
            if "leaf_value" in node:
                leaves.append(node["leaf_value"])
                return -len(leaves), node["leaf_value"], max(node.get("leaf_count", 1), 1)
            (left, *of_left), (right, *of_right) = add(node["left_child"]), add(node["right_child"])
            if node["decision_type"] == "==":
                sets.append(list(map(int, str(node["threshold"]).split("||"))))
                rule, threshold = len(sets) - 1, 0.0
            else:
                # Where no fitted row was blank, LightGBM reads a blank as zero.
                blank_left = node["default_left"] if node["missing_type"] == "NaN" else node["threshold"] >= 0
                rule = BLANK_LEFT if blank_left else BLANK_RIGHT
                threshold = node["threshold"] if node["threshold"] < DUMPED_INFINITY else np.inf
            rows = int(of_left[1] + of_right[1])
            nodes.append((left, right, node["split_feature"], rule))
            thresholds.append(threshold)
            means.append((of_left[0] * of_left[1] + of_right[0] * of_right[1]) / rows)
            return len(nodes) - 1, means[-1], rows

        roots = [add(tree["tree_structure"])[0] for tree in dumped["tree_info"]]
        table = np.zeros((len(sets), 1 + max(max(codes, default=0) for codes in sets)), np.bool_)
        for line, codes in zip(table, sets, strict=True):
            line[codes] = True
        numbers = np.array(roots, np.int32), np.array(nodes, np.int32).reshape(-1, 4)
        return cls(*numbers, np.array(thresholds, float), table, np.array(leaves, float), np.array(means, float))

    def logits(self, inputs: Vector) -> Floats:
        """[rows] from [rows, inputs]."""
        inputs, logits = np.ascontiguousarray(inputs, np.float32), np.empty(len(inputs))

        def walk(part: slice) -> None:
            _sum_leaves(self, inputs[part], np.empty((2, len(self.roots)), np.int32), logits[part])

        in_threads(walk, len(inputs))
        return logits

    def path_weights(self, inputs: Vector) -> Floats:
        """[rows, inputs]. Each split on a row's paths credits its input with the change in the mean (Saabas, 2014)."""
        weights = np.zeros(inputs.shape)
        _credit_splits(self, np.ascontiguousarray(inputs, np.float32), weights)
        return weights


@inlined
def _child(nodes: Numbers, thresholds: Floats, sets: NDArray[np.bool_], node: int, inputs: Vector, row: int) -> int:
    at = np.uint32(node)  # unsigned places spare Numba's test for negative ones
    value, rule = inputs[row, np.uint32(nodes[at, INPUT])], nodes[at, RULE]
    if rule >= FIRST_SET:
        right = not (0 <= value < sets.shape[1] and sets[rule, int(value)])
    else:
        right = (value > thresholds[at]) | ((value != value) & (rule == BLANK_RIGHT))
    return int(nodes[at, np.uint32(right)])


@kernel
def _sum_leaves(forest: Forest, inputs: Vector, scratch: Numbers, out: Floats) -> None:
    """All trees descend a level at a time. No step then waits for the one before, nor for a branch."""
    roots, nodes, thresholds, sets, leaves, _ = forest
    reached, walking = scratch[0], scratch[1]
    for row in range(len(inputs)):
        count = 0
        for tree in range(len(roots)):
            reached[tree], walking[count] = roots[tree], tree
            count += roots[tree] >= 0
        while count:
            kept = 0
            for at in range(count):
                place = np.uint32(walking[at])
                node = _child(nodes, thresholds, sets, reached[place], inputs, row)
                reached[place], walking[np.uint32(kept)] = node, place
                kept += node >= 0
            count = kept
        logit = 0.0
        for leaf in reached:
            logit += leaves[~leaf]
        out[row] = logit


@kernel
def _credit_splits(forest: Forest, inputs: Vector, out: Floats) -> None:
    roots, nodes, thresholds, sets, leaves, means = forest
    for row in range(len(inputs)):
        for root in roots:
            node = int(root)
            while node >= 0:
                child = _child(nodes, thresholds, sets, node, inputs, row)
                out[row, nodes[node, INPUT]] += (means[child] if child >= 0 else leaves[~child]) - means[node]
                node = child
