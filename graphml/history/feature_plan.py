"""The plan of one source's history features: which blocks are read, of which entities, on which sides.

Every pair of links of one type is a side to read, so the sides of other sources get only the blocks that say most.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from graphml.history.cluster_features import CLUSTER_FEATURES
from graphml.history.counterparty_risk import RISK_FEATURES
from graphml.history.event_features import BORROWER_FEATURES, EVENT_FEATURES, KIND_FEATURES
from graphml.history.events import Ints
from graphml.history.kinds import NO_KIND, kind_code
from graphml.history.layout import LENT, MONEY, PARTY, TIES, borrowed_links, link_table, party_link, sides_of
from graphml.history.neighbour_features import NOVELTY_FEATURES, PARTNER_FEATURES, RECENT_FEATURES
from graphml.history.node_features import ENTITY_PROFILE
from graphml.history.schema import Schema
from graphml.history.velocity import LABEL_FEATURES, OUTCOME_FEATURES, VELOCITY_FEATURES

OWN_FEATURES = ("amount", "hour", "weekday")

OWN, PROFILE, VELOCITY, LABELS, OUTCOMES, RECENT, PARTNERS, RISK, NOVELTY, CLUSTER, EVENTS, KIND, BORROWERS = range(13)
_NAMES = {
    OWN: OWN_FEATURES,
    PROFILE: tuple(f"profile_{name}" for name in ENTITY_PROFILE),
    VELOCITY: VELOCITY_FEATURES,
    LABELS: LABEL_FEATURES,
    OUTCOMES: OUTCOME_FEATURES,
    RECENT: RECENT_FEATURES,
    PARTNERS: PARTNER_FEATURES,
    RISK: RISK_FEATURES,
    NOVELTY: NOVELTY_FEATURES,
    CLUSTER: CLUSTER_FEATURES,
    EVENTS: EVENT_FEATURES,
    KIND: KIND_FEATURES,
    BORROWERS: tuple(f"then_{name}" for name in BORROWER_FEATURES),
}
_OF_VALUES = VELOCITY, LABELS, OUTCOMES, RECENT, PARTNERS, RISK
_OF_KEYS = VELOCITY, LABELS, OUTCOMES, PARTNERS  # a near link adds who else is there, and what became of them


class Scope(NamedTuple):
    """Whose features they are: the source of the rows, and the kinds of event that are counted."""

    source: str | None = None  # None is the schema's first
    kinds: tuple[tuple[str | None, str], ...] = ()  # each with its source


FIRST = Scope()


class Block(NamedTuple):
    prefix: str
    reader: int
    link: int = 0  # holds the entity, which is the row's own or borrowed
    side: int = 0  # on which that entity's past is read
    kind: str = ""

    @property
    def names(self) -> list[str]:
        return [self.prefix + name for name in _NAMES[self.reader]]


class Plan(NamedTuple):
    blocks: tuple[Block, ...]
    names: tuple[str, ...]
    steps: Ints  # [blocks, 5]: each block's reader, link, side, first slot and the code of its kind


@cache
def plan_of(schema: Schema, scope: Scope = FIRST) -> Plan:
    blocks = tuple(block for block in _blocks(schema, scope) if block.reader != OUTCOMES or schema.outcomes)
    names: list[str] = []
    steps = []
    for block in blocks:
        steps.append(
            (block.reader, block.link, block.side, len(names), kind_code(block.kind) if block.kind else NO_KIND)
        )
        names += block.names
    return Plan(blocks, tuple(names), np.array(steps, np.int64))


def _blocks(schema: Schema, scope: Scope) -> Iterator[Block]:
    yield Block("", OWN)
    own, party = schema.link_numbers(schema.source(scope.source).name), party_link(schema, scope.source)
    for link in own + borrowed_links(schema, scope.source):
        name = schema.links[link].name if link in own else f"via {schema.links[link].name}"
        is_near = link in schema.near_links
        if not is_near or len(sides_of(schema, link)) > 1 or link not in own:
            yield Block(f"{name}/", PROFILE, link, link)
        for side in sides_of(schema, link):
            prefix = f"{name}/" if side == link else f"{name} as {schema.links[side].name}/"
            if link in own and side in own:
                yield from (Block(prefix, each, link, side) for each in (_OF_KEYS if is_near else _OF_VALUES))
            else:
                yield from _across_sources(schema, scope, Block(prefix, OWN, link, side))
        if link in own and link != party:
            yield Block(f"{name}/", NOVELTY, link, link)
    if own and link_table(schema)[:, TIES].sum() > 1:
        yield Block("/cluster_", CLUSTER)


def _across_sources(schema: Schema, scope: Scope, place: Block) -> Iterator[Block]:
    """The first block of each side finds the entity's past there, for those that follow."""
    table, side = link_table(schema), place.side
    readers = [VELOCITY, LABELS, OUTCOMES] if table[side, MONEY] else [EVENTS]
    shares_parties = party_link(schema, scope.source) in sides_of(schema, table[side, PARTY])
    if side != table[side, PARTY]:
        readers += [PARTNERS, *[NOVELTY] * shares_parties, *[BORROWERS] * table[side, LENT]]
    yield from (place._replace(reader=reader) for reader in readers)
    for source, kind in () if place.link in schema.near_links else scope.kinds:
        if source == schema.links[side].source:
            yield place._replace(prefix=f"{place.prefix}“{kind}” ", reader=KIND, kind=kind)
