"""The whole explanation of one score."""

import math
from collections.abc import Mapping

import numpy as np

from graphml.explain.contributions import by_topic, contributions, input_topics
from graphml.explain.link_ablation import strongest_links
from graphml.explain.methods import DEFAULT_METHOD, AttributionMethod
from graphml.explain.reasons import tested_reasons
from graphml.explain.results import Attribution, Contribution, FeatureWeight, ScoreExplanation
from graphml.explain.whatif import Place, WhatIf
from graphml.history.events import Floats
from graphml.history.schema import Schema

MOST_ATTRIBUTIONS = 20
MOST_TOPICS = 12
FEATURES_PER_TOPIC = 5


def explain(what_if: WhatIf, names: Mapping[int, str], method: AttributionMethod = DEFAULT_METHOD) -> ScoreExplanation:
    """`names` has entities' values: the transaction's own, and those that tie its party to others."""
    model, history = what_if.model, what_if.history
    edges: dict[Place, float] = {}
    if model.has_network:
        from graphml.explain.edge_attribution import attribute  # loads torch

        edges = _on_written_links(history.schema, attribute(what_if, method))
    weights = contributions(model, what_if.source(), what_if.rows, what_if.inputs)[0]
    return ScoreExplanation(
        reasons=tested_reasons(what_if, by_topic(model, weights), names),
        links=strongest_links(what_if, list(edges)),
        attributions=[
            Attribution(int(history.seqs[row]), history.schema.links[link].name, weight)
            for (row, link), weight in list(edges.items())[:MOST_ATTRIBUTIONS]
        ],
        contributions=_largest(what_if, weights),
    )


def _on_written_links(schema: Schema, edges: dict[Place, float]) -> dict[Place, float]:
    """The edges come strongest first. A written link stands for its near links, with the weight of the strongest."""
    written: dict[Place, float] = {}
    for (row, link), weight in edges.items():
        written.setdefault((row, schema.near_links.get(link, link)), weight)
    return written


def _largest(what_if: WhatIf, weights: Floats) -> list[Contribution]:
    model, values = what_if.model, what_if.inputs[0].tolist()
    names, topics, order = model.inputs.names, input_topics(model), np.argsort(-abs(weights), kind="stable").tolist()
    return [
        Contribution(
            topic.words(what_if.history.schema),
            total,
            [
                FeatureWeight(names[at], values[at] if math.isfinite(values[at]) else None, float(weights[at]))
                for at in order
                if topics[at] == topic and weights[at]
            ][:FEATURES_PER_TOPIC],
        )
        for topic, total in list(by_topic(model, weights).items())[:MOST_TOPICS]
        if total
    ]
