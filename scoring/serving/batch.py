"""Scoring stored transactions with the live model, along a durable cursor."""

from functools import partial

import numpy as np
import polars as pl
from django.db import DatabaseError, transaction
from django.db.models import Max, QuerySet
from django.forms import model_to_dict
from django.utils import timezone

from graphml.clock import to_micros
from graphml.history.events import Ints
from graphml.progress import Progress
from jobs.queue import enqueue
from scoring.db import bulk_sql
from scoring.decisions.thresholds import recalibrate_if_due
from scoring.events.log import last_seq
from scoring.features.columns import stored_columns
from scoring.features.history import current_history
from scoring.models import Answer, Score, ScoringCursor, TrainedModel, Transaction
from scoring.registry import trained_models
from scoring.registry.backfill import backfill_recent_scores, repair_fit_times
from scoring.rules.file_rows import check_file_rows
from scoring.sources.mappings import mapping_of, required_version

ROWS_PER_STEP = 25_000


def score_pending(progress: Progress) -> dict[str, int]:
    """The "score" job: first what a promotion asked for, then the scores and rules of all that is new."""
    repair_fit_times()
    backfill_recent_scores()
    scored, done, backlog, stored_to = 0, 0, None, last_seq()
    while (cursor := ScoringCursor.objects.first()) and (trained := trained_models.live_model()):
        if backlog is None or not backlog.is_for(cursor, trained):
            backlog = _Backlog(cursor, trained, done)
        seqs = backlog.next_step(cursor)
        if not seqs and not cursor.rescore_from:
            break
        last_score = last_score_id()
        unscored = _without_score(trained, seqs)
        if unscored:
            progress("Scoring", done / max(backlog.total, done + len(seqs)))
        try:
            scores = _scores(trained, unscored)
        except Exception as error:
            if not isinstance(error, DatabaseError):  # as for a live payment, the rules don't wait for a broken model
                check_file_rows(stored_to, progress)
                enqueue("rings")
            raise
        if _store(scores, seqs, trained, cursor, last_score):
            scored, done = scored + len(unscored), done + len(seqs)
    check_file_rows(stored_to, progress)
    recalibrate_if_due()
    enqueue("rings")
    return {"scored": scored}


def last_score_id() -> int:
    """0 if nothing is scored."""
    return int(Score.objects.aggregate(last=Max("pk", default=0))["last"])


def newest_scores(seqs: list[int]) -> dict[int, tuple[int, float]]:
    """The model's id and the probability, for those that have a score."""
    sql = "SELECT transaction_id, model_id, probability FROM scoring_score"
    return {seq: (model, score) for seq, model, score in bulk_sql.fetch_in(sql, "transaction_id", seqs, "ORDER BY id")}


def score_stored(trained: TrainedModel, seqs: list[int]) -> pl.DataFrame:
    """The columns that Score and ShadowScore have in common. Nothing is written."""
    model = trained_models.load(trained)
    with current_history(model.schema) as history:
        columns = partial(stored_columns, cutoff=history.cutoff)
        probabilities = model.score(history, np.array(seqs, dtype=np.int64), columns)
        scores = pl.DataFrame({"transaction_id": seqs, "probability": probabilities})
        return scores.with_columns(model_id=trained.pk, cutoff=history.cutoff)


class _Backlog:
    """The transactions that await a score. A promotion's are looked up once: the database can't step through by seq."""

    def __init__(self, cursor: ScoringCursor, trained: TrainedModel, done: int) -> None:
        self._promotion = trained.pk, trained.promoted_at, cursor.rescore_from
        self._owed = _owed(cursor)
        self.total = done + int((self._owed > cursor.rescored_to).sum()) + _new(cursor).count()

    def is_for(self, cursor: ScoringCursor, trained: TrainedModel) -> bool:
        return self._promotion == (trained.pk, trained.promoted_at, cursor.rescore_from)

    def next_step(self, cursor: ScoringCursor) -> list[int]:
        if cursor.rescore_from:
            return list(self._owed[self._owed.searchsorted(cursor.rescored_to, "right") :][:ROWS_PER_STEP].tolist())
        return list(_new(cursor).order_by("seq").values_list("seq", flat=True)[:ROWS_PER_STEP])


def _new(cursor: ScoringCursor) -> QuerySet[Transaction]:
    return Transaction.objects.filter(seq__gt=cursor.scored_to)


def _owed(cursor: ScoringCursor) -> Ints:
    """The recent transactions and those that were answered without a score, in log order."""
    if cursor.rescore_from is None:
        return np.zeros(0, np.int64)
    recent = Transaction.objects.filter(time__gte=cursor.rescore_from).values_list("seq", flat=True)
    degraded = Answer.objects.filter(probability=None, transaction__scores=None).values_list("transaction", flat=True)
    seqs = np.union1d(*(np.fromiter(each.iterator(), np.int64) for each in (recent, degraded)))
    return np.asarray(seqs[seqs <= cursor.scored_to])


def _without_score(trained: TrainedModel, seqs: list[int]) -> list[int]:
    """Those whose newest score is not this model's. The API scores what it stores."""
    newest = newest_scores(seqs)
    return [seq for seq in seqs if seq not in newest or newest[seq][0] != trained.pk]


def _scores(trained: TrainedModel, seqs: list[int]) -> pl.DataFrame:
    if not seqs:
        return pl.DataFrame()
    trained_models.load(trained).check_mapping(mapping_of(required_version()))
    scores = score_stored(trained, seqs).with_columns(created_at=to_micros(timezone.now()))
    return scores.with_columns(bulk_sql.as_time("created_at"))


def _store(scores: pl.DataFrame, seqs: list[int], trained: TrainedModel, read_at: ScoringCursor, after: int) -> bool:
    """Store scores and move the cursor past `seqs`, unless another run or a promotion came between."""
    with transaction.atomic():
        cursor = ScoringCursor.objects.select_for_update().get()
        if model_to_dict(cursor) != model_to_dict(read_at) or trained_models.live_model() != trained:
            return False
        if not seqs:
            cursor.rescore_from = None
        elif cursor.rescore_from:
            cursor.rescored_to = seqs[-1]
        else:
            cursor.scored_to = seqs[-1]
        # A row that a request had stored but not yet answered has got its score from that request meanwhile.
        answered = list(Score.objects.filter(pk__gt=after).values_list("transaction", flat=True))
        bulk_sql.insert(Score, scores.filter(~pl.col("transaction_id").is_in(answered)) if scores.height else scores)
        cursor.save()
    return True
