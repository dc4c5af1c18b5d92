"""A transaction's history features. Models pick them by name, so a name keeps its meaning for good."""

import numpy as np

from graphml.clock import DAY, HOUR
from graphml.history import feature_plan as plan
from graphml.history.borrowing import entity_for
from graphml.history.cluster_features import read_cluster
from graphml.history.counterparty_risk import read_counterparty_risk
from graphml.history.event_features import read_borrowers, read_events, read_kind
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.feature_plan import FIRST, OWN_FEATURES, Scope, plan_of
from graphml.history.index import History
from graphml.history.jit import in_threads, kernel
from graphml.history.layout import (
    AMOUNT,
    AMOUNT_UNIT,
    DAY_START,
    NO_LINK,
    PARTY,
    Index,
    Past,
    Vector,
    entity_on,
    partner_on,
    party_on,
    past_of,
)
from graphml.history.ledger import TIME, Sums
from graphml.history.neighbour_features import read_novelty, read_partners, read_recent
from graphml.history.node_features import entity_profile
from graphml.history.prefetch import fetch_lists, fetch_spans
from graphml.history.schema import Schema
from graphml.history.scratch import Scratch
from graphml.history.slots import slots_of
from graphml.history.velocity import read_labels, read_outcomes, read_velocity

_OWN = slots_of(OWN_FEATURES)
# Stored models may name these, and read 0 for them. A live payment has no result yet, so its own must not count.
RETIRED_FEATURES = ("attempt",)


def feature_names(schema: Schema, scope: Scope = FIRST) -> tuple[str, ...]:
    return plan_of(schema, scope).names


@kernel
def _read(index: Index, steps: Ints, rows: Ints, scratch: Scratch, features: Vector) -> None:
    past = Past(0, 0, 0, 0, Sums(0, 0, 0, 0))
    for at in range(len(rows)):
        row = rows[at]
        time, party = index.rows[row, TIME], party_on(index, row)
        held_on, entity = NO_LINK, NO_ENTITY
        for link in range(len(index.links)):
            fetch_spans(index, entity_on(index, rows[min(at + 1, len(rows) - 1)], link))
            fetch_lists(index, entity_on(index, row, link))
        for step in range(len(steps)):
            reader, link, side = steps[step, 0], steps[step, 1], steps[step, 2]
            out = features[at, steps[step, 3] :]
            if reader == plan.OWN:
                out[_OWN.amount] = index.rows[row, AMOUNT] / AMOUNT_UNIT
                out[_OWN.hour] = (time - index.rows[row, DAY_START]) // HOUR
                # Local midnight is at most 14 hours ahead of UTC's, and 1970 began on a Thursday.
                out[_OWN.weekday] = ((index.rows[row, DAY_START] + 14 * HOUR) // DAY + 3) % 7
                continue
            if link != held_on:
                held_on, entity = link, entity_for(index, row, link)
            if reader == plan.CLUSTER:
                read_cluster(index, row, scratch, out)
            elif entity == NO_ENTITY:
                continue
            elif reader == plan.PROFILE:
                entity_profile(index, entity, link, time, row, out)
            elif reader == plan.VELOCITY:
                past = past_of(index, entity, side, row)  # for the blocks that follow, too
                read_velocity(index, row, past, out)
            elif reader == plan.LABELS:
                read_labels(index, row, past, out)
            elif reader == plan.OUTCOMES:
                read_outcomes(index, row, entity, side, out)
            elif reader == plan.RECENT:
                read_recent(index, row, link, side, past, out)
            elif reader == plan.PARTNERS:
                is_own = index.links[link, PARTY] == party
                partner = partner_on(index, row, link) if is_own else entity_on(index, row, party)
                read_partners(index, row, partner, side, past, scratch, out)
            elif reader == plan.RISK:
                read_counterparty_risk(index, row, side, past, out)
            elif reader == plan.EVENTS:
                past = past_of(index, entity, side, row)
                read_events(index, row, past, out)
            elif reader == plan.KIND:
                read_kind(index, row, steps[step, 4], past, out)
            elif reader == plan.BORROWERS:
                read_borrowers(index, row, side, past, out)
            elif entity_on(index, row, party) != NO_ENTITY:
                read_novelty(index, row, entity_on(index, row, party), entity, side, out)


def read_features(history: History, rows: Ints, own_only: bool = False, scope: Scope = FIRST) -> Vector:
    """[rows, features] in float32 for one source's rows, ordered as `feature_names`. What can't be known is NaN."""
    _, names, steps = plan_of(history.schema, scope)
    if own_only:
        names, steps = OWN_FEATURES, steps[:1]
    features = np.empty((len(rows), len(names)), np.float32)
    index, rows = history.index, np.ascontiguousarray(rows, np.int64)

    def read(part: slice) -> None:
        features[part] = np.nan
        _read(index, steps, rows[part], Scratch.allocate(part.stop - part.start), features[part])

    in_threads(read, len(rows))
    return features
