"""Routing: which queue an alert is in, and its deadline."""

import logging
from datetime import timedelta

from django.db.models import F, QuerySet

from graphml.errors import InputError
from investigations.models import Alert, Queue
from investigations.queues.alert_rows import alert_values, alerts_meeting
from investigations.queues.conditions import conditions_by_source, queue_vocabularies
from scoring.db.bulk_sql import among

logger = logging.getLogger(__name__)


def route_alerts(alerts: QuerySet[Alert]) -> None:
    *special, default = queues = Queue.in_use()
    taken = _fill(special, alerts) if special else set()
    alerts.exclude(pk__in=among(taken)).exclude(queue=default).update(queue=default)
    for queue in queues:
        due = F("created_at") + timedelta(hours=queue.deadline_hours)
        alerts.filter(queue=queue).exclude(due_at=due).update(due_at=due)


def _fill(queues: list[Queue], alerts: QuerySet[Alert]) -> set[int]:
    """Move each alert to the first of these that it fits, and give the ids of all that fit one."""
    waiting = alert_values(alerts)
    vocabularies, taken = queue_vocabularies(), set[int]()
    for queue in queues:
        try:
            fitting = alerts_meeting(conditions_by_source(queue.when, vocabularies), waiting)
        except InputError as error:  # alerts must still be raised, and Settings shows the fault
            logger.warning("The queue %s takes no alerts. %s", queue, error)
            continue
        if moved := [alert["pk"] for alert in waiting if alert["pk"] in fitting and alert["queue"] != queue.pk]:
            Alert.objects.filter(pk__in=among(moved)).update(queue=queue)
        waiting = [alert for alert in waiting if alert["pk"] not in fitting]
        taken |= fitting
    return taken
