"""The "explain" job, and asking it for one more explanation."""

import logging

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.progress import Progress, silent
from investigations.models import Explanation, Policy
from investigations.queue import open_alerts, todays_budget
from investigations.rows import in_chunks
from jobs.queue import enqueue
from scoring import registry
from scoring.history import current_history, stored_columns
from scoring.models import Score

logger = logging.getLogger(__name__)
State = Explanation.State


@transaction.atomic
def request_explanation(actor: User, score: Score) -> Explanation:
    """Have it computed ahead of all others, or again if it failed."""
    require(actor, Permission.WORK_CASES)
    Policy.lock()
    explanation, _ = Explanation.objects.get_or_create(score=score)
    if explanation.state in (State.WAITING, State.FAILED):
        explanation.state, explanation.requested, explanation.error = State.WAITING, True, ""
        explanation.save(update_fields=["state", "requested", "error"])
        audit.record(actor, "explanation.requested", None, transaction=score.transaction.external_id)
        enqueue("explain")
    return explanation


def top_reason(score_id: int) -> str:
    """The strongest reason for a score, once it is explained. A list joins `explanation__top_reason` instead."""
    return Explanation.objects.filter(score=score_id).values_list("top_reason", flat=True).first() or ""


def explain_alerts(progress: Progress = silent) -> None:
    """Explain what people have asked for, then the top transaction of each alert within the budget, best first."""
    done = 0
    # The queue is read again after each one, since requests and new scores arrive meanwhile.
    while waiting := _waiting():
        progress("Explaining alerts", done / (done + len(waiting)))
        _explain(Explanation.objects.select_related("score__model", "score__transaction").get(score=waiting[0]))
        done += 1


def _waiting() -> list[int]:
    """Ids of the scores that await an explanation, most urgent first."""
    top = open_alerts().values_list("top_score", "top_score__explanation")[: todays_budget().left]
    rank = {score: place for place, (score, _) in enumerate(top)}
    for chunk in in_chunks(Explanation(score_id=score) for score, stored in top if score and not stored):
        Explanation.objects.bulk_create(chunk, ignore_conflicts=True)
    waiting = Explanation.objects.filter(state=State.WAITING).order_by("pk").values_list("score", "requested")
    return [score for score, _ in sorted(waiting, key=lambda row: (not row[1], rank.get(row[0], len(rank))))]


def _explain(explanation: Explanation) -> None:
    score = explanation.score
    try:
        model = registry.load(score.model)
        if model.has_network:
            from graphml.explain.edges import explain_links

            with current_history() as history:
                then = history.at(score.cutoff)
                weights = explain_links(model, then, score.transaction_id, stored_columns)
            explanation.links = [
                {"transaction": int(each.transaction), "link": each.link, "weight": float(each.weight)}
                for each in weights
            ]
        explanation.state = State.READY
    except Exception as error:  # one failure must not hold up the other alerts
        logger.exception("Score %s could not be explained.", score.pk)
        explanation.state, explanation.error = State.FAILED, str(error) or type(error).__name__
    explanation.save(update_fields=["state", "links", "error"])
