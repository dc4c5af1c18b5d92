"""Each model's report, and its comparison with the live one, on rows that they were not fitted on."""

import logging
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.module_loading import import_string

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_micros
from graphml.errors import InputError
from graphml.evaluation.challenger_verdict import FEWEST_FRAUDS
from graphml.history.events import Floats, Ints
from graphml.progress import Progress, part_of
from jobs.models import Job
from jobs.queue import enqueue
from scoring.events.labels import current_fraud
from scoring.events.log import last_seq
from scoring.features.history import current_history
from scoring.models import Comparison, Evaluation, Fact, Shadow, Source, TrainedModel
from scoring.registry import trained_models

if TYPE_CHECKING:
    from graphml.models.model import Model

logger = logging.getLogger(__name__)

REPEATED_AFTER = timedelta(days=1)
REST_AFTER_FAILURE = timedelta(hours=1)
CHALLENGERS_KEPT_CURRENT = 2
NOTHING_HELD_OUT = "No stored transaction is newer than those that it was fitted on. It is evaluated once some are."


@dataclass
class EvaluationResults:
    """A model's evaluation and its comparisons with the live one, not yet saved."""

    evaluation: Evaluation
    comparisons: list[Comparison] = field(default_factory=list)

    @transaction.atomic
    def save(self) -> None:
        self.evaluation.save()
        for each in self.comparisons:
            latest = {"result": each.result, "at": each.at}
            Comparison.objects.update_or_create(challenger=each.challenger, live=each.live, defaults=latest)


def team_budget() -> int:
    """Reviews a day."""
    return int(import_string(settings.TEAM_BUDGET)())


def evaluation_of(trained: TrainedModel) -> Evaluation | None:
    return Evaluation.objects.filter(model=trained).first()


def pending_evaluation(trained: TrainedModel) -> Job | None:
    unfinished = [Job.State.QUEUED, Job.State.RUNNING]
    return Job.objects.filter(kind="evaluate", state__in=unfinished, params__model=trained.pk).first()


@transaction.atomic
def request_evaluation(actor: User | None, trained: TrainedModel) -> Job:
    require(actor, Permission.MANAGE_SYSTEM)
    audit.record(actor, "model.evaluation_requested", trained, name=trained.name)
    return enqueue("evaluate", actor, model=trained.pk)


def evaluate(progress: Progress, model: int) -> None:
    """The "evaluate" job."""
    trained = TrainedModel.objects.get(pk=model)
    before = evaluation_of(trained)
    results = evaluate_model(trained, None, progress)
    results.save()
    failure = _failure(results.evaluation)
    if failure and not (before and before.problem == failure):
        raise InputError(failure)  # a failed job tells the admins, once


def evaluate_model(trained: TrainedModel, model: "Model | None", progress: Progress) -> EvaluationResults:
    """`trained` may be unsaved, with its `model` given. A failure is a result: it must not cost a finished training."""
    live = trained_models.live_model(trained.source_id)
    evaluation = Evaluation(model=trained, budget=team_budget(), live=live, cutoff=last_seq())
    results = EvaluationResults(evaluation)
    try:
        _fill(results, trained, model or trained_models.load(trained), progress)
    except InputError as error:
        evaluation.problem = str(error)
    except DatabaseError:
        raise
    except Exception as error:
        logger.exception("A model could not be evaluated")
        evaluation.problem = f"The evaluation failed with {type(error).__name__}. The worker's log has the cause."
    return results


def request_due_evaluations() -> None:
    """Keep those of the live model, the shadow and the newest challengers up with labels, budget and promotions."""
    failed = Q(state=Job.State.FAILED, finished_at__gt=timezone.now() - REST_AFTER_FAILURE)
    if Job.objects.filter(Q(finished_at=None) | failed, kind="evaluate").exists():
        return
    for source in Source.objects.all():
        _request_due_of(source)


def _request_due_of(source: Source) -> None:
    live, budget, newest = trained_models.live_model(source), team_budget(), last_seq()
    unpromoted = TrainedModel.objects.filter(source=source, promoted_at=None)
    challengers = unpromoted.filter(pk__gt=live.pk if live else 0).order_by("-pk")
    wanted = [
        *challengers.values_list("pk", flat=True)[:CHALLENGERS_KEPT_CURRENT],
        *Shadow.objects.filter(source=source, is_on=True).values_list("model", flat=True),
    ]
    current = Evaluation.objects.filter(Q(model__in=wanted) | Q(model=live)).select_related("model").defer("report")
    for each in current:
        has_new_rival = live is not None and live.pk not in (each.model_id, each.live_id)
        needs_retry = _failure(each) and timezone.now() - each.at > REST_AFTER_FAILURE
        if needs_retry or has_new_rival or each.budget != budget or (each.cutoff < newest and _is_outdated(each)):
            enqueue("evaluate", model=each.model_id)


def _failure(evaluation: Evaluation) -> str:
    return "" if evaluation.problem == NOTHING_HELD_OUT else evaluation.problem


def _is_outdated(evaluation: Evaluation) -> bool:
    if timezone.now() - evaluation.at > REPEATED_AFTER:
        return True
    new = Fact.objects.filter(seq__gt=evaluation.cutoff, transaction__source=evaluation.model.source_id)
    held_out = new.filter(transaction__time__gt=evaluation.model.held_out_after)
    return len(current_fraud(held_out)) >= max(FEWEST_FRAUDS, evaluation.frauds)


def _fill(results: EvaluationResults, trained: TrainedModel, model: "Model", progress: Progress) -> None:
    from graphml.evaluation.held_out import held_out_report, held_out_rows
    from scoring.features.first_known import first_known

    evaluation = results.evaluation
    live = evaluation.live
    progress("Evaluating the model", 0)
    with first_known(model.schema, trained.source_id) as (history, columns):
        rows = held_out_rows(history, to_micros(trained.held_out_after), model.mapping.source)
        seqs = history.seqs[rows]
        scores = model.score(history, seqs, columns, _with_step("Evaluating the model", part_of(progress, 0, 0.4)))
    if live is not None and live != trained:
        comparing = _with_step("Comparing with the live model", part_of(progress, 0.4, 0.8))
        if problem := trained_models.files_problem(live):
            evaluation.problem = f"It could not be compared with the live model. {problem}"
        else:
            ours, theirs = _compare(trained, model, live, (seqs, scores), evaluation.budget, comparing)
            results.comparisons = [
                Comparison(challenger=trained, live=live, result=ours),
                Comparison(challenger=live, live=trained, result=theirs),
            ]
    if not len(rows):
        evaluation.problem = evaluation.problem or NOTHING_HELD_OUT
        return
    with current_history(model.schema) as history:  # money is counted as it turned out
        reporting = _with_step("Writing the evaluation report", part_of(progress, 0.8, 1))
        evaluation.report = held_out_report(history, columns, model, rows, scores, evaluation.budget, reporting)
    evaluation.frauds = evaluation.report["test"]["frauds"]


def _compare(
    trained: TrainedModel,
    model: "Model",
    live: TrainedModel,
    scored: tuple[Ints, Floats],
    budget: int,
    progress: Progress,
) -> list[dict[str, Any]]:
    """The model as the challenger, and then the other way round. Each reads the history by its own mapping."""
    from graphml.evaluation.challenger import compare_scores
    from graphml.evaluation.held_out import held_out_rows
    from scoring.features.first_known import first_known

    rival = trained_models.load(live)
    # A model that learnt from no label is not flattered by the rows that it has seen.
    taught = [each for each in (trained, live) if not each.metrics.get("unsupervised")] or [trained, live]
    with first_known(model.schema, trained.source_id) as (history, columns):
        last_fitted = to_micros(max(each.held_out_after for each in taught))
        seqs = history.seqs[held_out_rows(history, last_fitted, model.mapping.source)]
        ours, known = np.empty(len(seqs)), np.isin(seqs, scored[0])
        ours[known] = scored[1][np.searchsorted(scored[0], seqs[known])]
        ours[~known] = model.score(history, seqs[~known], columns)
    with first_known(rival.schema, live.source_id) as (history, columns):
        theirs = rival.score(history, seqs, columns, progress)
    with current_history() as history:
        rows = history.rows_of(seqs)
        return [compare_scores(history, rows, one, other, budget) for one, other in ((ours, theirs), (theirs, ours))]


def _with_step(step: str, progress: Progress) -> Progress:
    return lambda _, done: progress(step, done)
