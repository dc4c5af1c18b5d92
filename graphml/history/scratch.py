"""A reading thread's working memory: a small set, and the profiles of the entities that it has met that day."""

from typing import NamedTuple

import numpy as np

from graphml.history.events import NO_ENTITY, Ints
from graphml.history.jit import inlined
from graphml.history.layout import DAY_START, Index, Vector
from graphml.history.node_features import ENTITY_PROFILE, ENTITY_WIDTH, entity_profile

SET_SLOTS = 512
PROFILES_PER_ROW = 64
MOST_PROFILES = 1 << 16
SUMMARY = tuple(f"{figure}_{name}" for figure in ("mean", "max") for name in ENTITY_PROFILE)

_GENERATION, _VALUE, _PLACE = range(3)


class Scratch(NamedTuple):
    owners: Ints  # [slots, 2]: the entity and day whose profile each slot holds
    profiles: Vector  # [slots, ENTITY_WIDTH]
    slots: Ints  # the set; its last row holds the current generation
    members: Ints  # this and the next two are [SET_SLOTS], for each reader to use as it likes
    tallies: Ints
    visited: Ints

    @classmethod
    def allocate(cls, rows: int) -> "Scratch":
        profiles = min(1 << (rows * PROFILES_PER_ROW).bit_length(), MOST_PROFILES)
        return cls(
            np.full((profiles, 2), NO_ENTITY),
            np.empty((profiles, ENTITY_WIDTH), np.float32),
            np.zeros((SET_SLOTS + 1, 3), np.int64),
            *np.empty((3, SET_SLOTS), np.int64),
        )


@inlined
def new_set(scratch: Scratch) -> None:
    scratch.slots[SET_SLOTS, _GENERATION] += 1


@inlined
def place_in(scratch: Scratch, value: int, next_place: int) -> int:
    """The place that the value has in the set. A new value is given `next_place`."""
    slots, slot = scratch.slots, (value * 40503 >> 3) & (SET_SLOTS - 1)
    while slots[slot, _GENERATION] == slots[SET_SLOTS, _GENERATION]:
        if slots[slot, _VALUE] == value:
            return int(slots[slot, _PLACE])
        slot = (slot + 1) & (SET_SLOTS - 1)
    slots[slot, _GENERATION] = slots[SET_SLOTS, _GENERATION]
    slots[slot, _VALUE], slots[slot, _PLACE] = value, next_place
    return next_place


@inlined
def summarise(index: Index, row: int, entity: int, link: int, seen: int, scratch: Scratch, out: Vector) -> None:
    """Fold an entity into the SUMMARY of the `seen` before it, as it stood at the start of the row's day."""
    slot, day = entity & (len(scratch.owners) - 1), index.rows[row, DAY_START]
    if scratch.owners[slot, 0] != entity or scratch.owners[slot, 1] != day:
        scratch.owners[slot, 0], scratch.owners[slot, 1] = entity, day
        entity_profile(index, entity, link, day, 0, scratch.profiles[slot])
    for at in range(ENTITY_WIDTH):
        value = scratch.profiles[slot, at]
        out[at] = out[at] + value if seen else value
        out[ENTITY_WIDTH + at] = max(out[ENTITY_WIDTH + at], value) if seen else value


@inlined
def finish_summary(seen: int, out: Vector) -> None:
    if seen:
        for at in range(ENTITY_WIDTH):
            out[at] /= seen
