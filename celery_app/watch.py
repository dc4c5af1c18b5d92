"""Starts the jobs that can't wait for the schedule. A live request enqueues nothing, and this needs no broker."""

import logging
import threading
import time
from collections.abc import Callable, Iterator

from django.db import close_old_connections, connection
from django.db.models import Max, Q

from investigations.models import Policy
from jobs import leases
from jobs.queue import enqueue
from scoring import webhook
from scoring.lists import end_expired
from scoring.log import last_seq
from scoring.models import FRAUD, LABEL, Fact, Score

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_LOOKS = 1.0
QUIET_SECONDS = 10  # low scores and other labels can change a ring too, but seldom do


class Watch:
    def __init__(self) -> None:
        self._seen, self._rings_at = _position(), time.monotonic()

    def urgent_kinds(self) -> Iterator[str]:
        now = _position()
        if now != self._seen and (time.monotonic() - self._rings_at > QUIET_SECONDS or _any_suspicious(*self._seen)):
            self._seen, self._rings_at = now, time.monotonic()
            yield "rings"
        end_expired()
        if webhook.due().exists() and not leases.running("webhook"):
            yield "webhook"


def keep_watch(run: Callable[[str], None]) -> None:
    def run_and_hang_up(kind: str) -> None:
        run(kind)
        connection.close()

    watch = None
    while True:
        try:
            watch = watch or Watch()
            for kind in watch.urgent_kinds():
                enqueue(kind)
                threading.Thread(target=run_and_hang_up, args=[kind], daemon=True).start()
        except Exception as error:
            logger.warning("New scores and events could not be looked for: %s", error)
            close_old_connections()
        time.sleep(SECONDS_BETWEEN_LOOKS)


def _any_suspicious(after_score: int, after_event: int) -> bool:
    suspicious = Q(probability__gte=Policy.current().threshold) | Q(transaction__answer__held=True)
    frauds = Fact.objects.filter(seq__gt=after_event, name=LABEL, value=FRAUD)
    return Score.objects.filter(suspicious, pk__gt=after_score).exists() or frauds.exists()


def _position() -> tuple[int, int]:
    return Score.objects.aggregate(last=Max("pk", default=0))["last"], last_seq()
