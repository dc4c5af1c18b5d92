"""Edge attribution: how much each edge around a transaction raises a graph network's logit.

By GNNExplainer (Ying, Bourgeois, You, Zitnik and Leskovec, 2019), or by Captum's Integrated Gradients (Sundararajan,
Taly and Yan, 2017) along the path from no edges to all.
"""

import copy
from collections import defaultdict

import torch
from captum.attr import IntegratedGradients
from torch import Tensor, nn
from torch_geometric.data import HeteroData
from torch_geometric.explain import Explainer, GNNExplainer
from torch_geometric.explain.algorithm.utils import set_hetero_masks

from graphml.explain.methods import AttributionMethod
from graphml.explain.whatif import Place, WhatIf
from graphml.models.graph_arrays import Relation
from graphml.models.network import Network

PATH_STEPS = 12
EPOCHS = 25
LEARNING_RATE = 0.15
EDGE_COST = 0.01
UNDECIDED = 0.5  # a mask starts here, and rises only for an edge that speaks for fraud


class _MaskedNetwork(nn.Module):
    """A network as the explainers need it: without empty relations, whose masks would get no gradient."""

    def __init__(self, network: Network, data: HeteroData) -> None:
        super().__init__()
        # Explainers write their masks into the layers, and other threads may be using the original.
        self.network = copy.deepcopy(network).requires_grad_(False)
        self.data = data
        self.edges = {relation: edges for relation, edges in data.edge_index_dict.items() if edges.numel()}
        self.sizes = [edges.shape[1] for edges in self.edges.values()]
        self.origin, self.unit = 0.0, 1.0

    def forward(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor]) -> Tensor:
        logit: Tensor = self.network(x_dict, self.data.edge_index_dict | edge_index_dict, self.data)
        return (logit - self.origin) / self.unit

    def masked(self, mask: Tensor) -> Tensor:
        """The logit, with each edge's message scaled by its place in one mask over all relations."""
        masks = dict(zip(self.edges, torch.split(mask.flatten(), self.sizes), strict=True))
        set_hetero_masks(self, masks, self.edges, apply_sigmoid=False)
        # The sum of zeros gives a gradient even where no edge can reach the transaction.
        return self.forward(self.data.x_dict, self.edges) + 0 * mask.sum()


class _FromUndecided(GNNExplainer):  # type: ignore[misc]
    """PyG starts masks at random, which in a small relation outweighs all that a few epochs learn."""

    def _initialize_masks(self, *args: object, **kwargs: object) -> None:
        super()._initialize_masks(*args, **kwargs)
        for mask in self.edge_mask.values():
            mask.data.zero_()


def _by_integrated_gradients(explained: _MaskedNetwork) -> Tensor:
    whole = torch.ones(1, sum(explained.sizes))
    weights: Tensor = IntegratedGradients(explained.masked).attribute(whole, n_steps=PATH_STEPS, internal_batch_size=1)
    return weights.detach().flatten()


def _by_gnnexplainer(explained: _MaskedNetwork) -> Tensor:
    # A sure fraud would leave the loss flat, and a network that leans little on its graph would keep no edge. So the
    # logit is measured from that of the whole graph, in units of what the graph adds.
    with torch.no_grad():
        whole, bare = (float(explained.masked(torch.full((sum(explained.sizes),), each))) for each in (1.0, 0.0))
    explained.origin, explained.unit = whole, max(abs(whole - bare), 1e-3)
    explainer = Explainer(
        explained,
        _FromUndecided(EPOCHS, LEARNING_RATE, edge_size=EDGE_COST, edge_ent=0.0),
        explanation_type="phenomenon",
        edge_mask_type="object",
        model_config={"mode": "binary_classification", "task_level": "node", "return_type": "raw"},
    )
    with torch.random.fork_rng(devices=[]):
        explanation = explainer(explained.data.x_dict, explained.edges, target=torch.ones(1))
    return torch.cat([explanation[relation].edge_mask for relation in explained.edges])


def graph_around(what_if: WhatIf) -> HeteroData:
    network = what_if.model.network
    if network is None:
        raise ValueError(f"the {what_if.model.name} model has no graph network to explain")
    return network.graph(what_if.source(), what_if.rows, what_if.inputs)


def places_in(data: HeteroData) -> list[Place]:
    """The link that each edge stands for, in one relation after another."""
    stores = [data[relation] for relation in data.edge_index_dict]
    return [place for each in stores for place in zip(each.rows.tolist(), each.links.tolist(), strict=True)]


def attribute(what_if: WhatIf, method: AttributionMethod) -> dict[Place, float]:
    """The links that speak for fraud, strongest first: the transaction's own, and those of earlier ones."""
    data, network = graph_around(what_if), what_if.model.network
    if network is None or not (places := places_in(data)):
        return {}
    explained = _MaskedNetwork(network, data)
    # Several edges may stand for one link. Shares of a logit add up, and masks don't.
    weights: dict[Place, float] = defaultdict(float)
    if method == AttributionMethod.INTEGRATED_GRADIENTS:
        for place, weight in zip(places, _by_integrated_gradients(explained).tolist(), strict=True):
            weights[place] += weight
    else:
        for place, weight in zip(places, _by_gnnexplainer(explained).tolist(), strict=True):
            weights[place] = max(weights[place], weight if weight > UNDECIDED else 0.0)
    return {place: weights[place] for place in sorted(weights, key=lambda each: -weights[each]) if weights[place] > 0}
