"""Review and block thresholds. Admins set the scores, or else shares of traffic from which the scores follow."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from graphml.history.events import Floats
from scoring.db import bulk_sql
from scoring.events.clock import future_from, newest_time_of
from scoring.events.labels import current_fraud
from scoring.models import Decision, Fact, ScoringCursor, SourceRef, Thresholds, TrainedModel, Transaction, source_pk
from scoring.registry import trained_models
from scoring.sources.names import source_details

RECALIBRATED_EVERY = timedelta(days=7)
FEWEST_SCORES = 100
MOST_SCORES = 200_000


@dataclass(frozen=True)
class Band:
    """The recent transactions whose scores would earn one decision."""

    decision: Decision
    score_from: float | None  # None: nothing falls in it
    transactions: int
    share: float
    amount: float  # in the base currency
    known_fraud: int


@dataclass(frozen=True)
class ThresholdPreview:
    """What two thresholds would have done with the last seven days of transactions."""

    model: TrainedModel
    transactions: int
    block: Band
    review: Band
    allow: Band

    @property
    def bands(self) -> list[Band]:
        return [self.block, self.review, self.allow]


@dataclass(frozen=True)
class OverdueCalibration:
    """Thresholds that are a week old, or were set by another model's scores."""

    since: datetime
    suspends_blocking: bool
    cause: str
    has_failed: bool = False  # otherwise it waits for a worker

    @property
    def effect(self) -> str:
        if self.suspends_blocking:
            return "Blocking is suspended: what would be blocked is reviewed, until the thresholds are recalibrated."
        return "The thresholds have yet to be recalibrated, so the rates may be off their targets."

    def __str__(self) -> str:
        return f"{self.effect} {self.cause}"


def current_thresholds(source: SourceRef = None) -> Thresholds | None:
    return Thresholds.objects.filter(source=source_pk(source)).first()


def preview(review_rate: float, block_rate: float, source: SourceRef = None) -> ThresholdPreview:
    if not (review_rate >= 0 and block_rate >= 0 and review_rate + block_rate < 1):
        raise InputError("The review rate and the block rate are each zero or more, and together under 100%.")
    trained, rows = _scored_rows(source)
    if len(rows) < FEWEST_SCORES:
        raise InputError(
            f"The live model has scored {len(rows)} transactions of the last seven days, and a rate needs at least "
            f"{FEWEST_SCORES}."
        )
    scores = rows[:, 1]
    block_from = _lowest_within(scores, block_rate)
    blocked = 0 if block_from is None else float((scores >= block_from).mean())
    review_from = _lowest_within(scores, blocked + review_rate) if review_rate else None
    return _preview(trained, rows, review_from, block_from)


def preview_scores(review_from: float | None, block_from: float | None, source: SourceRef = None) -> ThresholdPreview:
    _check_scores(review_from, block_from)
    return _preview(*_scored_rows(source), review_from, block_from)


def set_rates(actor: User | None, review_rate: float, block_rate: float, source: SourceRef = None) -> Thresholds:
    require(actor, Permission.MANAGE_SYSTEM)
    planned = preview(review_rate, block_rate, source)
    with audit.locked():
        return _store_rates(actor, "thresholds.set", review_rate, block_rate, planned)


def set_scores(
    actor: User | None, review_from: float | None, block_from: float | None, source: SourceRef = None
) -> Thresholds:
    """With None, no score earns that decision. They hold for any model, and are never recalibrated."""
    require(actor, Permission.MANAGE_SYSTEM)
    _check_scores(review_from, block_from)
    with audit.locked():
        return _store(actor, "thresholds.set", source_pk(source), review_from=review_from, block_from=block_from)


def recalibrate_if_due(source: SourceRef = None) -> None:
    """Meet the rates again, weekly and once a promoted model has scored the recent transactions."""
    if (due := _due_thresholds(source)) is None:
        return
    try:
        planned = preview(*due.rates, source)
    except InputError:
        return  # `overdue_calibration` tells why, on the page, in the API and in a notice
    with audit.locked():
        if Thresholds.objects.filter(pk=due.pk, calibrated_at=due.calibrated_at).exists():  # no admin came between
            _store_rates(None, "thresholds.recalibrated", *due.rates, planned)


def overdue_calibration(source: SourceRef = None) -> OverdueCalibration | None:
    """Read from the record, so it holds for as long as its cause does."""
    due, trained = _due_thresholds(source), trained_models.live_model(source)
    if due is None or trained is None:
        return None
    is_other_model = due.model_id != trained.pk
    since = (trained.promoted_at or due.calibrated_at) if is_other_model else due.calibrated_at + RECALIBRATED_EVERY
    suspends_blocking = is_other_model and bool(due.block_rate)
    if ScoringCursor.objects.filter(source=due.source_id).exclude(rescore_from=None).exists():
        return OverdueCalibration(since, suspends_blocking, "The live model has yet to score the recent transactions.")
    try:
        preview(*due.rates, source)
    except InputError as error:
        return OverdueCalibration(since, suspends_blocking, str(error), has_failed=True)
    return OverdueCalibration(since, suspends_blocking, "The next scoring job has yet to run.")


def _due_thresholds(source: SourceRef) -> Thresholds | None:
    stored = Thresholds.objects.filter(source=source_pk(source)).exclude(model=None).first()
    if stored is None or stored.model != trained_models.live_model(source):
        return stored
    return stored if timezone.now() - stored.calibrated_at >= RECALIBRATED_EVERY else None


def _check_scores(review_from: float | None, block_from: float | None) -> None:
    if not all(score is None or 0 < score <= 1 for score in (review_from, block_from)):
        raise InputError("A threshold is a score above 0 and up to 1, such as 0.8.")
    if review_from is not None and block_from is not None and review_from > block_from:
        raise InputError("The score to review from is above the score to block from.")


def _scored_rows(source: SourceRef) -> tuple[TrainedModel, Floats]:
    if (trained := trained_models.live_model(source)) is None:
        raise InputError("No model is live, so there are no scores to set thresholds by. Train and promote one first.")
    return trained, _recent_scores(trained)


def _preview(
    trained: TrainedModel, rows: Floats, review_from: float | None, block_from: float | None
) -> ThresholdPreview:
    seqs, scores, amounts = rows.T
    facts = Fact.objects.filter(transaction__in=bulk_sql.among(seqs.astype(int).tolist()))
    is_fraud = np.isin(seqs, list(current_fraud(facts)))

    def band(decision: Decision, score_from: float | None, below: float | None) -> Band:
        inside = (scores >= (np.inf if score_from is None else score_from)) & (scores < (below or np.inf))
        count, frauds = int(inside.sum()), int(is_fraud[inside].sum())
        return Band(decision, score_from, count, count / max(len(rows), 1), float(amounts[inside].sum()), frauds)

    block, review = band(Decision.BLOCK, block_from, None), band(Decision.REVIEW, review_from, block_from)
    return ThresholdPreview(trained, len(rows), block, review, band(Decision.ALLOW, 0.0, review_from or block_from))


def _recent_scores(trained: TrainedModel) -> Floats:
    """A seq, score and amount in each row. Looked up from the transactions, where a join would read every score."""
    start = (newest_time_of(trained.source_id) or timezone.now()) - trained_models.RECENT
    recent = Transaction.objects.of_source(trained.source_id).filter(time__range=(start, future_from()))
    amounts = dict(recent.order_by("-time").values_list("seq", "base_amount")[:MOST_SCORES])
    condition, param = bulk_sql.in_condition("transaction_id", list(amounts))
    sql = f"SELECT transaction_id, probability FROM scoring_score WHERE {condition} AND model_id = %s ORDER BY id"
    scores = dict(bulk_sql.fetch(sql, [param, trained.pk]))
    return np.array([(seq, score, amounts[seq]) for seq, score in scores.items()]).reshape(-1, 3)


def _store_rates(
    actor: User | None, action: str, review_rate: float, block_rate: float, planned: ThresholdPreview
) -> Thresholds:
    scores = {"review_from": planned.review.score_from, "block_from": planned.block.score_from}
    rates = {"review_rate": review_rate, "block_rate": block_rate}
    return _store(actor, action, planned.model.source_id, **rates, model_id=planned.model.pk, **scores)


def _store(actor: User | None, action: str, source: int, **values: Any) -> Thresholds:
    thresholds = Thresholds(pk=source, source_id=source, calibrated_at=timezone.now(), **values)
    thresholds.save()
    audit.record(actor, action, None, **values, **source_details(source))
    return thresholds


def _lowest_within(scores: Floats, rate: float) -> float | None:
    """The lowest score that no more than this share of the scores reach. Equal scores are all in or all out."""
    first_left_out = np.sort(scores)[::-1][min(int(rate * len(scores) + 1e-6), len(scores) - 1)]
    above = scores[scores > first_left_out]
    return float(above.min()) if len(above) else None
