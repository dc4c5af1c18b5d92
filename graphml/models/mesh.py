"""The first stage of `trustmesh`: an embedding for a payer, from the graph of payers and payees."""

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import HeteroData
from torch_geometric.nn import SAGEConv

from graphml.history.events import NO_ENTITY, Ints
from graphml.history.layout import DAY_START, ENTITIES, NO_LINK, Index
from graphml.history.parties import (
    BAD_OUTCOME,
    PAYEE,
    PAYER,
    SHARED_CUSTOMER,
    SHARED_IDENTIFIER,
    draw_neighbours,
    party_links,
)
from graphml.history.profiles import ENTITY_WIDTH
from graphml.history.sampler import AS_OF, ENTITY, LINK, describe_entities
from graphml.history.schema import Schema
from graphml.models.graphs import SEED, Relation, add_edges, hetero_layer, places_within
from graphml.models.tabular import BinEmbedding

WIDTH = 32
LAYERS = 3
BINS = 20
BIN_WIDTH = 16
ROLES = {PAYER: "payer", PAYEE: "payee"}


def _relations(schema: Schema) -> dict[Relation, tuple[int, int, int]]:
    """Each relation's kind of tie, and the roles at its two ends."""
    ties = [(SHARED_IDENTIFIER, PAYER, PAYER)]
    if party_links(schema)[PAYEE] != NO_LINK:
        ties += [(SHARED_IDENTIFIER, PAYEE, PAYEE), (SHARED_CUSTOMER, PAYEE, PAYEE)]
        ties += [(tie, one, 1 - one) for tie in (SHARED_IDENTIFIER, BAD_OUTCOME) for one in ROLES]
    return {(ROLES[source], f"tie{tie}", ROLES[target]): (tie, source, target) for tie, source, target in ties}


def add_mesh(data: HeteroData, schema: Schema, index: Index, rows: Ints) -> None:
    """Add the parties within LAYERS ties of the rows' payers, as of the start of each row's day."""
    role_links = np.array(party_links(schema))
    days, day_of_seed = np.unique(index.rows[rows, DAY_START], return_inverse=True)

    def key(entities: Ints, roles: Ints | int, day: Ints) -> Ints:
        return np.asarray(((entities + 1) * len(days) + day) * 2 + roles)

    def ids(keys: Ints) -> Ints:
        entities, day = np.divmod(keys // 2, len(days))
        found = np.empty((len(keys), 3), np.int64)
        found[:, ENTITY], found[:, LINK], found[:, AS_OF] = entities - 1, role_links[keys % 2], days[day]
        return found

    seeds = key(index.rows[rows, ENTITIES + index.party], PAYER, day_of_seed)
    nodes = np.unique(seeds)
    frontier = nodes[ids(nodes)[:, ENTITY] != NO_ENTITY]
    hops = []
    for _ in range(LAYERS):
        drawn = draw_neighbours(index, schema, ids(frontier))
        party, tie, role, _ = found = np.nonzero(drawn.entities != NO_ENTITY)
        reached = key(drawn.entities[found], role, frontier[party] // 2 % len(days))
        hops.append(np.stack((reached, frontier[party], tie, drawn.rows[found], drawn.links[found])))
        frontier = np.setdiff1d(reached, nodes)
        nodes = np.union1d(nodes, frontier)

    profiles, places = describe_entities(index, ids(nodes)), places_within(nodes % 2)
    for role_number, name in ROLES.items():
        data[name].x = torch.from_numpy(profiles[nodes % 2 == role_number])
    data[SEED].payer = torch.from_numpy(places[np.searchsorted(nodes, seeds)])
    sources, targets, ties, shown_on, links = np.concatenate(hops, axis=1)
    for relation, (kind, source_role, target_role) in _relations(schema).items():
        chosen = (ties == kind) & (sources % 2 == source_role) & (targets % 2 == target_role)
        ends = [places[np.searchsorted(nodes, end[chosen])] for end in (sources, targets)]
        add_edges(data, relation, ends[0], ends[1], shown_on[chosen], links[chosen])


class Mesh(nn.Module):
    def __init__(self, schema: Schema) -> None:
        super().__init__()
        relations = list(_relations(schema))
        self.roles = sorted({target for _, _, target in relations})
        self.bins = nn.ModuleDict({role: BinEmbedding(ENTITY_WIDTH, BINS, BIN_WIDTH) for role in self.roles})
        self.project = nn.ModuleDict({role: nn.Linear(ENTITY_WIDTH * BIN_WIDTH, WIDTH) for role in self.roles})
        self.layers = nn.ModuleList(
            hetero_layer({each: SAGEConv(WIDTH, WIDTH) for each in relations if left or each[2] == ROLES[PAYER]})
            for left in reversed(range(LAYERS))
        )
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(LAYERS))
        self.mlp = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))

    def fit_bins(self, data: HeteroData) -> None:
        for role, bins in self.bins.items():
            assert isinstance(bins, BinEmbedding)
            bins.fit(data[role].x)

    def forward(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor], data: HeteroData) -> Tensor:
        nodes = {role: self.project[role](self.bins[role](x_dict[role]).flatten(1)) for role in self.roles}
        for layer, norm in zip(self.layers, self.norms, strict=True):
            nodes = {role: nodes[role] + norm(summed).relu() for role, summed in layer(nodes, edge_index_dict).items()}
        embeddings: Tensor = self.mlp(nodes[ROLES[PAYER]].index_select(0, data[SEED].payer))
        return embeddings
