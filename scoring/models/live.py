"""The tables of live decisions: answers, thresholds and list entries."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from accounts.append_only import AppendOnly
from scoring.models.events import Entity, Transaction
from scoring.models.registry import TrainedModel
from scoring.models.sources import SOURCE_KEY, Source
from scoring.priorities import Priority

__all__ = ["AllowedPayer", "Answer", "Decision", "ListEntry", "Thresholds", "WatchCursor"]


class Decision(models.TextChoices):
    ALLOW = "allow"
    CHALLENGE = "challenge"  # only a rule gives it
    REVIEW = "review"
    BLOCK = "block"


class Answer(AppendOnly):
    """What the API first said of a transaction, and says again to a retry. Without a score it is degraded."""

    transaction = models.OneToOneField(Transaction, primary_key=True, on_delete=models.PROTECT, related_name="answer")
    model = models.ForeignKey(TrainedModel, null=True, on_delete=models.PROTECT, db_index=False, related_name="+")
    probability = models.FloatField(null=True)
    decision = models.CharField(max_length=10, choices=Decision)
    held = models.BooleanField()  # its score or amount kept it from being allowed, and no list decided
    reasons = models.JSONField()
    rules = models.JSONField(null=True)  # the live rules that it met, as they were named then
    created_at = models.DateTimeField(default=timezone.now)


class Thresholds(models.Model):
    """A source's target rates, and the scores that met them. The row exists once an admin has set them.

    Where the admin set the scores themselves, it has no rates and no model.
    """

    source = models.OneToOneField(Source, models.DO_NOTHING, related_name="+", **SOURCE_KEY)
    review_rate = models.FloatField(null=True)
    block_rate = models.FloatField(null=True)
    review_from = models.FloatField(null=True)  # null: no score is high enough
    block_from = models.FloatField(null=True)
    model = models.ForeignKey(TrainedModel, null=True, on_delete=models.PROTECT, related_name="+")  # whose scores
    calibrated_at = models.DateTimeField()

    @property
    def rates(self) -> tuple[float, float]:
        """To review and to block."""
        return self.review_rate or 0, self.block_rate or 0


class ListEntry(models.Model):
    """An entity's time on the block, allow or watch list. It is never deleted: leaving the list ends it."""

    class Kind(models.TextChoices):
        BLOCK = "block"
        ALLOW = "allow"
        WATCH = "watch"  # it changes no decision, and stands beside an entry of the others

    entity = models.ForeignKey(Entity, on_delete=models.PROTECT, related_name="list_entries")
    kind = models.CharField(max_length=10, choices=Kind)
    reason = models.TextField()
    expires_at = models.DateTimeField(null=True)
    added_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+")
    added_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    is_pattern = models.BooleanField(db_default=False)  # the entity's value is an IP range or an e-mail domain
    spellings = models.BooleanField(db_default=False)  # it covers other spellings of its value too
    key = models.ForeignKey(Entity, models.PROTECT, null=True, db_index=False, related_name="+")  # that those share
    replaced = models.CharField(max_length=10, choices=Kind, null=True)  # the list of the entry that this one ended
    # With a priority, it raises alerts on the transactions with after_seq < seq <= last_seq.
    priority = models.PositiveSmallIntegerField(choices=Priority, null=True)
    after_seq = models.BigIntegerField(db_default=0)
    last_seq = models.BigIntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["expires_at"], condition=models.Q(ended_at=None), name="list_entry_by_expiry"),
            models.Index(fields=["added_at"], condition=models.Q(is_pattern=True), name="list_pattern_by_time"),
            models.Index(fields=["key"], condition=models.Q(key__isnull=False), name="list_entry_by_key"),
            models.Index(fields=["after_seq"], condition=models.Q(priority__isnull=False), name="list_entry_alerting"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["entity"],
                condition=models.Q(ended_at=None) & ~models.Q(kind="watch"),
                name="one_list_per_entity",
            ),
            models.UniqueConstraint(
                fields=["entity"], condition=models.Q(ended_at=None, kind="watch"), name="one_watch_per_entity"
            ),
        ]


class AllowedPayer(models.Model):
    """A payer who had used an entity when it was allowed. The entry holds for these, and where it is the payer."""

    entry = models.ForeignKey(ListEntry, on_delete=models.CASCADE, related_name="payers")
    payer = models.ForeignKey(Entity, on_delete=models.PROTECT, related_name="+")


class WatchCursor(models.Model):
    """The one row that says how far transactions have been compared with the list entries that raise alerts."""

    checked_to = models.BigIntegerField(default=0)  # a seq
