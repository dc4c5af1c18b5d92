"""The worker's polling of the database: it starts the rings and webhook jobs, and renews history snapshots.

The broker wakes a worker for jobs that someone enqueues, but a live request enqueues nothing, so only polling finds
its scores. These two jobs are run from here, and so go on while the broker is down.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from django.db import close_old_connections, connection
from django.db.models import Q
from django.utils import timezone

from investigations.alert_generation.rule_hits import waiting_hits
from investigations.models import Policy
from jobs import leases
from jobs.models import Job
from jobs.queue import enqueue
from scoring.conditions import store
from scoring.decisions.amount_limit import OVER_LIMIT
from scoring.decisions.lists import end_expired
from scoring.events.log import last_seq
from scoring.features.history import history_cache
from scoring.models import FRAUD, LABEL, Fact, Score
from scoring.outbound import webhook
from scoring.rules.periods import end_expired_rules
from scoring.serving.batch import last_score_id
from scoring.serving.warmup import shorten_switch_interval

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
QUIET_SECONDS = 10  # low scores and other labels can change a ring too, but seldom do
REST_FACTOR, LONGEST_REST = 20, timedelta(seconds=4)
SECONDS_BETWEEN_RENEWALS, SNAPSHOT_REST_SECONDS = 10, 120


class UrgentJobPoller:
    """A poller that names the kinds of job that new scores, labels and feed events call for."""

    def __init__(self) -> None:
        self._seen, self._rings_at = _position(), time.monotonic()

    def urgent_kinds(self) -> Iterator[str]:
        position = _position()
        if (position != self._seen and self._are_rings_due()) or _are_hits_due():
            self._seen, self._rings_at = position, time.monotonic()
            yield "rings"
        end_expired()
        end_expired_rules()
        if webhook.due().exists() and not leases.running("webhook"):
            yield "webhook"

    def _are_rings_due(self) -> bool:
        is_overdue = time.monotonic() - self._rings_at > QUIET_SECONDS
        return is_overdue or (_rings_have_rested() and _any_suspicious(*self._seen))


def poll_for_urgent_jobs(run: Callable[[str], None]) -> None:
    def run_and_disconnect(kind: str) -> None:
        run(kind)
        connection.close()

    shorten_switch_interval()  # or a job would hold the database's lock for as long as another job keeps it waiting
    poller = None
    while True:
        try:
            poller = poller or UrgentJobPoller()
            for kind in poller.urgent_kinds():
                enqueue(kind)
                threading.Thread(target=run_and_disconnect, args=[kind], daemon=True).start()
        except Exception as error:
            logger.warning("New scores and events could not be looked for: %s", error)
            close_old_connections()
        time.sleep(POLL_SECONDS)


def renew_snapshots() -> None:
    """No job, since each machine has snapshots of its own."""
    while True:
        time.sleep(SECONDS_BETWEEN_RENEWALS)
        try:
            history_cache.renew(SNAPSHOT_REST_SECONDS)
            store.renew_snapshot()
        except Exception as error:
            logger.warning("A snapshot could not be renewed: %s", error)
            close_old_connections()


def _are_hits_due() -> bool:
    return waiting_hits().exists() and _rings_have_rested()


def _rings_have_rested() -> bool:
    """Under a stream of suspicious rows the job would never stop, and on SQLite live requests wait while it writes."""
    last = Job.objects.filter(kind="rings", started_at__isnull=False).order_by("started_at").last()
    if last is None or last.started_at is None:
        return True
    if last.finished_at is None:
        return False
    return timezone.now() >= last.finished_at + min(LONGEST_REST, REST_FACTOR * (last.finished_at - last.started_at))


def _any_suspicious(after_score: int, after_event: int) -> bool:
    suspicious = Q(probability__gte=Policy.current().threshold) | Q(transaction__answer__held=True) | OVER_LIMIT
    frauds = Fact.objects.filter(seq__gt=after_event, name=LABEL, value=FRAUD)
    return Score.objects.filter(suspicious, pk__gt=after_score).exists() or frauds.exists()


def _position() -> tuple[int, int]:
    return last_score_id(), last_seq()
