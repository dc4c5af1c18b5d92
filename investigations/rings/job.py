"""The "rings" job: new scores and labels become rings and alerts."""

from datetime import datetime

from django.db import transaction

from graphml.progress import Progress, silent
from investigations.graph.lists import entity_uses
from investigations.models import Policy, RingCursor
from investigations.raising.appraisal import appraise_alerts, recent_fraud_by_entity
from investigations.raising.gathering import gather_alerts
from investigations.rings.news import Position, await_labels, read_news
from jobs.queue import enqueue
from scoring.clock import newest_time
from scoring.log import last_seq
from scoring.registry import RECENT
from scoring.scores import last_score_id

SCORES_PER_STEP = 200_000


def update_stored_rings(progress: Progress = silent) -> None:
    """Catch up with new scores, new labels and a changed threshold. Each step commits together with the cursor."""
    changed = False
    while True:
        start = Position.stored()
        threshold = Policy.current().threshold
        last_score = last_score_id()
        goal = (min(last_score, start.last_score + SCORES_PER_STEP), last_seq(), threshold)
        now = newest_time()
        if start[:3] == goal or not last_score or now is None:
            break
        progress("Finding rings", start.last_score / last_score)
        changed |= _advance(start, *goal, now)
        if goal[0] == last_score:
            break
    if changed:
        enqueue("explain")


def _advance(start: Position, last_score: int, last_event: int, threshold: float, now: datetime) -> bool:
    """Returns whether any alert was touched."""
    from investigations.rings.changes import plan_changes, store_plan

    news = read_news(start, last_score, last_event, threshold, now)
    plan = plan_changes(news, last_score, threshold, now)
    fraud_on = recent_fraud_by_entity(now)  # here, since on SQLite live requests wait for the transaction below
    uses = entity_uses()
    with transaction.atomic():
        Policy.lock()
        if Position.stored() != start:
            return False  # another run got here first
        in_play, alerts = gather_alerts(news, store_plan(plan), plan.same_payees, threshold, recent_from=now - RECENT)
        appraise_alerts(alerts, uses, fraud_on)
        await_labels(in_play, now)
        RingCursor(pk=1, last_score=last_score, last_event=last_event, threshold=threshold, now=now).save()
    return bool(alerts)
