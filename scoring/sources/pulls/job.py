"""The "pull" job, which runs each pull that is due, and keeps what became of it on the pull."""

import logging
from contextlib import suppress
from datetime import timedelta

from django.db.models import Case, F, QuerySet, When
from django.utils import timezone

from graphml.errors import InputError
from graphml.progress import Progress
from jobs.cancellation import CancelledError
from jobs.queue import enqueue
from jobs.runner import LeaseLostError
from scoring.models import Pull
from scoring.sources.pulls.failures import describe_failure
from scoring.sources.pulls.file_sweep import FileSweep
from scoring.sources.pulls.run import PullRun, Report

logger = logging.getLogger(__name__)

LONGEST_RETRY = timedelta(minutes=5)
EARLY = timedelta(seconds=5)  # or a pull for each minute would often just miss the schedule's tick


def run_pulls(progress: Progress, pull: int | None = None) -> None:
    """Those that are due, or the one that an admin asked for."""
    due = Pull.objects.filter(is_paused=False, next_at__lte=timezone.now() + EARLY)
    for pk in [pull] if pull else list(in_turn(due).values_list("pk", flat=True)):
        run_pull(progress, pk)


def in_turn(pulls: QuerySet[Pull]) -> QuerySet[Pull]:
    """Events first, since a payment is scored as it is stored. Last come those whose run never ended."""
    turn = Case(When(ran_at=F("next_at"), then=2), When(source__moves_money=True, then=1), default=0)
    return pulls.order_by(turn, "next_at")


def run_pull(progress: Progress, pk: int, report: Report = lambda imported: None, takes_turns: bool = True) -> None:
    """Call it as a "pull" job, of which one runs at a time."""
    stored, began_at = Pull.objects.filter(pk=pk), timezone.now()
    # It stays due, so a crash is followed by another try, but after every other pull.
    stored.update(next_at=began_at, ran_at=began_at)
    if (pull := stored.first()) is None:
        return
    had = (pull.error, pull.column_change)
    run, every = PullRun(pull, progress, report, takes_turns), timedelta(minutes=pull.every_minutes)
    run.come_back(began_at + every)
    if error := _sweep(run):
        run.come_back(timezone.now() + LONGEST_RETRY)
    run.save(error=error, waiting=run.waiting, ran_at=timezone.now(), next_at=run.again_at)
    if (error, pull.column_change) != had:
        enqueue("notify")


def _sweep(run: PullRun) -> str:
    """What went wrong, if anything."""
    try:
        if run.pull.kind == Pull.Kind.DATABASE:
            from scoring.sources.pulls.query_sweep import QuerySweep  # which loads SQLAlchemy

            QuerySweep(run).run()
        else:
            FileSweep(run).run()
    except (CancelledError, LeaseLostError):
        raise
    except Exception as error:
        logger.warning("Pull %d failed", run.pull.pk)
        secret = ""
        with suppress(InputError):
            secret = run.secret
        return describe_failure(error, secret)
    return ""
