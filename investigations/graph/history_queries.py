"""The present history's queries, for pages and jobs. The database has no index from entity to transactions."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from graphml.clock import to_micros
from graphml.history.events import Ints
from graphml.history.queries import HistoryQueries
from investigations.sources import current_sources
from scoring.features.history import current_history


@contextmanager
def history_queries() -> Iterator[HistoryQueries]:
    with current_history() as history:
        yield HistoryQueries(history)


def newest_seqs(
    entity: int,
    count: int,
    *,
    links: Collection[str] | None = None,
    since: datetime | None = None,
    before: datetime | None = None,
) -> list[int]:
    """An entity's newest transactions in time order, on the links named or on any."""
    with history_queries() as queries:
        span = (None if time is None else to_micros(time) for time in (since, before))
        return list(queries.history.seqs[queries.rows(entity, links).between(*span).newest(count)].tolist())


def nouns_of(queries: HistoryQueries, rows: Ints) -> NDArray[np.str_]:
    """What each row is called."""
    sources = current_sources()
    by_number = np.array([sources.named(source.name).noun for source in queries.history.schema.sources])
    return by_number.take(queries.history.sources[rows])


def moves_money(queries: HistoryQueries, rows: Ints) -> NDArray[np.bool_]:
    by_number = np.array([source.moves_money for source in queries.history.schema.sources], np.bool_)
    return by_number.take(queries.history.sources[rows])
