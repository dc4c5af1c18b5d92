import numpy as np
import pytest

from graphml.explain.edges import explain_links
from graphml.history.events import NO_ENTITY
from graphml.models.names import NETWORK_NAMES
from tests.graphml.company import company, last_week, models


@pytest.mark.parametrize("name", NETWORK_NAMES)
def test_marked_links_are_real_and_earlier_and_explaining_changes_no_score(name):
    dataset, model = company()[0], models()[name]
    history, (seqs, _) = dataset.history, last_week(dataset)
    before = model.score(history, seqs, dataset.columns)
    names = [link.name for link in history.schema.links]
    found = {seq: explain_links(model, history, seq, dataset.columns) for seq in seqs[np.argsort(before)[-2:]].tolist()}
    assert any(found.values())
    for seq, links in found.items():
        assert [link.weight for link in links] == sorted((link.weight for link in links), reverse=True)
        for link in links:
            assert history.entities[link.transaction - 1, names.index(link.link)] != NO_ENTITY
            assert history.times[link.transaction - 1] <= history.times[seq - 1]
    assert explain_links(model, history, seq, dataset.columns) == links
    np.testing.assert_array_equal(model.score(history, seqs, dataset.columns), before)


def test_removing_the_marked_links_lowers_the_networks_logit():
    dataset, model = company()[0], models()["sage"]
    history, (seqs, _) = dataset.history, last_week(dataset)
    seq = int(seqs[model.score(history, seqs, dataset.columns).argmax()])
    rows, names = history.rows_of(np.array([seq])), [link.name for link in history.schema.links]
    marked = {
        (link.transaction - 1, names.index(link.link)) for link in explain_links(model, history, seq, dataset.columns)
    }
    source, inputs = model.inputs.source(history, dataset.columns), model.inputs.read(history, rows, dataset.columns)
    data = model.network.graph(source, rows, inputs)
    without = {
        relation: edges[:, [edge not in marked for edge in zip(data[relation].rows, data[relation].links, strict=True)]]
        for relation, edges in data.edge_index_dict.items()
    }
    assert model.network(data.x_dict, without, data) < model.network(data.x_dict, data.edge_index_dict, data) - 0.5


@pytest.mark.parametrize("name", NETWORK_NAMES)
def test_a_transaction_with_no_history_is_an_ordinary_case(name):
    dataset = company()[0]
    assert {link.transaction for link in explain_links(models()[name], dataset.history, 1, dataset.columns)} <= {1}
