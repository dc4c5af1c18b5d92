from django.db import models
from django.utils import timezone

from jobs.models import Job
from scoring.models.events import MappingVersion

__all__ = ["TrainedModel"]


class TrainedModel(models.Model):
    name = models.CharField(max_length=40)
    mapping = models.ForeignKey(MappingVersion, on_delete=models.PROTECT, related_name="+")
    metrics = models.JSONField(default=dict)
    cutoff = models.BigIntegerField(default=0)  # the last event that training saw
    fit_until = models.DateTimeField()
    folder = models.TextField()  # in Django's default storage
    checksum = models.CharField(max_length=64)  # SHA-256 of the folder's manifest
    job = models.OneToOneField(Job, null=True, on_delete=models.SET_NULL, related_name="trained_model")
    created_at = models.DateTimeField(default=timezone.now)
    promoted_at = models.DateTimeField(null=True)
    is_live = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["is_live"], condition=models.Q(is_live=True), name="one_live_model")
        ]

    def __str__(self) -> str:
        return f"model {self.pk} ({self.name})"
