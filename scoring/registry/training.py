"""The training job: queueing, cancelling and running it, on what is stored."""

import math
import time
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import DatabaseError
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_datetime, to_micros
from graphml.errors import InputError
from graphml.memory import return_freed_memory
from graphml.models.catalogue import DEFAULT_MODEL, MODEL_NAMES, check_model_name
from graphml.progress import Progress, part_of
from jobs import cancellation
from jobs.models import Job
from jobs.queue import enqueue
from jobs.runner import current_job, run_here
from scoring.events.log import last_seq
from scoring.models import LossCurves, SourceRef, TrainedModel, source_pk
from scoring.registry import promotion, trained_models
from scoring.registry.evaluations import evaluate_model
from scoring.sources.mappings import current_version, installation_schema, mapped_features, mapping_of, required_version
from scoring.sources.names import source_details, source_named
from scoring.typed_text import checked_text

SECONDS_BETWEEN_CURVES = 1.0
SCHEDULE = "the schedule"  # as a cause; every other is a shift that monitoring found


def start_training(
    actor: User | None, promote: bool, name: str = DEFAULT_MODEL, reason: str = "", source: SourceRef = None
) -> Job:
    """Have a worker train a model. With `promote`, a worse one stays a challenger unless there is a `reason`."""
    return _queue(actor, _checked_request(actor, promote, name, reason, source))


@audit.locked()
def request_retraining(cause: str, name: str = "", source: SourceRef = None) -> Job | None:
    """Have a challenger trained with no user, unless one is on its way or it would be the newest model over again."""
    version, job = current_version(source), latest_training_of(source)
    if version is None or (job and not job.is_finished):
        return None
    name = name or default_model_name(source)
    newest = TrainedModel.objects.filter(source=source_pk(source)).order_by("pk").last()
    if newest and newest.name in (name, "unusual") and (newest.cutoff, newest.mapping) == (last_seq(), version):
        return None
    return _queue(None, {"name": name, "promote": False, "cause": cause} | source_details(source))


def cancel_training(actor: User | None, created_at: datetime | None = None, source: SourceRef = None) -> Job:
    """End the source's training that is under way, or else its next. With `created_at`, that one of any source."""
    require(actor, Permission.MANAGE_SYSTEM)
    with audit.locked():
        named = created_at and Job.objects.filter(kind="train", created_at=created_at, finished_at=None).first()
        job, cause = named or latest_training_of(source), f"Cancelled by {actor or 'the command line'}."
        if job and created_at and job.created_at != created_at:
            raise InputError("That training has ended already.")
        if job is None or TrainedModel.objects.filter(job=job).exists() or not cancellation.cancel(job, cause):
            raise InputError("No training is under way.")
        audit.record(actor, "training.cancelled", job, name=job.params.get("name"))
        job.refresh_from_db()
        return job


def latest_training_of(source: SourceRef) -> Job | None:
    """The one that is under way or next in line, or else the last."""
    trainings = Job.objects.filter(kind="train").select_related("actor").order_by("pk")
    name = source_details(source).get("source")
    trainings = trainings.filter(params__source=name) if name else trainings.exclude(params__has_key="source")
    return (
        trainings.filter(state=Job.State.RUNNING).first()
        or trainings.filter(state=Job.State.QUEUED).first()
        or trainings.last()
    )


def losses_of(job: Job) -> dict[str, list[list[float]]]:
    return LossCurves.objects.filter(job=job).values_list("losses", flat=True).first() or {}


def origin_of(job: Job) -> str:
    if cause := job.params.get("cause"):
        return SCHEDULE if cause == SCHEDULE else f"monitoring ({cause.rstrip('.')})"
    return str(job.actor or "the command line")


def default_model_name(source: SourceRef = None) -> str:
    """A retraining keeps the kind of model that is live, unless that is the stand-in for lack of labels."""
    live = trained_models.live_model(source)
    return live.name if live and live.name in MODEL_NAMES else DEFAULT_MODEL


def train_here(
    progress: Progress, promote: bool, name: str = DEFAULT_MODEL, reason: str = "", source: SourceRef = None
) -> TrainedModel:
    """Train in this process, for the command line."""
    params = _checked_request(None, promote, name, reason, source)

    def audit_and_train(progress: Progress, **params: Any) -> dict[str, Any]:
        audit.record(None, "training.started", current_job.get(), **params)
        return train(progress, **params)

    return TrainedModel.objects.get(pk=run_here("train", audit_and_train, progress, **params)["model"])


def train(
    progress: Progress, name: str, promote: bool, reason: str = "", cause: str = "", source: str | None = None
) -> dict[str, Any]:
    """The "train" job."""
    job = current_job.get()
    trained = TrainedModel.objects.filter(job=job).first() or _train(job, name, source_named(source), progress)
    if promote and trained.promoted_at is None:
        try:
            promotion.promote(job.actor, trained, reason)
        except (InputError, PermissionDenied) as refusal:
            return {"model": trained.pk, "not_promoted": str(refusal)}
    return {"model": trained.pk}


def _train(job: Job, name: str, source: SourceRef, progress: Progress) -> TrainedModel:
    progress("Loading the history", 0)
    from graphml.training.parameters import describe_parameters
    from graphml.training.train import train_model
    from scoring.features.first_known import first_known

    version, curves = required_version(source), _LossRecorder(job)
    mapping = mapping_of(version)
    with first_known(installation_schema(), source, mapped_features(version)) as (history, columns):
        cutoff, fit_until = history.cutoff, to_datetime(history.now_of(mapping.source)) - trained_models.RECENT
        model = train_model(
            history,
            columns,
            mapping,
            name=name,
            known_by=to_micros(timezone.now()),
            fit_until=to_micros(fit_until),
            progress=part_of(progress, 0.05, 0.85),
            losses=curves.add,
        )
    curves.store()
    trained = TrainedModel(
        name=model.name,
        source_id=version.source_id,
        mapping=version,
        metrics=model.metrics,
        parameters=describe_parameters(model),
        losses=curves.losses,
        cutoff=cutoff,
        fit_until=fit_until,
        job=job,
        origin=origin_of(job),
    )
    results = evaluate_model(trained, model, part_of(progress, 0.85, 0.97))
    progress("Saving the model", 0.97)
    trained.folder, trained.checksum = trained_models.store_files(model)
    return_freed_memory()
    try:
        with audit.locked():
            cancellation.stop_if_cancelled(job)
            trained.created_at = timezone.now()
            trained.save()
            results.save()
            audit.record(job.actor, "model.trained", trained, name=trained.name)
    except cancellation.CancelledError:
        trained_models.remove_files(trained.folder)
        raise
    return trained


class _LossRecorder:
    """Collects the losses, and stores them now and then for the page that follows the training."""

    def __init__(self, job: Job) -> None:
        self.job, self._stored_at = job, 0.0
        self.losses: dict[str, list[list[float]]] = {}
        LossCurves.objects.all().delete()

    def add(self, member: str, fitted: float, later: float) -> None:
        if math.isfinite(fitted + later):
            self.losses.setdefault(member, []).append([round(fitted, 6), round(later, 6)])
        if time.monotonic() - self._stored_at > SECONDS_BETWEEN_CURVES:
            with suppress(DatabaseError):  # a picture is not worth a training
                self.store()

    def store(self) -> None:
        self._stored_at = time.monotonic()
        LossCurves(job=self.job, losses=self.losses).save()


def _checked_request(actor: User | None, promote: bool, name: str, reason: str, source: SourceRef) -> dict[str, Any]:
    require(actor, Permission.MANAGE_SYSTEM)
    check_model_name(name)
    reason = checked_text(reason, "reason", promotion.LONGEST_REASON, required=False)
    if reason and not promote:
        raise InputError("A reason is for a promotion, and none was asked for.")
    required_version(source)
    trained_models.check_storage()
    return {"name": name, "promote": promote} | ({"reason": reason} if reason else {}) | source_details(source)


@audit.locked()
def _queue(actor: User | None, params: dict[str, Any]) -> Job:
    job = enqueue("train", actor, **params)
    audit.record(actor, "training.started", job, **params)
    return job
