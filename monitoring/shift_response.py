"""The response to a new shift: a notice to admins, and a retraining if one of them chose that."""

from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from graphml.humanize import count
from graphml.monitoring.measures import Measure
from monitoring.models import Monitor, Notice, Options, Shift
from monitoring.notices.by_source import about, page_of
from monitoring.notices.inbox import send_notices, to_admins
from monitoring.shifts import DescribedShift, describe_shifts
from scoring.models import Source
from scoring.registry.trained_models import live_model
from scoring.registry.training import request_retraining

NOTIFIED_DAYS = timedelta(7)  # older shifts, in history that has just been loaded, are only drawn
BETWEEN_RETRAININGS = timedelta(days=7)
MOST_CAUSES = 6


@transaction.atomic
def respond_to_shifts(source: Source, newest: date) -> None:
    monitor = Monitor.lock(source)
    untold = Shift.objects.filter(source=source, told=False)
    since = min(monitor.newest or newest, newest - NOTIFIED_DAYS)
    if fresh := list(untold.filter(last_day__gte=since)):
        shifts = describe_shifts(source, fresh, newest)
        lines = [shift.cause for shift in shifts[1:MOST_CAUSES]]
        if rest := shifts[MOST_CAUSES:]:
            lines.append(f"Monitoring shows {count(len(rest), 'more shift')}.")
        if _retrain(shifts, monitor):
            lines.append("A retraining has started. The new model stays a challenger until an admin promotes it.")
        kind = Notice.Kind.FEED if shifts[0].measure == Measure.ROWS else Notice.Kind.SHIFT
        key = f"shift:{max(shift.pk for shift in fresh)}"
        send_notices(
            to_admins(key, kind, about(source, shifts[0].cause), "\n".join(lines), page_of(source, "/monitoring/"))
        )
    untold.update(told=True)
    monitor.newest = newest
    monitor.save()


def _retrain(shifts: list[DescribedShift], monitor: Monitor) -> bool:
    """Missing rows are no reason to learn anew."""
    reasons = [shift.cause for shift in shifts if shift.measure != Measure.ROWS and shift.ongoing]
    rested = monitor.retrained_at is None or timezone.now() - monitor.retrained_at >= BETWEEN_RETRAININGS
    wanted = reasons and rested and Options.current().retrain_on_shift and live_model(monitor.pk)
    if not wanted or not request_retraining(reasons[0], source=monitor.pk):
        return False
    monitor.retrained_at = timezone.now()
    return True
