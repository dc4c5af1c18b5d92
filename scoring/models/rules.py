"""The tables of rules: their versions, the periods in which those ran, and their hits."""

from datetime import datetime

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.append_only import AppendOnly
from scoring.models.events import Transaction
from scoring.models.sources import SOURCE_KEY, Source

__all__ = ["ALERTING", "Rule", "RuleAction", "RuleCursor", "RuleHit", "RulePeriod", "RuleState", "RuleVersion"]


class RuleAction(models.TextChoices):
    ALLOW = "allow"
    CHALLENGE = "challenge"
    REVIEW = "review"
    BLOCK = "block"
    ALERT = "alert"  # it changes no decision


ALERTING = frozenset({RuleAction.REVIEW, RuleAction.BLOCK, RuleAction.ALERT})


class RuleState(models.TextChoices):
    DRAFT = "draft"
    SHADOW = "shadow"
    LIVE = "live"
    RETIRED = "retired"


class Rule(models.Model):
    """A named condition on one source's rows, with an action. One version can be live while another is in shadow."""

    name = models.TextField()
    source = models.ForeignKey(Source, models.DO_NOTHING, db_index=False, related_name="+", **SOURCE_KEY)
    template = models.CharField(max_length=40, blank=True)  # the key of the one that it was adopted from
    created_at = models.DateTimeField(default=timezone.now)
    retired_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    @property
    def live(self) -> "RulePeriod | None":
        return self._running(RuleState.LIVE)

    @property
    def shadow(self) -> "RulePeriod | None":
        return self._running(RuleState.SHADOW)

    @property
    def newest(self) -> "RuleVersion":
        return max(self.versions.all(), key=lambda version: version.number)

    @property
    def current(self) -> "RuleVersion":
        """The version that is live, or else in shadow, or else the newest."""
        running = self.live or self.shadow
        return running.version if running else self.newest

    @property
    def state(self) -> RuleState:
        """That of its current version."""
        if running := self.live or self.shadow:
            return RuleState(running.state)
        return RuleState.RETIRED if self.retired_at else RuleState.DRAFT

    def _running(self, state: RuleState) -> "RulePeriod | None":
        return next((period for period in self.periods.all() if period.state == state and period.is_running), None)


class RuleVersion(AppendOnly):
    rule = models.ForeignKey(Rule, models.PROTECT, db_index=False, related_name="versions")
    number = models.PositiveIntegerField()
    when = models.TextField()  # a `Condition.text`
    action = models.CharField(max_length=10, choices=RuleAction)
    priority = models.CharField(max_length=10, blank=True)  # of the alerts that it raises
    typology = models.CharField(max_length=32, blank=True)
    expires_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["rule_id", "number"]
        constraints = [models.UniqueConstraint(fields=["rule", "number"], name="one_rule_version_per_number")]

    def __str__(self) -> str:
        return f"{self.rule.name}, version {self.number}"

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class RulePeriod(models.Model):
    """A time during which one version was live or in shadow. It is never deleted: stopping the version ends it."""

    rule = models.ForeignKey(Rule, models.PROTECT, related_name="periods")
    version = models.ForeignKey(RuleVersion, models.PROTECT, related_name="periods")
    state = models.CharField(max_length=10, choices=RuleState)
    started_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    # It covers the files' rows with after_seq < seq <= last_seq, unless they are history: dated before `covers_from`.
    after_seq = models.BigIntegerField()
    last_seq = models.BigIntegerField(null=True)
    covers_from = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)  # when it last couldn't be worked out
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["rule", "state"], condition=Q(ended_at=None), name="one_period_per_state")
        ]

    @property
    def is_running(self) -> bool:
        return self.ended_at is None and not self.version.has_expired

    def covers(self, seq: int, time: datetime) -> bool:
        is_history = self.covers_from is not None and time < self.covers_from
        return self.after_seq < seq and (self.last_seq is None or seq <= self.last_seq) and not is_history


class RuleHit(models.Model):
    """A transaction that met a running version's condition when it was decided."""

    transaction = models.ForeignKey(Transaction, models.PROTECT, db_index=False, related_name="rule_hits")
    period = models.ForeignKey(RulePeriod, models.PROTECT, db_index=False, related_name="hits")
    created_at = models.DateTimeField(default=timezone.now)
    awaits_alert = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["period", "created_at"], name="rule_hit_by_period"),
            models.Index(fields=["transaction"], condition=Q(awaits_alert=True), name="rule_hit_awaiting_alert"),
        ]
        constraints = [models.UniqueConstraint(fields=["transaction", "period"], name="one_hit_per_period")]


class RuleCursor(models.Model):
    """The one row that says how far the rules have been run on the files' rows, and when the running ones changed."""

    checked_to = models.BigIntegerField(default=0)  # a seq
    changed_at = models.DateTimeField(default=timezone.now)  # every process then compiles them anew
