import uuid

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from accounts.append_only import AppendOnly
from jobs.models import Job
from scoring.fields import MoneyField
from scoring.search_keys import SearchKey

LABEL = "label"
FRAUD = "fraud"
LEGITIMATE = "legitimate"


class EventLog(models.Model):
    """The one row that numbers events. A writer locks it until commit, so events become visible in `seq` order."""

    last_seq = models.BigIntegerField(default=0)
    uid = models.UUIDField(default=uuid.uuid4)  # tells this log's snapshots from another's
    card_key_fingerprint = models.CharField(max_length=64, blank=True)


class MappingVersion(models.Model):
    """The newest is the installation's mapping. A transaction names the version that it was read with."""

    content = models.JSONField()
    feature_columns = models.JSONField(default=list)  # what the mapping's patterns have matched so far
    created_at = models.DateTimeField(default=timezone.now)


class Entity(AppendOnly):
    type = models.TextField()
    value = models.TextField()  # normalised; of a card number, a keyed hash and the last four digits

    class Meta:
        constraints = [models.UniqueConstraint(fields=["type", "value"], name="one_entity_per_value")]
        indexes = [models.Index(SearchKey("value"), name="entity_search_key")]


class Transaction(AppendOnly):
    # An auto field for SQLite's sake, which then keys the table by it. The value comes from EventLog.
    seq = models.BigAutoField(primary_key=True)
    external_id = models.TextField(unique=True)
    mapping = models.ForeignKey(MappingVersion, on_delete=models.PROTECT, db_index=False, related_name="+")
    time = models.DateTimeField(db_index=True)
    amount = MoneyField()
    currency = models.TextField(null=True)
    base_amount = models.FloatField()  # in the base currency, for features and ordering
    completed = models.BooleanField(default=True)
    entities = models.JSONField(default=dict)  # link name: entity id; blank links are left out
    features = models.JSONField(default=dict)  # column: text or null
    content_hash = models.CharField(max_length=32)

    class Meta:
        indexes = [models.Index(SearchKey("external_id"), name="transaction_search_key")]


class Fact(AppendOnly):
    """A label or outcome on a transaction or entity. The latest known wins, and among equals the latest in the log."""

    seq = models.BigAutoField(primary_key=True)
    transaction = models.ForeignKey(Transaction, null=True, on_delete=models.PROTECT, related_name="facts")
    entity = models.ForeignKey(Entity, null=True, on_delete=models.PROTECT, db_index=False, related_name="facts")
    name = models.TextField()  # LABEL, or an outcome's name
    value = models.TextField()  # FRAUD, LEGITIMATE, or the outcome's text
    bad = models.BooleanField(null=True)  # null retracts what was known
    known_at = models.DateTimeField()
    source = models.TextField()

    class Meta:
        indexes = [
            models.Index(fields=["entity"], condition=models.Q(entity__isnull=False), name="fact_by_entity"),
            models.Index(fields=["known_at"], condition=models.Q(bad=True), name="fact_bad_by_time"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(transaction__isnull=False, entity__isnull=True)
                | models.Q(transaction__isnull=True, entity__isnull=False),
                name="fact_has_one_target",
            )
        ]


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


class Score(AppendOnly):
    """Ids are in commit order, so cursors can follow them. A transaction's newest score is the one that counts."""

    transaction = models.ForeignKey(Transaction, on_delete=models.PROTECT, related_name="scores")
    model = models.ForeignKey(TrainedModel, on_delete=models.PROTECT, db_index=False, related_name="scores")
    probability = models.FloatField()
    cutoff = models.BigIntegerField()  # the last event that the score could see
    created_at = models.DateTimeField(default=timezone.now)


class ScoringCursor(models.Model):
    """The one row that says what the live model has left to score. Whoever writes scores locks it until commit."""

    scored_to = models.BigIntegerField(default=0)  # every transaction after this seq awaits its first score
    # After a promotion, transactions from this time on, with rescored_to < seq <= scored_to, are scored too.
    rescore_from = models.DateTimeField(null=True)
    rescored_to = models.BigIntegerField(default=0)


class EntityDetails(models.Model):
    """Who a payer or payee is, from the mapping's `[subjects]`. Reports are prefilled from it; no score reads it."""

    entity = models.OneToOneField(Entity, primary_key=True, on_delete=models.PROTECT, related_name="details")
    values = models.JSONField()  # field: [the time of the transaction that gave it, in microseconds; its text]


class Decision(models.TextChoices):
    ALLOW = "allow"
    REVIEW = "review"
    BLOCK = "block"


class Answer(AppendOnly):
    """What the API first said of a transaction, and says again to a retry. Without a score it is degraded."""

    transaction = models.OneToOneField(Transaction, primary_key=True, on_delete=models.PROTECT, related_name="answer")
    model = models.ForeignKey(TrainedModel, null=True, on_delete=models.PROTECT, db_index=False, related_name="+")
    probability = models.FloatField(null=True)
    decision = models.CharField(max_length=10, choices=Decision)
    held = models.BooleanField()  # its score, and no list, kept it from being allowed: someone should look at it
    reasons = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)


class Thresholds(models.Model):
    """The one row of target rates, and the scores that met them. It exists once an admin has set them."""

    review_rate = models.FloatField()
    block_rate = models.FloatField()
    review_from = models.FloatField(null=True)  # null: no score is high enough
    block_from = models.FloatField(null=True)
    model = models.ForeignKey(TrainedModel, on_delete=models.PROTECT, related_name="+")  # whose scores those are
    calibrated_at = models.DateTimeField()


class ListEntry(models.Model):
    """An entity's time on the block or allow list. It is never deleted: leaving the list ends it."""

    class Kind(models.TextChoices):
        BLOCK = "block"
        ALLOW = "allow"

    entity = models.ForeignKey(Entity, on_delete=models.PROTECT, related_name="list_entries")
    kind = models.CharField(max_length=10, choices=Kind)
    reason = models.TextField()
    expires_at = models.DateTimeField(null=True)
    added_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+")
    added_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["entity"], condition=models.Q(ended_at=None), name="one_list_per_entity")
        ]


class FeedEvent(AppendOnly):
    """Something that the user's own systems should hear of. Numbers have no gaps and are in commit order."""

    number = models.BigIntegerField(primary_key=True)
    kind = models.CharField(max_length=40)
    at = models.DateTimeField(default=timezone.now)
    data = models.JSONField(encoder=DjangoJSONEncoder)


class Webhook(models.Model):
    """The one row that says where feed events are sent, and how far that has got."""

    url = models.TextField()
    secret = models.CharField(max_length=100)
    delivered_to = models.BigIntegerField()  # the number of the last event that was accepted
    delivered_at = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0)  # in a row
    error = models.TextField(blank=True)
    not_before = models.DateTimeField(default=timezone.now)
