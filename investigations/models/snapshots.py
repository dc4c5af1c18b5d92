"""Graphs that were saved to a case."""

from django.conf import settings
from django.db import models
from django.utils import timezone

__all__ = ["GraphSnapshot"]


class GraphSnapshot(models.Model):
    """A graph as an analyst saw it. It holds all that it shows, so later labels, scores and merges leave it alone."""

    case = models.ForeignKey("investigations.Case", models.PROTECT, related_name="snapshots")
    title = models.CharField(max_length=200)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    drawing = models.JSONField()  # see investigations.graph.render; its "format" says how to read it

    def __str__(self) -> str:
        return f"Snapshot {self.pk}"
