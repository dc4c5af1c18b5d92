"""Alerts, their transactions, and the threshold that raises them."""

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from graphml.models.catalogue import DEFAULT_THRESHOLD
from investigations.models.queues import Queue
from investigations.models.rings import Ring
from scoring.priorities import Priority

__all__ = ["LABELLING", "QUEUE_ORDER", "UPHELD", "WORKED", "Alert", "AlertItem", "Policy", "Verdict"]

QUEUE_ORDER = ("-priority", "-expected_loss", "pk")
# No change of score or threshold takes away an alert that meets this.
WORKED = (
    Q(holder__isnull=False)
    | Q(cases__isnull=False)
    | Q(opened_by__isnull=False)
    | Q(escalated_at__isnull=False)
    | Q(snoozed_until__isnull=False)
    | Q(sampled=True)
    | Q(outside_triggers__isnull=False)
)


class Policy(models.Model):
    """The alert threshold, in a single row that is also the lock on all casework."""

    threshold = models.FloatField(default=DEFAULT_THRESHOLD)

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
    SUSPICIOUS = "suspicious"  # to be reported, though no fraud was found. It stores no label


LABELLING = (Verdict.FRAUD, Verdict.LEGITIMATE)
UPHELD = (Verdict.FRAUD, Verdict.SUSPICIOUS)  # these have a typology


class Alert(models.Model):
    """One item of work: a ring, a burst, or the suspicious transactions of one entity or day."""

    class Kind(models.TextChoices):
        RING = "ring"
        PAYER = "payer"
        PAYEE = "payee"
        IDENTIFIER = "identifier"  # for transactions with neither payer nor payee
        DAY = "day"  # for transactions with no entity at all
        BURST = "burst"  # what one trigger hit on one day, among many payers at once
        SELECTION = "selection"  # what a person chose in the explorer

    class State(models.TextChoices):
        OPEN = "open"
        DECIDED = "decided"
        MERGED = "merged"
        WITHDRAWN = "withdrawn"  # nothing in it called for a verdict any more

    kind = models.CharField(max_length=16, choices=Kind)
    ring = models.ForeignKey(Ring, models.PROTECT, null=True, related_name="alerts")
    entity = models.ForeignKey("scoring.Entity", models.PROTECT, null=True, related_name="+")
    day = models.DateField(null=True)

    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    created_at = models.DateTimeField(default=timezone.now)
    # It rises when transactions join or their money changes, so that no verdict covers what was not seen.
    revision = models.PositiveIntegerField(default=0)
    last_event = models.BigIntegerField(null=True)  # the revision counts amendments up to it; null until first counted
    holder = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, related_name="absorbed")
    verdict = models.CharField(max_length=16, choices=Verdict, blank=True)
    reason = models.TextField(blank=True)
    decided_at = models.DateTimeField(null=True)

    opened_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")  # by hand
    opened_for = models.TextField(blank=True)  # such as a complaint
    taken_at = models.DateTimeField(null=True)  # null while the holder has yet to start on it
    snoozed_until = models.DateTimeField(null=True)
    escalated_at = models.DateTimeField(null=True)
    escalated_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, db_index=False, related_name="+"
    )
    handover_note = models.TextField(blank=True)  # from whoever last assigned, snoozed or escalated it
    sampled = models.BooleanField(default=False)  # picked at random from below the line
    handling_seconds = models.FloatField(default=0)

    # alert_generation.priority keeps these up to date while the alert is open. Money is in the base currency.
    queue = models.ForeignKey(Queue, models.PROTECT, null=True, db_index=False, related_name="alerts")
    due_at = models.DateTimeField(null=True)
    pattern = models.CharField(max_length=32, blank=True)  # its ring's, or else its kind
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.NORMAL)
    # Its most urgent, or none if only scores raised it. A burst keeps its own.
    trigger = models.ForeignKey("Trigger", models.PROTECT, null=True, db_index=False, related_name="+")
    risk = models.FloatField(default=0)  # the top score
    expected_loss = models.FloatField(default=0)
    at_stake = models.FloatField(default=0)
    size = models.PositiveIntegerField(default=0)  # transactions and events to review
    event_count = models.PositiveIntegerField(db_default=0, default=0)  # those of them with no amount
    summary = models.TextField(blank=True)
    top_score = models.ForeignKey("scoring.Score", models.PROTECT, null=True, related_name="+")
    known_nearby = models.JSONField(default=list)  # seqs of recent known fraud on the alert's entity

    class Meta:
        indexes = [
            # It holds all that the queue filters and sorts by, so that counting reads no row.
            models.Index(
                fields=[
                    *("state", "-priority", "-expected_loss", "id", "queue", "holder", "snoozed_until", "escalated_at"),
                    *("sampled", "due_at", "created_at", "pattern", "risk", "at_stake", "size"),
                ],
                name="alert_queue_order",
            ),
            models.Index(
                fields=[
                    *("state", "queue", "-priority", "-expected_loss", "id"),
                    *("snoozed_until", "sampled", "at_stake", "created_at"),
                ],
                name="alert_order_in_queue",
            ),
            models.Index(fields=["state", "queue", "due_at"], name="alert_deadlines"),
            models.Index(fields=["state", "created_at", "queue"], name="alert_ages"),
            models.Index(
                fields=["state", "decided_at", "queue", "sampled", "verdict", "holder", "pattern", "handling_seconds"],
                name="alert_decisions",
            ),
            models.Index(fields=["state", "holder", "queue", "taken_at"], name="alert_holders"),
            models.Index(fields=["state", "sampled", "queue", "snoozed_until"], name="alert_samples"),
            models.Index(fields=["state", "snoozed_until", "queue"], name="alert_snoozes"),
            models.Index(fields=["state", "escalated_at", "queue", "holder"], name="alert_escalations"),
            models.Index(fields=["day"], condition=Q(day__isnull=False), name="alert_days"),
        ]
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

    @property
    def is_snoozed(self) -> bool:
        return self.is_open and self.snoozed_until is not None and self.snoozed_until > timezone.now()

    @property
    def is_overdue(self) -> bool:
        return self.is_open and self.due_at is not None and self.due_at <= timezone.now()

    @property
    def has_money(self) -> bool:
        """False if all that it holds are events with no amount."""
        return not 0 < self.size == self.event_count

    def inherit(self, source: "Alert") -> None:
        """Take over what people did with an alert whose transactions come here, and its age."""
        names = ["sampled", "opened_by_id", "opened_for", "escalated_at", "escalated_by_id", "handover_note"]
        if self._claim() < source._claim():
            self.holder_id, self.taken_at = source.holder_id, source.taken_at
        for name in names:
            setattr(self, name, getattr(self, name) or getattr(source, name))
        self.created_at = min(self.created_at, source.created_at)
        self.save(update_fields=[*names, "holder", "taken_at", "created_at"])
        self.cases.add(*source.cases.all())

    def _claim(self) -> tuple[bool, bool]:
        """An escalation outranks a holder, since an analyst can't work on what is escalated."""
        return self.escalated_at is not None, self.holder_id is not None


class AlertItem(models.Model):
    """A transaction that is, or was, work in an alert. The key keeps it out of any other."""

    transaction = models.OneToOneField(
        "scoring.Transaction", models.PROTECT, primary_key=True, related_name="alert_item"
    )
    alert = models.ForeignKey(Alert, models.PROTECT, related_name="items")
    raises = models.BooleanField()  # reason enough for an alert, by the threshold when it was last judged
    verdict = models.CharField(max_length=16, choices=Verdict, blank=True)  # stays blank if left out of the decision
