"""Shadow scoring: a challenger scores new transactions beside the live model, in a worker and to no effect."""

import time

import numpy as np
from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from graphml.progress import Progress
from scoring.db import bulk_sql
from scoring.events.log import last_seq
from scoring.features.history import current_history
from scoring.models import Shadow, ShadowScore, TrainedModel, Transaction
from scoring.registry import trained_models
from scoring.registry.evaluations import team_budget
from scoring.serving.batch import last_score_id, newest_scores, score_stored

ROWS_PER_STEP = 2_000  # the live model's jobs wait for the history meanwhile
MOST_JUDGED = 50_000
# Judging reads all those rows again, so it waits for changes that number a tenth of them, or for an hour.
GROWTH, PATIENCE_SECONDS = 0.1, 3600


def shadow_of(trained: TrainedModel) -> Shadow | None:
    return trained.shadows.order_by("pk").last()


def start_shadow(actor: User | None, trained: TrainedModel) -> None:
    """Score in shadow from the next transaction on. It takes the place of its source's other shadow."""
    require(actor, Permission.MANAGE_SYSTEM)
    trained_models.check_files(trained)
    with audit.locked():
        if trained_models.live_model(trained.source_id) == trained:
            raise InputError(f"Model {trained.pk} is live, so it scores every transaction already.")
        if other := Shadow.objects.filter(source=trained.source_id, is_on=True).first():
            if other.model == trained:
                return
            stop_shadow(actor, other.model)
        Shadow.objects.create(model=trained, source_id=trained.source_id, scored_to=last_seq())
        audit.record(actor, "model.shadow_started", trained, name=trained.name)


def stop_shadow(actor: User | None, trained: TrainedModel) -> None:
    require(actor, Permission.MANAGE_SYSTEM)
    with audit.locked():
        if trained.shadows.filter(is_on=True).update(is_on=False, ended_at=timezone.now()):
            audit.record(actor, "model.shadow_stopped", trained, name=trained.name)


def score_in_shadow(progress: Progress) -> dict[str, int]:
    """The "shadow" job."""
    sources = Shadow.objects.filter(is_on=True).order_by("source").values_list("source", flat=True)
    return {"scored": sum(_score_source(source, progress) for source in list(sources))}


def _score_source(source: int, progress: Progress) -> int:
    scored, newest = 0, last_seq()
    while shadow := Shadow.objects.filter(source=source, is_on=True).select_related("model").first():
        pending = Transaction.objects.filter(source=source, seq__gt=shadow.scored_to, seq__lte=newest).order_by("seq")
        if not (seqs := list(pending.values_list("seq", flat=True)[:ROWS_PER_STEP])):
            _compare_with_live(shadow)
            break
        progress("Scoring in shadow", scored / (scored + newest - shadow.scored_to))
        try:
            scores = score_stored(shadow.model, seqs)
        except InputError as error:  # the cursor waits for it to be put right
            Shadow.objects.filter(pk=shadow.pk).update(problem=str(error))
            if str(error) != shadow.problem:
                raise  # a failed job tells the admins, once
            break
        with transaction.atomic():
            unmoved = Shadow.objects.filter(pk=shadow.pk, is_on=True, scored_to=shadow.scored_to)
            if unmoved.update(scored_to=seqs[-1], problem=""):
                bulk_sql.insert(ShadowScore, scores)
                scored += len(seqs)
    return scored


def _is_outdated(shadow: Shadow, now: dict[str, float]) -> bool:
    then = shadow.judged_on
    if not isinstance(then, dict) or then["budget"] != now["budget"]:
        return True
    changes, has_waited = now["changes"] - then["changes"], now["at"] - then["at"] >= PATIENCE_SECONDS
    return bool(changes > (0 if has_waited else GROWTH * (shadow.result or {}).get("rows", 0)))


def _compare_with_live(shadow: Shadow) -> None:
    from graphml.evaluation.challenger import compare_scores

    budget = team_budget()
    judged_on = {"changes": last_seq() + last_score_id(), "budget": budget, "at": time.time()}
    if not _is_outdated(shadow, judged_on):
        return
    newest = shadow.model.shadow_scores.order_by("-transaction_id")[:MOST_JUDGED]
    ours = dict(newest.values_list("transaction_id", "probability"))
    theirs = {seq: score for seq, (model, score) in newest_scores(list(ours)).items() if model != shadow.model_id}
    if seqs := sorted(theirs):
        challenger, live = (np.array([scores[seq] for seq in seqs]) for scores in (ours, theirs))
        with current_history() as history:
            result = compare_scores(history, history.rows_of(np.array(seqs)), challenger, live, budget)
        Shadow.objects.filter(pk=shadow.pk).update(result=result, judged_on=judged_on)
