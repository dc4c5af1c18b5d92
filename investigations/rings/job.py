"""The "rings" job: new scores, hits, labels and amendments become rings and alerts."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import Min
from django.db.models.functions import Least
from django.utils import timezone

from graphml.clock import to_micros
from graphml.progress import Progress, silent
from investigations.alert_generation.context import open_alerts_by, read_alert_context
from investigations.alert_generation.grouping import group_into_alerts
from investigations.alert_generation.hot_payees import find_hot_payees
from investigations.alert_generation.priority import recount_closed, update_priorities
from investigations.alert_generation.rule_hits import raise_rule_alerts, waiting_hits
from investigations.alert_generation.series import join_series
from investigations.alert_generation.watched import alert_on_watched, alerting_entries
from investigations.alerts.revisions import record_changes
from investigations.graph.history_queries import history_queries
from investigations.models import Alert, AlertItem, Policy, RingCursor
from investigations.rings.changeset import CursorPosition, await_labels, next_position, read_changeset
from investigations.rings.corrections import reinstate_corrected_rows
from investigations.transactions import alerts_containing, seqs_in_alerts
from jobs.queue import enqueue
from scoring.db.bulk_sql import among
from scoring.events.clock import future_from, newest_time
from scoring.events.log import last_seq
from scoring.models import Score
from scoring.registry.trained_models import RECENT
from scoring.serving.batch import last_score_id

WRITES_PER_STEP = 1000  # suspicious scores, labels or amendments


def update_stored_rings(progress: Progress = silent) -> None:
    """Catch up with scores, labels, amendments and the threshold. Each step commits together with the cursor."""
    if waiting_hits().exists() or alerting_entries().exists():
        _recount_around(reinstate_corrected_rows(), newest_time() or timezone.now())
        alert_on_watched()
        raise_rule_alerts()
    last_score, last_event, threshold = last_score_id(), last_seq(), Policy.current().threshold
    if not last_score and not AlertItem.objects.exists():  # an alert that was opened by hand needs no score
        return
    now = newest_time() or timezone.now()  # all may have been taken back
    goal = CursorPosition(last_score, last_event, threshold, now)
    largest, changed, reinstated = 0, False, False
    while True:
        stored = CursorPosition.stored()
        if stored and stored.now > future_from():
            _rewind_from_the_future(now)
            continue
        start = stored or _beginning(goal)
        # Where another run is ahead, it has seen all that this one has.
        if start[:3] == goal[:3] or start.last_score > goal.last_score or start.last_event > goal.last_event:
            break
        if not reinstated:  # before any step reads their scores, which would raise an alert
            _recount_around(reinstate_corrected_rows(), now)
            reinstated = True
        progress("Finding rings", start.last_score / max(goal.last_score, 1))
        # An alert is read whole each time that it grows, so a huge one has to grow by strides.
        stop = next_position(start, goal, max(WRITES_PER_STEP, largest))
        largest = _run_step(stored, start, stop, is_partial=start.last_score < stop.last_score < goal.last_score)
        changed |= largest > 0
    if changed:
        enqueue("explain")


def _recount_around(returned: Collection[int], now: datetime) -> None:
    """The rings and the decided alerts to which these rows have returned."""
    from investigations.rings.updates import describe_rings_of, store_descriptions

    if not returned:
        return
    with history_queries() as queries:
        descriptions = describe_rings_of(queries, returned, to_micros(now))
    alerts = alerts_containing(returned)
    context = read_alert_context(seqs_in_alerts(alerts))
    with transaction.atomic():
        Policy.lock()
        store_descriptions(descriptions, grown=())
        recount_closed(alerts, context)


def _beginning(goal: CursorPosition) -> CursorPosition:
    """Earlier events matter only to the transactions that are in alerts already."""
    first_item = AlertItem.objects.aggregate(first=Min("pk", default=goal.last_event))["first"]
    return goal._replace(last_score=0, last_event=min(first_item, goal.last_event))


def _rewind_from_the_future(now: datetime) -> None:
    """Have the recent scores read again: while "now" lay in the future, no change of threshold reached them."""
    ahead = RingCursor.objects.filter(now__gt=future_from())
    recent = Score.objects.filter(transaction__time__gte=now - RECENT)
    first_score = recent.aggregate(first=Min("pk", default=1))["first"]
    with transaction.atomic():
        Policy.lock()
        ahead.update(now=now, last_score=Least("last_score", first_score - 1))


def _run_step(stored: CursorPosition | None, start: CursorPosition, stop: CursorPosition, is_partial: bool) -> int:
    """Returns the size of the largest alert that was touched. Little is read once the database is locked."""
    from investigations.rings.updates import plan_changes, store_plan

    changeset = read_changeset(start, stop, is_partial)
    with history_queries() as queries:
        plan = plan_changes(queries, changeset)
        hot = find_hot_payees(queries, changeset, plan.ringed)
        on_frauds = queries.entities(queries.rows_of(changeset.frauds)).ravel().tolist()
        near_fraud = open_alerts_by(entity=among({*on_frauds, *changeset.amended.near_fraud}))
    subjects = {*hot.payees, *filter(None, near_fraud.values())}
    amended = alerts_containing(changeset.amended.in_casework | changeset.first_scored)
    on_marked = alerts_containing(plan.marked)  # their summaries may name the entity
    seqs = {*changeset.affected, *plan.moved, *hot.payments, *seqs_in_alerts(amended | on_marked)}
    context = read_alert_context(seqs, subjects, plan.stored_rings)
    with transaction.atomic():
        Policy.lock()
        if CursorPosition.stored() != stored:
            return 0  # another run got here first
        if amended:  # before the voided rows leave them
            record_changes(Alert.objects.filter(pk__in=among(amended)))
        affected, alerts = group_into_alerts(changeset, store_plan(plan), plan.moved, hot)
        alerts |= join_series(alerts)
        largest = update_priorities([*alerts, *near_fraud, *on_marked], context)
        recount_closed(amended, context)
        await_labels(affected, stop.now)
        RingCursor(pk=1, **stop._asdict()).save()
    return largest
