"""The tables of trained models, promotions and the training schedule."""

from datetime import datetime

from django.conf import settings
from django.db import models
from django.utils import timezone

from jobs.models import Job
from scoring.models.events import MappingVersion
from scoring.models.sources import SOURCE_KEY, Source

__all__ = ["LossCurves", "Promotion", "TrainedModel", "TrainingSchedule"]


class TrainedModel(models.Model):
    source = models.ForeignKey(Source, models.DO_NOTHING, db_index=False, related_name="+", **SOURCE_KEY)
    name = models.CharField(max_length=40)
    mapping = models.ForeignKey(MappingVersion, on_delete=models.PROTECT, related_name="+")
    metrics = models.JSONField(default=dict)
    parameters = models.JSONField(default=dict)
    losses = models.JSONField(default=dict)  # as in LossCurves
    cutoff = models.BigIntegerField(default=0)  # the last event that training saw
    fit_until = models.DateTimeField()
    folder = models.TextField()  # in Django's default storage
    checksum = models.CharField(max_length=64)  # SHA-256 of the folder's manifest
    job = models.OneToOneField(Job, null=True, on_delete=models.SET_NULL, related_name="trained_model")
    origin = models.TextField(blank=True)  # who or what started the training
    created_at = models.DateTimeField(default=timezone.now)
    promoted_at = models.DateTimeField(null=True)
    is_live = models.BooleanField(default=False)
    amount_limit = models.FloatField(null=True)  # larger amounts are reviewed; set when it first goes live

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["source"], condition=models.Q(is_live=True), name="one_live_model")
        ]

    def __str__(self) -> str:
        return f"model {self.pk} ({self.name})"

    @property
    def state(self) -> str:
        return "live" if self.is_live else "retired" if self.promoted_at else "challenger"

    @property
    def held_out_after(self) -> datetime:
        """No part of the model was fitted on a later transaction."""
        fitted = datetime.fromisoformat(last) if (last := self.metrics.get("fitted_until")) else self.fit_until
        # This member learns from unlabelled rows too, which go on after the last labelled one.
        has_unusual = any(member["name"] == "unusual" for member in self.parameters.get("members", ()))
        return max(fitted, self.fit_until) if has_unusual else fitted


class LossCurves(models.Model):
    """The loss curves of the training that is under way, or was last."""

    job = models.OneToOneField(Job, primary_key=True, on_delete=models.CASCADE, related_name="+")
    losses = models.JSONField()  # by member: after each tree or epoch, the loss on fitted rows and on later ones


class Promotion(models.Model):
    """One change of the live model."""

    model = models.ForeignKey(TrainedModel, on_delete=models.PROTECT, related_name="promotions")
    previous = models.ForeignKey(TrainedModel, null=True, on_delete=models.PROTECT, related_name="+")
    is_rollback = models.BooleanField(default=False)
    comparison = models.JSONField(null=True)  # with the previous one, as it stood then
    reason = models.TextField(blank=True)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class TrainingSchedule(models.Model):
    """The schedule for retraining. A source has a row while it has a schedule."""

    source = models.OneToOneField(Source, models.DO_NOTHING, related_name="+", **SOURCE_KEY)
    every_days = models.PositiveSmallIntegerField()
    hour = models.PositiveSmallIntegerField()  # in the mapping's time zone
    name = models.CharField(max_length=40, blank=True)  # blank: the kind that is live
    next_at = models.DateTimeField()
