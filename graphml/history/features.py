"""A transaction's history features. Models pick them by name, so a name keeps its meaning for good."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from graphml.clock import DAY, HOUR
from graphml.history.cluster_features import CLUSTER_FEATURES, read_cluster
from graphml.history.counterparty_risk import RISK_FEATURES, read_counterparty_risk
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.index import History
from graphml.history.jit import in_threads, kernel
from graphml.history.layout import (
    AMOUNT,
    AMOUNT_UNIT,
    DAY_START,
    TIES,
    Index,
    Past,
    Vector,
    entity_on,
    link_table,
    party_link,
    past_of,
    sides_of,
)
from graphml.history.ledger import TIME, Sums
from graphml.history.neighbour_features import (
    NOVELTY_FEATURES,
    PARTNER_FEATURES,
    RECENT_FEATURES,
    read_novelty,
    read_partners,
    read_recent,
)
from graphml.history.node_features import ENTITY_PROFILE, entity_profile
from graphml.history.prefetch import fetch_lists, fetch_spans
from graphml.history.schema import Schema
from graphml.history.scratch import Scratch
from graphml.history.slots import slots_of
from graphml.history.velocity import (
    LABEL_FEATURES,
    OUTCOME_FEATURES,
    VELOCITY_FEATURES,
    read_labels,
    read_outcomes,
    read_velocity,
)

OWN_FEATURES = ("amount", "hour", "weekday")
_OWN = slots_of(OWN_FEATURES)
# Stored models may name these, and read 0 for them. A live payment has no result yet, so its own must not count.
RETIRED_FEATURES = ("attempt",)

OWN, PROFILE, VELOCITY, LABELS, OUTCOMES, RECENT, PARTNERS, RISK, NOVELTY, CLUSTER = range(10)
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
}


def _blocks(schema: Schema) -> Iterator[tuple[str, int, int, int]]:
    """Each block's prefix, kind, the link that holds its entity, and the link on which that entity's past is read."""
    yield "", OWN, 0, 0
    party = party_link(schema)
    for link, definition in enumerate(schema.links):
        yield f"{definition.name}/", PROFILE, link, link
        for side in sides_of(schema, link):
            prefix = f"{definition.name}/" if side == link else f"{definition.name} as {schema.links[side].name}/"
            for kind in (VELOCITY, LABELS, OUTCOMES, RECENT, PARTNERS, RISK):
                if kind != OUTCOMES or schema.outcomes:
                    yield prefix, kind, link, side
        if link != party:
            yield f"{definition.name}/", NOVELTY, link, link
    if link_table(schema)[:, TIES].sum() > 1:
        yield "/cluster_", CLUSTER, 0, 0


@cache
def _plan(schema: Schema) -> tuple[tuple[str, ...], Ints]:
    """The names, and [blocks, 4]: each block's kind, link, side and first slot."""
    names: list[str] = []
    steps = []
    for prefix, kind, link, side in _blocks(schema):
        steps.append((kind, link, side, len(names)))
        names += [prefix + name for name in _NAMES[kind]]
    return tuple(names), np.array(steps, np.int64)


def feature_names(schema: Schema) -> tuple[str, ...]:
    return _plan(schema)[0]


@kernel
def _read(index: Index, steps: Ints, rows: Ints, scratch: Scratch, features: Vector) -> None:
    past = Past(0, 0, 0, 0, Sums(0, 0, 0, 0))
    for at in range(len(rows)):
        row = rows[at]
        time = index.rows[row, TIME]
        for link in range(len(index.links)):
            fetch_spans(index, entity_on(index, rows[min(at + 1, len(rows) - 1)], link))
            fetch_lists(index, entity_on(index, row, link))
        for step in range(len(steps)):
            kind, link, side = steps[step, 0], steps[step, 1], steps[step, 2]
            out = features[at, steps[step, 3] :]
            if kind == OWN:
                out[_OWN.amount] = index.rows[row, AMOUNT] / AMOUNT_UNIT
                out[_OWN.hour] = (time - index.rows[row, DAY_START]) // HOUR
                # Local midnight is at most 14 hours ahead of UTC's, and 1970 began on a Thursday.
                out[_OWN.weekday] = ((index.rows[row, DAY_START] + 14 * HOUR) // DAY + 3) % 7
                continue
            entity = entity_on(index, row, link)
            if kind == CLUSTER:
                read_cluster(index, row, scratch, out)
            elif entity == NO_ENTITY:
                continue
            elif kind == PROFILE:
                entity_profile(index, entity, link, time, row, out)
            elif kind == VELOCITY:
                past = past_of(index, entity, side, row)  # for the blocks that follow, too
                read_velocity(index, row, past, out)
            elif kind == LABELS:
                read_labels(index, row, past, out)
            elif kind == OUTCOMES:
                read_outcomes(index, row, entity, side, out)
            elif kind == RECENT:
                read_recent(index, row, link, side, past, out)
            elif kind == PARTNERS:
                read_partners(index, row, link, side, past, scratch, out)
            elif kind == RISK:
                read_counterparty_risk(index, row, side, past, out)
            elif entity_on(index, row, index.party) != NO_ENTITY:
                read_novelty(index, row, link, out)


def read_features(history: History, rows: Ints, own_only: bool = False) -> Vector:
    """[rows, features] in float32, in the order of `feature_names`. What can't be known is NaN."""
    names, steps = _plan(history.schema)
    if own_only:
        names, steps = OWN_FEATURES, steps[:1]
    features = np.empty((len(rows), len(names)), np.float32)
    index, rows = history.index, np.ascontiguousarray(rows, np.int64)

    def read(part: slice) -> None:
        features[part] = np.nan
        _read(index, steps, rows[part], Scratch.allocate(part.stop - part.start), features[part])

    in_threads(read, len(rows))
    return features
