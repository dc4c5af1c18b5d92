"""Queues, their daily random samples, and the heartbeat behind handling time."""

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

__all__ = ["Attention", "Draw", "Pick", "Queue"]


class Queue(models.Model):
    """A queue's condition, budget and deadline. An alert is in the first that it fits, and the default comes last."""

    class Unit(models.TextChoices):
        ALERTS = "alerts"
        HOURS = "hours", "Analyst hours"

    name = models.CharField(max_length=60)
    position = models.PositiveIntegerField(default=0)
    is_default = models.BooleanField(default=False)
    removed_at = models.DateTimeField(null=True)  # it stays for the alerts that were decided in it

    when = models.TextField(blank=True)  # its condition, as in docs/expressions.md. The default queue has none

    budget = models.FloatField(default=20)  # a day
    budget_unit = models.CharField(max_length=16, choices=Unit, default=Unit.ALERTS)
    minutes_per_alert = models.FloatField(default=5)  # until enough handling time is recorded
    sample_share = models.FloatField(default=0.1)  # of the budget, spent below the line
    deadline_hours = models.FloatField(default=72)

    class Meta:
        ordering = ["is_default", "position", "pk"]
        constraints = [models.UniqueConstraint(fields=["is_default"], condition=Q(is_default=True), name="one_default")]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def in_use(cls) -> list["Queue"]:
        """The queues that weren't removed, in the order in which they are tried."""
        queues = list[Queue](cls.objects.filter(removed_at=None))
        return queues or [cls.objects.get_or_create(is_default=True, defaults={"name": "General"})[0]]


class Draw(models.Model):
    """One day's count of a queue's alerts below the line, and its random sample of them."""

    class Stage(models.IntegerChoices):
        """A later stage replaces an earlier one of the same day."""

        NO_OVERFLOW = 0
        COUNTED = 1  # the budget had no room for a sample
        SAMPLED = 2

    queue = models.ForeignKey(Queue, models.PROTECT, related_name="draws")
    day = models.DateField()
    created_at = models.DateTimeField(default=timezone.now)
    population = models.PositiveIntegerField()  # how many alerts could have been picked
    at_stake = models.FloatField()  # in all of those
    alerts = models.JSONField(null=True)  # their ids, kept for the day so that no other queue counts them again
    stage = models.PositiveSmallIntegerField(choices=Stage, default=Stage.SAMPLED)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", "queue"], name="one_draw_a_day")]


class Pick(models.Model):
    """An alert in a day's random sample."""

    draw = models.ForeignKey(Draw, models.PROTECT, related_name="picks")
    alert = models.ForeignKey("Alert", models.PROTECT, related_name="picks")
    probability = models.FloatField()  # of being in this draw
    at_stake = models.FloatField()  # when it was picked


class Attention(models.Model):
    """An analyst's last sign of work. Handling time is what passes between signs on the same alert."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    alert = models.ForeignKey("Alert", models.PROTECT, related_name="+")
    at = models.DateTimeField()
