"""A few sentences on why transactions were flagged, quick enough for a live answer."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import polars as pl

from graphml.history.events import Ints
from scoring.db import bulk_sql

if TYPE_CHECKING:
    from graphml.history.index import History
    from graphml.models.columns import Columns
    from graphml.models.model import Model


def entity_values(ids: Iterable[int]) -> dict[int, str]:
    condition, param = bulk_sql.among("id", pl.Series(list(set(ids)), dtype=pl.Int64))
    return dict(bulk_sql.fetch(f"SELECT id, value FROM scoring_entity WHERE {condition}", [param]))


def brief_reasons(model: "Model", history: "History", seqs: Ints, columns: "Columns") -> list[list[str]]:
    """Up to three for each transaction. They cost far more than a score, so ask only for flagged ones."""
    from graphml.explain import reasons

    if not len(seqs):
        return []
    names = entity_values(history.entities[history.rows_of(seqs)].ravel().tolist())
    return reasons.brief_reasons(model, history, seqs, columns, names)
