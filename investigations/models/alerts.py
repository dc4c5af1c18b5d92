from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from graphml.models.names import DEFAULT_THRESHOLD
from investigations.models.rings import Ring

__all__ = ["Alert", "AlertItem", "Policy", "Verdict"]


class Policy(models.Model):
    """What raises an alert, and how many are reviewed in a day. There is one row."""

    threshold = models.FloatField(default=DEFAULT_THRESHOLD)
    daily_budget = models.PositiveIntegerField(default=20)

    @classmethod
    def current(cls) -> "Policy":
        return cls.objects.first() or cls(pk=1)

    @classmethod
    def lock(cls) -> "Policy":
        """Everything that changes alerts, cases or reports holds this row until it commits, and so takes turns."""
        return cls.objects.select_for_update().get_or_create(pk=1)[0]


class Verdict(models.TextChoices):
    FRAUD = "fraud"
    LEGITIMATE = "legitimate"
    INCONCLUSIVE = "inconclusive"


class Alert(models.Model):
    class Kind(models.TextChoices):
        RING = "ring"
        PAYER = "payer"
        PAYEE = "payee"
        IDENTIFIER = "identifier"  # for transactions with neither payer nor payee
        DAY = "day"  # for transactions with no entity at all

    class State(models.TextChoices):
        OPEN = "open"
        DECIDED = "decided"
        MERGED = "merged"
        WITHDRAWN = "withdrawn"  # before anyone worked on it, nothing in it was suspicious and unknown any more

    kind = models.CharField(max_length=16, choices=Kind)
    ring = models.ForeignKey(Ring, models.PROTECT, null=True, related_name="alerts")
    entity = models.ForeignKey("scoring.Entity", models.PROTECT, null=True, related_name="+")
    day = models.DateField(null=True)

    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    created_at = models.DateTimeField(default=timezone.now)
    revision = models.PositiveIntegerField(default=0)  # rises when transactions join, so no verdict covers unseen ones
    holder = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, related_name="absorbed")
    verdict = models.CharField(max_length=16, choices=Verdict, blank=True)
    reason = models.TextField(blank=True)
    decided_at = models.DateTimeField(null=True, db_index=True)

    # The rings job keeps these up to date while the alert is open. Money is in the base currency.
    expected_loss = models.FloatField(default=0)
    at_stake = models.FloatField(default=0)
    size = models.PositiveIntegerField(default=0)
    summary = models.TextField(blank=True)
    top_score = models.ForeignKey("scoring.Score", models.PROTECT, null=True, related_name="+")
    known_nearby = models.JSONField(default=list)  # seqs of recent known fraud on the alert's entity

    class Meta:
        indexes = [models.Index(fields=["state", "-expected_loss", "id"], name="alert_queue_order")]
        constraints = [
            models.UniqueConstraint(fields=["ring"], condition=Q(state="open"), name="one_open_alert_per_ring"),
            models.UniqueConstraint(
                fields=["kind", "entity"], condition=Q(state="open"), name="one_open_alert_per_entity"
            ),
        ]

    def __str__(self) -> str:
        return f"Alert {self.pk}"

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN


class AlertItem(models.Model):
    """A transaction that is, or was, work in an alert. The key keeps it out of any other."""

    transaction = models.OneToOneField(
        "scoring.Transaction", models.PROTECT, primary_key=True, related_name="alert_item"
    )
    alert = models.ForeignKey(Alert, models.PROTECT, related_name="items")
    raises = models.BooleanField()  # reason enough for an alert, by the threshold when it was last judged
    verdict = models.CharField(max_length=16, choices=Verdict, blank=True)  # stays blank if left out of the decision
