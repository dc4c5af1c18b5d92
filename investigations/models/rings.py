"""Stored rings, their members and events, and the cursor of the rings job."""

from django.db import models
from django.utils import timezone

from graphml.rings.enums import MemberRole, Pattern

__all__ = ["AwaitedLabel", "Ring", "RingCursor", "RingEvent", "RingMember", "RingParty", "SplitShare"]


class Ring(models.Model):
    created_at = models.DateTimeField(default=timezone.now)
    # Always the ring that holds the members now, however many merges lie between. Its events have each merge.
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, related_name="absorbed")
    merged_at = models.DateTimeField(null=True)
    split_from = models.ForeignKey("self", models.PROTECT, null=True, related_name="offshoots")

    # The rings job sets these whenever the members change.
    pattern = models.CharField(max_length=32, choices=[(each.value, each.value) for each in Pattern], blank=True)
    pattern_reason = models.TextField(blank=True)  # a sentence on why the pattern fits
    size = models.PositiveIntegerField(default=0)  # transactions
    first_time = models.DateTimeField(null=True)
    last_time = models.DateTimeField(null=True, db_index=True)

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
    joined_at = models.DateTimeField(default=timezone.now)  # when it first came into any ring
    implicated = models.BooleanField(default=False)  # it joined by its ties, with a score below the threshold


class RingParty(models.Model):
    """A payer or payee of a ring's transactions, with the role that the ring's structure suggests."""

    ring = models.ForeignKey(Ring, models.PROTECT, related_name="parties")
    entity = models.ForeignKey("scoring.Entity", models.PROTECT, related_name="ring_roles")
    role = models.CharField(max_length=16, choices=[(each.value, each.value) for each in MemberRole])

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ring", "entity"], name="one_role_per_ring_party")]


class RingEvent(models.Model):
    class Kind(models.TextChoices):
        OPENED = "opened"
        GREW = "grew"
        MERGED = "merged"  # `ring` took in `other`
        SPLIT = "split"  # members left `ring` for `other`
        SHRANK = "shrank"  # members were cleared or taken back, or nothing ties them to it any more
        RAISED_AGAIN = "raised again"

    ring = models.ForeignKey(Ring, models.PROTECT, related_name="events")
    kind = models.CharField(max_length=16, choices=Kind)
    created_at = models.DateTimeField(default=timezone.now)
    other = models.ForeignKey(Ring, models.PROTECT, null=True, related_name="mentions")
    alert = models.ForeignKey("Alert", models.PROTECT, null=True, related_name="ring_events")  # that was raised again
    transactions = models.JSONField(default=list)  # seqs of those that came or went


class SplitShare(models.Model):
    """A part of an alert whose transactions went separate ways, as when its ring came apart, and where it went."""

    source = models.ForeignKey("Alert", models.PROTECT, related_name="split_shares")
    alert = models.ForeignKey("Alert", models.PROTECT, null=True, related_name="+")  # null if it needed no review
    size = models.PositiveIntegerField()  # transactions
    at_stake = models.FloatField()  # at the time

    class Meta:
        ordering = ["-at_stake", "pk"]


class AwaitedLabel(models.Model):
    """A label that will clear a transaction in a ring or an alert, once the data's clock reaches it."""

    fact = models.OneToOneField("scoring.Fact", models.PROTECT, primary_key=True, related_name="+")
    known_at = models.DateTimeField(db_index=True)


class RingCursor(models.Model):
    """The last score, event and threshold that the rings job has read, in a single row."""

    last_score = models.BigIntegerField(default=0)
    last_event = models.BigIntegerField(default=0)
    threshold = models.FloatField(null=True)
    now = models.DateTimeField(null=True)  # the data's own, since labels become known as it advances
