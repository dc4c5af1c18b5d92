"""The loader of `trustmesh`: the graph of payers and payees, and a payer's own past."""

from collections.abc import Sequence

import numpy as np

from graphml.clock import DAY
from graphml.history import party_graph
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.layout import NO_LINK, NO_ROW, Index, party_link
from graphml.history.node_features import TRANSACTION_PROFILE
from graphml.history.party_graph import BAD_OUTCOME, PAYEE, PAYER, SHARED_CUSTOMER, SHARED_IDENTIFIER
from graphml.history.sampler import AS_OF, ENTITY, LINK, describe_entities, describe_transactions
from graphml.history.schema import Schema
from graphml.models.graph_arrays import Graph, Relation, edges, padded, places_within
from graphml.models.loaders.base import Group, Loader, Rngs
from graphml.models.member import Shape, Source

LAYERS = 3
ROLES = {PAYER: "payer", PAYEE: "payee"}
PAST = 50
PAST_COLUMNS = 2  # how many of the user's columns are fields of an earlier transaction, like quantity and reason
LENGTHS = (3, 8, 20, PAST)  # rows are grouped by the length of their past, since attention pays for padding

# What was known of an earlier transaction, as the digits of one code.
STATES = [TRANSACTION_PROFILE.index(name) for name in ("fraud", "legitimate", "bad_outcome", "good_outcome", "attempt")]
_SIZE = TRANSACTION_PROFILE.index("size")


class TrustMeshLoader(Loader):
    centres_at_once = 512
    seeds_at_once = 512
    centres_sampled_together = 512

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.links = np.array([party_link(shape.schema, shape.source)])
        self.columns_read = tuple(range(min(shape.columns, PAST_COLUMNS)))

    def around(self, index: Index, pieces: Sequence[Ints], rngs: Rngs) -> list[Graph]:
        return [_mesh(self.schema, self.source, index, centres) for centres in pieces]

    def groups(self, source: Source, rows: Ints) -> list[Group]:
        history = source.history
        past = party_graph.own_past(history.index, rows, PAST)
        present = past != NO_ROW
        earlier, now = past[present], np.repeat(history.times[rows], present.sum(1))
        profiles = describe_transactions(history.index, earlier, now)
        states = np.zeros(past.shape, np.int64)
        states[present] = profiles[:, STATES].astype(np.int64) @ (1 << np.arange(len(STATES)))
        fields = np.zeros((*past.shape, 2 + len(self.columns_read)), np.float32)
        days_since = (now - history.times[earlier]) / DAY
        fields[present] = np.column_stack((profiles[:, _SIZE], days_since, source.columns(earlier, self.columns_read)))

        arrays, lengths = {"present": present, "states": states, "fields": fields}, np.array(LENGTHS)
        lengths = lengths[np.searchsorted(lengths, present.sum(1))]
        members = {length: np.flatnonzero(lengths == length) for length in np.unique(lengths)}
        return [
            Group(chosen, {name: array[chosen, :length] for name, array in arrays.items()})
            for length, chosen in members.items()
        ]

    def read_ahead(self, source: Source, rows: Ints) -> None:
        past = party_graph.own_past(source.history.index, rows, PAST)
        source.columns(np.unique(past[past != NO_ROW]), self.columns_read)


def relations(schema: Schema, source: str | None) -> dict[Relation, tuple[int, int, int]]:
    """Each relation's kind of tie, and the roles at its two ends."""
    ties = [(SHARED_IDENTIFIER, PAYER, PAYER)]
    if party_graph.party_links(schema, source)[PAYEE] != NO_LINK:
        ties += [(SHARED_IDENTIFIER, PAYEE, PAYEE), (SHARED_CUSTOMER, PAYEE, PAYEE)]
        ties += [(tie, one, 1 - one) for tie in (SHARED_IDENTIFIER, BAD_OUTCOME) for one in ROLES]
    return {(ROLES[start], f"tie{tie}", ROLES[end]): (tie, start, end) for tie, start, end in ties}


def _mesh(schema: Schema, source: str | None, index: Index, centres: Ints) -> Graph:
    """The parties within LAYERS ties of some payers."""
    role_links = np.array(party_graph.party_links(schema, source))
    days, day_of_seed = np.unique(centres[:, AS_OF], return_inverse=True)

    def key(entities: Ints, roles: Ints | int, day: Ints) -> Ints:
        return np.asarray(((entities + 1) * len(days) + day) * 2 + roles)

    def ids(keys: Ints) -> Ints:
        entities, day = np.divmod(keys // 2, len(days))
        found = np.empty((len(keys), 3), np.int64)
        found[:, ENTITY], found[:, LINK], found[:, AS_OF] = entities - 1, role_links[keys % 2], days[day]
        return found

    seeds = key(centres[:, ENTITY], PAYER, day_of_seed)
    nodes = np.unique(seeds)
    frontier = nodes[ids(nodes)[:, ENTITY] != NO_ENTITY]
    hops = []
    for _ in range(LAYERS):
        drawn = party_graph.draw_neighbours(index, schema, ids(frontier), source)
        party, tie, role, _ = found = np.nonzero(drawn.entities != NO_ENTITY)
        reached = key(drawn.entities[found], role, frontier[party] // 2 % len(days))
        hops.append(np.stack((reached, frontier[party], tie, drawn.rows[found], drawn.links[found])))
        frontier = np.setdiff1d(reached, nodes)
        nodes = np.union1d(nodes, frontier)

    profiles, places = describe_entities(index, ids(nodes)), places_within(nodes % 2)
    graph: Graph = {name: {"x": padded(profiles[nodes % 2 == number])} for number, name in ROLES.items()}
    graph[ROLES[PAYER]]["centres"] = places[np.searchsorted(nodes, seeds)]
    sources, targets, ties, shown_on, links = np.concatenate(hops, axis=1)
    for relation, (kind, source_role, target_role) in relations(schema, source).items():
        chosen = (ties == kind) & (sources % 2 == source_role) & (targets % 2 == target_role)
        ends = [places[np.searchsorted(nodes, end[chosen])] for end in (sources, targets)]
        graph[relation] = edges(ends[0], ends[1], shown_on[chosen], links[chosen])
    return graph
