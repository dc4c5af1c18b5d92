"""The explorer's saved views, and the labels that were given in it."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from scoring.events.precedence import LABELLING_SOURCE
from scoring.models.sources import SOURCE_KEY, Source

__all__ = ["Labelling", "SavedView"]


class SavedView(models.Model):
    """A filter with its grouping and order, under a name. Columns are spelt as a condition names them."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, db_index=False, related_name="+")
    name = models.CharField(max_length=100)
    shared = models.BooleanField(default=False)
    source = models.ForeignKey(Source, models.DO_NOTHING, db_index=False, related_name="+", **SOURCE_KEY)
    when = models.TextField(blank=True)
    group = models.TextField(blank=True)
    rank = models.CharField(max_length=16)
    sort = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_view_per_name")]

    def __str__(self) -> str:
        return self.name


class Labelling(models.Model):
    """One label that a person gave to chosen transactions. Undoing it marks it and keeps it."""

    label = models.CharField(max_length=16)
    reason = models.TextField()
    seqs = models.JSONField()  # of the transactions that got the label
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)
    undone_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Labelling {self.pk}"

    @property
    def source(self) -> str:
        """What its labels give as their source."""
        return f"{LABELLING_SOURCE}{self.pk} in the explorer"
