"""Cases, which are investigations of one or more alerts, with their notes and attachments."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from investigations.models.alerts import Alert

__all__ = ["Attachment", "Case", "Note"]


class Case(models.Model):
    class Status(models.TextChoices):
        OPEN = "open"
        WAITING = "waiting"  # for an answer from someone else
        CLOSED = "closed"
        MERGED = "merged"

    ACTIVE = (Status.OPEN, Status.WAITING)

    title = models.CharField(max_length=200)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN)
    created_at = models.DateTimeField(default=timezone.now)
    revision = models.PositiveIntegerField(default=0)  # rises with each edit, so that a stale one can be refused
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, related_name="absorbed")  # the one that remains
    # When alerts of two cases merge, both cases hold the one that remains.
    alerts = models.ManyToManyField(Alert, related_name="cases")

    def __str__(self) -> str:
        return f"Case {self.pk}"

    @property
    def is_active(self) -> bool:
        return self.status in self.ACTIVE


class Note(models.Model):
    case = models.ForeignKey(Case, models.PROTECT, related_name="notes")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    text = models.TextField()


class Attachment(models.Model):
    case = models.ForeignKey(Case, models.PROTECT, related_name="attachments")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    name = models.CharField(max_length=255)
    size = models.PositiveIntegerField()
    sha256 = models.CharField(max_length=64)
    # Encrypted. In the database, so that it commits with its audit entry and one backup holds the whole record.
    content = models.BinaryField()
