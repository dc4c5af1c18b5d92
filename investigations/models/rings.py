from django.db import models
from django.utils import timezone

__all__ = ["Ring", "RingCursor", "RingMember"]


class Ring(models.Model):
    created_at = models.DateTimeField(default=timezone.now)
    # Always the ring that holds the members now, however many merges lie between. The audit log has each merge.
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, related_name="absorbed")
    merged_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Ring {self.pk}"

    @property
    def current_id(self) -> int:
        return self.merged_into_id or self.pk


class RingMember(models.Model):
    transaction = models.OneToOneField(
        "scoring.Transaction", models.PROTECT, primary_key=True, related_name="ring_member"
    )
    ring = models.ForeignKey(Ring, models.PROTECT, related_name="members")


class RingCursor(models.Model):
    """What rings and alerts have been brought up to. There is one row."""

    last_score = models.BigIntegerField(default=0)
    last_event = models.BigIntegerField(default=0)
    threshold = models.FloatField(null=True)
