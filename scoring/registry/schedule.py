"""The schedule on which models are trained again. It makes challengers, and never promotes one."""

from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from graphml.models.catalogue import check_model_name
from graphml.progress import Progress
from jobs.maintenance import forget_old_runs
from scoring.models import SourceRef, TrainingSchedule, source_pk
from scoring.registry.evaluations import request_due_evaluations
from scoring.registry.training import SCHEDULE, request_retraining
from scoring.sources.mappings import mapping_of, required_version
from scoring.sources.names import source_details

LONGEST_GAP = 365  # days


def current_schedule(source: SourceRef = None) -> TrainingSchedule | None:
    return TrainingSchedule.objects.filter(source=source_pk(source)).first()


def set_schedule(
    actor: User | None, every_days: int, hour: int, name: str = "", source: SourceRef = None
) -> TrainingSchedule:
    """The first training is when that hour next comes. With no `name`, each is of the kind that is live."""
    require(actor, Permission.MANAGE_SYSTEM)
    if not 1 <= every_days <= LONGEST_GAP:
        raise InputError(f"Trainings are from 1 to {LONGEST_GAP} days apart.")
    if not 0 <= hour <= 23:
        raise InputError("The hour is from 0 to 23.")
    if name:
        check_model_name(name)
    own = source_pk(source)
    with audit.locked():
        settings = {"every_days": every_days, "hour": hour, "name": name}
        if unchanged := TrainingSchedule.objects.filter(source=own, **settings).first():
            return unchanged
        schedule = TrainingSchedule(pk=own, source_id=own, next_at=_next_run(timezone.now(), 1, hour), **settings)
        schedule.save()
        audit.record(actor, "training.scheduled", None, **settings, **source_details(own))
        return schedule


def remove_schedule(actor: User | None, source: SourceRef = None) -> None:
    require(actor, Permission.MANAGE_SYSTEM)
    with audit.locked():
        if TrainingSchedule.objects.filter(source=source_pk(source)).delete()[0]:
            audit.record(actor, "training.unscheduled", **source_details(source))


def keep_models_current(progress: Progress) -> None:
    """The "registry" job."""
    _start_if_due()
    request_due_evaluations()
    forget_old_runs("evaluate")


def _start_if_due() -> None:
    """Turns that were missed while no worker ran are made up by one training."""
    due = TrainingSchedule.objects.filter(next_at__lte=timezone.now())
    if not due.exists():
        return
    with audit.locked():
        for schedule in due.order_by("source"):
            request_retraining(SCHEDULE, schedule.name, schedule.source_id)
            schedule.next_at = _next_run(schedule.next_at, schedule.every_days, schedule.hour)
            schedule.save(update_fields=["next_at"])


def _next_run(start: datetime, every_days: int, hour: int) -> datetime:
    """The first that is still to come. Days are the calendar's, so the hour stays when the clocks change."""
    zone = ZoneInfo(mapping_of(required_version()).timezone)
    run_at = datetime.combine(start.astimezone(zone).date(), time(hour), zone)
    while run_at <= timezone.now():
        run_at += timedelta(days=every_days)
    return run_at
