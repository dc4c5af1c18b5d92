"""Triggers: what calls for an alert apart from a score, and the transactions that each one hit."""

from django.db import models
from django.utils import timezone

from scoring.priorities import Priority
from scoring.typologies import Typology

__all__ = ["LIST_SOURCES", "Trigger", "TriggeredTransaction"]

LIST_SOURCES = ("watch list", "block list")


class Trigger(models.Model):
    """A rule's version, a list's entry or another system's alert. It never changes, but for `alert`."""

    key = models.CharField(max_length=100, unique=True)  # such as "rule 12 version 3"
    source = models.CharField(max_length=60)  # "rule", "watch list", "block list", or another system's name
    type = models.CharField(max_length=200)  # such as a rule's name, or "sanctions hit"
    reason = models.TextField()  # one sentence, for the alert's page and for reports
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.HIGH)
    typology = models.CharField(max_length=32, choices=Typology, blank=True)
    entity = models.ForeignKey("scoring.Entity", models.PROTECT, null=True, related_name="+")  # whom it is about
    # Another system's alert needs a verdict whatever becomes of its transactions, so an alert holds it.
    alert = models.ForeignKey("Alert", models.PROTECT, null=True, related_name="outside_triggers")
    reference = models.CharField(max_length=200, blank=True)  # that system's own id
    created_at = models.DateTimeField(default=timezone.now)


class TriggeredTransaction(models.Model):
    trigger = models.ForeignKey(Trigger, models.PROTECT, db_index=False, related_name="transactions")
    transaction = models.ForeignKey("scoring.Transaction", models.PROTECT, db_index=False, related_name="triggered")
    # The transaction's time and its payer, or whoever stands for one, by which bursts are found.
    time = models.DateTimeField()
    party = models.ForeignKey("scoring.Entity", models.PROTECT, null=True, db_index=False, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["trigger", "time"], name="triggered_by_time")]
        constraints = [models.UniqueConstraint(fields=["transaction", "trigger"], name="triggered_once")]
