from functools import cache

import numpy as np
import pytest
import torch

from graphml.explain.edge_attribution import attribute, graph_around, places_in
from graphml.explain.methods import AttributionMethod
from graphml.explain.whatif import WhatIf
from graphml.history.events import NO_ENTITY
from graphml.models.catalogue import NETWORK_NAMES
from tests.graphml.company import cases, company, last_week, models
from tests.graphml.logs import Row, index_of


@cache
def highest(name):
    """Of those with a small graph in which some link speaks for fraud. Where none does, no attribution is due."""
    dataset, model = company()[0], models()[name]
    seqs, _ = last_week(dataset)
    seqs = seqs[np.argsort(-model.score(dataset.history, seqs, dataset.columns))].tolist()
    found = (WhatIf(model, dataset.history, seq, dataset.columns) for seq in seqs)
    return next(
        each
        for each in found
        if 5 < len(places := places_in(graph_around(each))) < 40
        if any(logit_without(each, [place]) < logit_without(each, ()) - 0.03 for place in set(places))
    )


def logit_without(what_if, places):
    data = graph_around(what_if)
    kept = torch.tensor([place not in places for place in places_in(data)])
    parts = kept.split([edges.shape[1] for edges in data.edge_index_dict.values()])
    edges = {
        relation: edges[:, part] for (relation, edges), part in zip(data.edge_index_dict.items(), parts, strict=True)
    }
    return what_if.model.network(data.x_dict, edges, data).item()


@pytest.mark.parametrize("method", AttributionMethod)
@pytest.mark.parametrize("name", cases(NETWORK_NAMES))
def test_attributed_links_are_real_and_earlier_and_the_network_falls_without_them(name, method):
    what_if = highest(name)
    history, weights = what_if.history, attribute(what_if, method)
    assert list(weights.values()) == sorted(weights.values(), reverse=True)
    assert all(history.entities[place] != NO_ENTITY for place in weights)
    assert all(history.times[row] <= history.times[what_if.row] for row, _ in weights)
    assert logit_without(what_if, weights) < logit_without(what_if, ())
    assert what_if.without() == what_if.score


@pytest.mark.parametrize("method", AttributionMethod)
@pytest.mark.parametrize("name", cases(NETWORK_NAMES))
def test_no_history_and_no_links_at_all_are_ordinary_cases(name, method):
    dataset = company()[0]
    schema, time = dataset.history.schema, int(dataset.history.times[0])
    links = len(schema.links)
    history = index_of(schema, [Row(1, time, (NO_ENTITY,) * links), Row(2, time, tuple(np.arange(links)))])
    assert attribute(WhatIf(models()[name], history, 1, dataset.columns), method) == {}
    assert {row for row, _ in attribute(WhatIf(models()[name], history, 2, dataset.columns), method)} <= {1}
