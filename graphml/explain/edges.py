"""Which links raise a transaction's score, by GNNExplainer (Ying, Bourgeois, You, Zitnik and Leskovec, 2019)."""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import HeteroData
from torch_geometric.explain import Explainer, GNNExplainer

from graphml.history.index import History
from graphml.models.columns import Columns
from graphml.models.graphs import Relation
from graphml.models.model import Model
from graphml.models.network import Network

MOST_LINKS = 12
KEPT = 0.5  # a mask starts here, and rises only for an edge that speaks for fraud
STEPS = 30
LEARNING_RATE = 0.2
EDGE_COST = 0.002


@dataclass(frozen=True)
class LinkWeight:
    transaction: int  # seq
    link: str
    weight: float


class _Explained(nn.Module):
    """A network as the explainer needs it: without empty relations, whose masks would get no gradient, and with its
    logit measured from that of the whole graph, since that of a sure fraud would leave the loss flat."""

    def __init__(self, network: Network, data: HeteroData) -> None:
        super().__init__()
        # The explainer writes its masks into the layers, and other threads may be scoring with the original.
        self.network = copy.deepcopy(network).requires_grad_(False)
        self.empty = {relation: edges for relation, edges in data.edge_index_dict.items() if not edges.numel()}
        self.data = data
        self.origin = self.network(data.x_dict, data.edge_index_dict, data)

    def forward(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor]) -> Tensor:
        logit: Tensor = self.network(x_dict, edge_index_dict | self.empty, self.data) - self.origin
        return logit


def _edge_masks(network: Network, data: HeteroData) -> dict[Relation, Tensor]:
    explained = _Explained(network, data)
    edges = {relation: index for relation, index in data.edge_index_dict.items() if relation not in explained.empty}
    if not edges:
        return {}
    explainer = Explainer(
        explained,
        GNNExplainer(STEPS, LEARNING_RATE, edge_size=EDGE_COST, edge_ent=0.0),
        explanation_type="phenomenon",
        edge_mask_type="object",
        model_config={"mode": "binary_classification", "task_level": "node", "return_type": "raw"},
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        explanation = explainer(data.x_dict, edges, target=torch.ones(1))
    return {relation: explanation[relation].edge_mask for relation in edges}


def explain_links(model: Model, history: History, seq: int, columns: Columns) -> list[LinkWeight]:
    """The strongest first: links of the transaction itself, and of the earlier ones that the network looked at."""
    if model.network is None:
        raise ValueError(f"the {model.name} model has no graph network to explain")
    rows = history.rows_of(np.array([seq]))
    data = model.network.graph(model.inputs.source(history, columns), rows, model.inputs.read(history, rows, columns))

    # Several edges may stand for one link, which counts for the strongest of them.
    weights: dict[tuple[int, str], float] = {}
    for relation, mask in _edge_masks(model.network, data).items():
        for row, link, weight in zip(data[relation].rows, data[relation].links, mask.tolist(), strict=True):
            key = int(history.seqs[row]), history.schema.links[link].name
            weights[key] = max(weight, weights.get(key, 0.0))
    strongest = sorted(weights.items(), key=lambda item: -item[1])[:MOST_LINKS]
    return [LinkWeight(transaction, link, weight) for (transaction, link), weight in strongest if weight > KEPT]
