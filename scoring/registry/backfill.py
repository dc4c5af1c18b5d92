"""The backfill of the live model's scores on the last seven days, when the data's "now" moves back.

It does so when the newest rows are taken back, and on the upgrade of a home in which rows from the future had moved it.
"""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from scoring.events.clock import future_from, newest_time_of
from scoring.models import Score, ScoringCursor, TrainedModel, Transaction
from scoring.registry.cursors import locked_cursor
from scoring.registry.trained_models import RECENT

ROWS_PROBED = 20


def repair_fit_times() -> None:
    """A model that was told to fit until a time in the future fitted all that was stored."""
    for trained in TrainedModel.objects.filter(fit_until__gt=future_from()):
        stored = Transaction.objects.of_source(trained.source_id).filter(
            seq__lte=trained.cutoff, time__lte=timezone.now()
        )
        trained.fit_until = stored.order_by("-time").values_list("time", flat=True).first() or trained.created_at
        trained.save(update_fields=["fit_until"])


def backfill_recent_scores(trained: TrainedModel) -> None:
    """Have the last seven days scored, if this live model's scores begin later than they do."""
    source = trained.source_id
    cursor, now = ScoringCursor.objects.filter(source=source).first(), newest_time_of(source)
    if cursor is None or now is None:
        return
    start = now - RECENT
    if cursor.rescore_from and cursor.rescore_from <= start:
        return
    recent = Transaction.objects.of_source(source).filter(time__range=(start, now))
    oldest = recent.order_by("time").values_list("seq", flat=True)
    passed = {seq for seq in oldest[:ROWS_PROBED] if seq <= cursor.scored_to}
    scores = Score.objects.filter(transaction__in=passed, model=trained)
    if passed == set(scores.values_list("transaction", flat=True)):
        return
    _rescore_from(source, start)


def backfill_scores(seqs: Collection[int]) -> None:
    """Have those of the last seven days scored that lack a score, since they were voided when their turn came."""
    for source in ScoringCursor.objects.values_list("source", flat=True) if seqs else ():
        if (now := newest_time_of(source)) is None:
            continue
        unscored = Transaction.objects.filter(source=source, seq__in=seqs, time__gte=now - RECENT, scores=None)
        if start := unscored.order_by("time").values_list("time", flat=True).first():
            _rescore_from(source, start)


@transaction.atomic
def _rescore_from(source: int, start: datetime) -> None:
    if cursor := locked_cursor(source):
        cursor.rescore_from, cursor.rescored_to = min(start, cursor.rescore_from or start), 0
        cursor.save()
