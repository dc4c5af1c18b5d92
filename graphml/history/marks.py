"""Marks on entities, and the cells that they blank: benign marks, and rejections of near links."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.history.events import BENIGN, GOOD, NO_ENTITY, REJECTED, FactLog, Ints
from graphml.history.schema import Schema


class Marks(NamedTuple):
    """The entities that are marked at some place in the log."""

    benign: Ints
    rejected: Ints

    @classmethod
    def after(cls, facts: FactLog) -> "Marks":
        latest = (dict(facts[facts["channel"] == each][["target", "value"]].tolist()) for each in (BENIGN, REJECTED))
        return cls._make(np.array([at for at, value in each.items() if value == GOOD], np.int64) for each in latest)

    @property
    def are_any(self) -> bool:
        return bool(len(self.benign) or len(self.rejected))

    def differing_from(self, other: "Marks") -> Ints:
        return np.union1d(np.setxor1d(self.benign, other.benign), np.setxor1d(self.rejected, other.rejected))

    def blanked(self, schema: Schema, entities: NDArray[np.integer]) -> NDArray[np.bool_]:
        """[rows, links]. A value with either mark is alike to no other, so its near links are blank."""
        cells = np.isin(entities, self.benign)
        if near := schema.near_links:
            cells[:, list(near)] |= np.isin(entities[:, list(near.values())], np.concatenate(self))
        return np.asarray(cells & (entities != NO_ENTITY))
