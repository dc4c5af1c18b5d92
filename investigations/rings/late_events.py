"""The suspects that borrow from an event which was stored after them, so that their ties have changed."""

import numpy as np
from django.db.models import Q

from graphml.history.borrowing import borrowing_rows
from graphml.history.index import History
from graphml.history.layout import LENT, PARTY
from investigations.rings.changeset import Changeset
from scoring.db.bulk_sql import among
from scoring.models import Score

EVENTS_AT_ONCE = 20_000


def suspects_of_late_events(history: History, changeset: Changeset) -> set[int]:
    """Their seqs. Rows of this changeset are left out, since they are read with its events anyway."""
    links, found = history.index.links, set[int]()
    first, end = np.searchsorted(history.seqs, [changeset.seqs.start, changeset.seqs.stop]).tolist()
    for side in np.unique(links[links[:, LENT] != 0, PARTY]).tolist():
        for start in range(first, end, EVENTS_AT_ONCE):  # rows of other sources are blank on the side, and lend nothing
            rows = np.arange(start, min(start + EVENTS_AT_ONCE, end))
            borrowing = borrowing_rows(history.index, rows, side, changeset.now + 1)
            found.update(history.seqs[borrowing[borrowing < first]].tolist())
    if not found:
        return found
    matters = Q(probability__gte=changeset.threshold) | Q(transaction__ring_member__isnull=False)
    return set(Score.objects.filter(matters, transaction__in=among(found)).values_list("transaction", flat=True))
