"""An approver's word for a sentence that the fact checker couldn't confirm."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from investigations.models.reports import Report

__all__ = ["Confirmation"]


class Confirmation(models.Model):
    """A tick on one sentence of one version of a report. With a reason, it overrules a contradiction."""

    report = models.ForeignKey(Report, models.PROTECT, related_name="confirmations")
    version = models.PositiveIntegerField()
    start = models.PositiveIntegerField()  # in the narrative, since the same words may stand twice
    text = models.TextField()
    reason = models.TextField(blank=True)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["report", "version", "start"], name="one_tick_per_sentence")]
