from django.conf import settings
from django.db import models
from django.utils import timezone

from investigations.models.alerts import Alert

__all__ = ["Case", "Note"]


class Case(models.Model):
    title = models.CharField(max_length=200)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    # When alerts of two cases merge, both cases hold the one that remains.
    alerts = models.ManyToManyField(Alert, related_name="cases")

    def __str__(self) -> str:
        return f"Case {self.pk}"


class Note(models.Model):
    case = models.ForeignKey(Case, models.PROTECT, related_name="notes")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    text = models.TextField()
