"""The three kinds of event in the log, as arrays. `seq` is an event's place in the log, and names a transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml import results

Ints = NDArray[np.int64]
Floats = NDArray[np.floating]

NO_ENTITY = -1

# A transaction's result. An attempt is a declined row, and models read a pending one as one that goes through.
DECLINED, COMPLETED, PENDING = range(3)
RESULTS = {results.DECLINED: DECLINED, results.COMPLETED: COMPLETED, results.PENDING: PENDING}

# An amendment's cause: something became known, a changed mapping read the row anew, or an import was taken back.
UPDATE, REMAPPING, TAKE_BACK = range(3)

# A fact's channel. The schema's outcomes follow the label: the first is FIRST_OUTCOME.
REJECTED = -3  # a mark, as BENIGN is, on a value whose near links an analyst has rejected
BENIGN = -2  # GOOD marks an entity, UNKNOWN lifts the mark. It acts from its place in the log, whatever its time
ENTITY_LABEL = -1
LABEL = 0
FIRST_OUTCOME = 1

# A fact's value. UNKNOWN retracts what was known before.
UNKNOWN = -1
GOOD = 0  # legitimate, or an outcome that is not bad
BAD = 1  # fraud, or a bad outcome


# A line of a history's fact log. The target is a row, or an entity.
LOGGED_FACT = np.dtype([("time", "i8"), ("seq", "i8"), ("target", "i4"), ("channel", "i1"), ("value", "i1")])
FactLog = NDArray[np.void]


def channels_by_name(outcomes: tuple[str, ...]) -> dict[str, int]:
    """The channel of each kind of fact on a transaction."""
    return {"label": LABEL} | {name: channel for channel, name in enumerate(outcomes, FIRST_OUTCOME)}


@dataclass(frozen=True)
class Transactions:
    """New transactions, as one array for each field."""

    seq: Ints  # ascending
    time: Ints  # microseconds since 1970
    amount: Floats  # in the base currency
    result: NDArray[np.integer]
    entities: NDArray[np.integer]  # [transactions, links]: small whole numbers, unique across types, or NO_ENTITY
    source: NDArray[np.integer] | int = 0  # its place in the schema's sources, or NO_SOURCE
    kind: Sequence[str | None] | None = None  # the value of its source's `kind` feature


@dataclass(frozen=True)
class Facts:
    """Labels and outcomes. On one target and channel the latest known wins, and among equals the latest in the log."""

    seq: Ints  # ascending
    known_at: Ints
    channel: Ints
    target: Ints  # a transaction's seq, or an entity on the channels before LABEL
    value: Ints


@dataclass(frozen=True)
class Amendments:
    """Changes to transactions, each from its place in the log on. No read reaches a row while it is voided."""

    seq: Ints  # ascending
    target: Ints  # a transaction's seq
    cause: NDArray[np.integer]
    amount: Floats
    result: NDArray[np.integer]
    voided: NDArray[np.bool_]
    entities: NDArray[np.integer]
    kind: Sequence[str | None] | None = None


class Events(NamedTuple):
    """A stretch of the log."""

    transactions: Transactions | None = None
    facts: Facts | None = None
    amendments: Amendments | None = None
