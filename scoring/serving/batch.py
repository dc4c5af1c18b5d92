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
from scoring.decisions.policy import NOT_SCORED
from scoring.decisions.thresholds import recalibrate_if_due
from scoring.events.log import last_seq
from scoring.features.columns import stored_columns
from scoring.features.history import current_history
from scoring.models import Answer, Score, ScoringCursor, TrainedModel, Transaction
from scoring.registry import trained_models
from scoring.registry.backfill import backfill_recent_scores, repair_fit_times
from scoring.registry.cursors import locked_cursor
from scoring.rules.file_rows import check_file_rows
from scoring.sources.mappings import mapping_of, required_version

ROWS_PER_STEP = 25_000


def score_pending(progress: Progress) -> dict[str, int]:
    """The "score" job: for each source what a promotion asked for and what is new, and then the rules."""
    repair_fit_times()
    scored, stored_to, failures = 0, last_seq(), []
    for trained in trained_models.live_models():
        try:
            backfill_recent_scores(trained)
            scored += _score_source(trained.source_id, stored_to, progress)
        except _ModelError as failure:  # as for a live payment, nothing else waits for a broken model
            failures.append(failure.cause)
        else:
            recalibrate_if_due(trained.source_id)
    check_file_rows(stored_to, progress)
    enqueue("rings")
    if failures:
        raise failures[0]
    return {"scored": scored}


class _ModelError(Exception):
    def __init__(self, cause: Exception) -> None:
        self.cause = cause


def _score_source(source: int, stored_to: int, progress: Progress) -> int:
    scored, done, backlog, cursors = 0, 0, None, ScoringCursor.objects.filter(source=source)
    while (cursor := cursors.first()) and (trained := trained_models.live_model(source)):
        if backlog is None or not backlog.is_for(cursor, trained):
            backlog = _Backlog(cursor, trained, done)
        seqs = backlog.next_step(cursor)
        if not seqs and not cursor.rescore_from:
            _pass_other_sources(cursor, stored_to)
            break
        last_score = last_score_id()
        unscored = _without_score(trained, seqs)
        if unscored:
            progress("Scoring", done / max(backlog.total, done + len(seqs)))
        try:
            scores = _scores(trained, unscored)
        except DatabaseError:
            raise
        except Exception as error:
            raise _ModelError(error) from error
        if _store(scores, seqs, trained, cursor, last_score):
            scored, done = scored + len(unscored), done + len(seqs)
    return scored


def _pass_other_sources(cursor: ScoringCursor, stored_to: int) -> None:
    """Or each run would look through their rows again. None up to `stored_to` is of the cursor's own source."""
    others = Transaction.objects.filter(seq__gt=cursor.scored_to, seq__lte=stored_to).exclude(source=cursor.source_id)
    if last := others.order_by("-seq").values_list("seq", flat=True).first():
        unmoved = ScoringCursor.objects.filter(pk=cursor.pk, scored_to=cursor.scored_to, rescore_from=None)
        unmoved.update(scored_to=last)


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


def awaits_score(row: Transaction) -> bool:
    """Whether the job will yet come to a row that has neither a score nor an answer."""
    cursor = ScoringCursor.objects.filter(source=row.source_id).first()
    if cursor is None or row.voided:
        return not row.voided
    return row.seq > cursor.scored_to or (cursor.rescore_from is not None and row.time >= cursor.rescore_from)


def _new(cursor: ScoringCursor) -> QuerySet[Transaction]:
    return Transaction.objects.filter(source=cursor.source_id, seq__gt=cursor.scored_to)


def _owed(cursor: ScoringCursor) -> Ints:
    """The recent transactions and those that were answered without a score, in log order."""
    if cursor.rescore_from is None:
        return np.zeros(0, np.int64)
    recent = (
        Transaction.objects.of_source(cursor.source_id)
        .filter(time__gte=cursor.rescore_from)
        .values_list("seq", flat=True)
    )
    unscored = Answer.objects.filter(probability=None, transaction__source=cursor.source_id, transaction__scores=None)
    if not cursor.source.moves_money:  # an event that came before any model was promised no score
        unscored = unscored.filter(reasons__icontains=NOT_SCORED)
    degraded = unscored.values_list("transaction", flat=True)
    seqs = np.union1d(*(np.fromiter(each.iterator(), np.int64) for each in (recent, degraded)))
    return np.asarray(seqs[seqs <= cursor.scored_to])


def _without_score(trained: TrainedModel, seqs: list[int]) -> list[int]:
    """Those whose newest score is not this model's. The API scores what it stores."""
    newest = newest_scores(seqs)
    return [seq for seq in seqs if seq not in newest or newest[seq][0] != trained.pk]


def _scores(trained: TrainedModel, seqs: list[int]) -> pl.DataFrame:
    if not seqs:
        return pl.DataFrame()
    trained_models.load(trained).check_mapping(mapping_of(required_version(trained.source_id)))
    scores = score_stored(trained, seqs).with_columns(created_at=to_micros(timezone.now()))
    return scores.with_columns(bulk_sql.as_time("created_at"))


def _store(scores: pl.DataFrame, seqs: list[int], trained: TrainedModel, read_at: ScoringCursor, after: int) -> bool:
    """Store scores and move the cursor past `seqs`, unless another run or a promotion came between."""
    with transaction.atomic():
        cursor = locked_cursor(trained.source_id) or read_at
        if model_to_dict(cursor) != model_to_dict(read_at) or trained_models.live_model(trained.source_id) != trained:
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
