"""A few sentences on why transactions were flagged, quick enough for a live answer."""

from typing import TYPE_CHECKING

from graphml.history.events import Ints
from scoring.events.entities import EntityValues

if TYPE_CHECKING:
    from graphml.history.index import History
    from graphml.models.column_encoder import Columns
    from graphml.models.model import Model


def brief_reasons(model: "Model", history: "History", seqs: Ints, columns: "Columns") -> list[list[str]]:
    """Up to three for each transaction. They cost far more than a score, so ask only for flagged ones."""
    from graphml.explain import reasons

    if not len(seqs):
        return []
    names = EntityValues(history.entities[history.rows_of(seqs)].ravel().tolist())
    return reasons.brief_reasons(model, history, seqs, columns, names)
