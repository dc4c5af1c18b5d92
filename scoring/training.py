"""Training on what is stored."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_datetime, to_micros
from graphml.models.names import DEFAULT_MODEL, MODEL_NAMES, check_model_name
from graphml.progress import Progress, part_of
from jobs.models import Job
from jobs.queue import enqueue
from jobs.running import current_job, run_here
from scoring import registry
from scoring.history import current_history, stored_columns
from scoring.mappings import mapping_of, required_version
from scoring.models import TrainedModel


def start_training(actor: User | None, promote: bool, name: str = DEFAULT_MODEL) -> Job:
    """Have a worker train a model."""
    _check_request(actor, name)
    with transaction.atomic():
        audit.lock_log()
        job = enqueue("train", actor, name=name, promote=promote)
        audit.record(actor, "training.started", job, name=name, promote=promote)
    return job


def latest_training() -> Job | None:
    """The one that is under way or next in line, or else the last."""
    trainings = Job.objects.filter(kind="train").select_related("actor").order_by("pk")
    return trainings.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).first() or trainings.last()


def usual_name() -> str:
    """A retraining keeps the kind of model that is live, unless that is the stand-in for lack of labels."""
    live = registry.live_model()
    return live.name if live and live.name in MODEL_NAMES else DEFAULT_MODEL


def train_here(progress: Progress, promote: bool, name: str = DEFAULT_MODEL) -> TrainedModel:
    """Train in this process, for the command line."""
    _check_request(None, name)

    def audit_and_train(progress: Progress, **params: Any) -> dict[str, int]:
        audit.record(None, "training.started", current_job.get(), **params)
        return train(progress, **params)

    return TrainedModel.objects.get(
        pk=run_here("train", audit_and_train, progress, name=name, promote=promote)["model"]
    )


def train(progress: Progress, name: str, promote: bool) -> dict[str, int]:
    """The "train" job."""
    job = current_job.get()
    if finished := TrainedModel.objects.filter(job=job).first():
        return {"model": finished.pk}

    progress("Loading the history", 0)
    from graphml.training.train import train_model

    version = required_version()
    with current_history() as history:
        cutoff, fit_until = history.cutoff, to_datetime(history.now()) - registry.RECENT
        model = train_model(
            history,
            stored_columns,
            mapping_of(version),
            name=name,
            known_by=to_micros(timezone.now()),
            fit_until=to_micros(fit_until),
            progress=part_of(progress, 0.05, 0.98),
        )
    progress("Saving the model", 0.98)
    folder, checksum = registry.store_files(model)
    with transaction.atomic():
        trained = TrainedModel.objects.create(
            name=model.name,
            mapping=version,
            metrics=model.metrics,
            cutoff=cutoff,
            fit_until=fit_until,
            folder=folder,
            checksum=checksum,
            job=job,
        )
        audit.record(job.actor, "model.trained", trained, name=trained.name)
        if promote:
            registry.promote(job.actor, trained)
    return {"model": trained.pk}


def _check_request(actor: User | None, name: str) -> None:
    require(actor, Permission.MANAGE_SYSTEM)
    check_model_name(name)
    required_version()
