"""Verdicts, the transactions and roles that they cover, and what each person last saw of an alert."""

from collections import defaultdict

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from investigations.models.alerts import Alert, Verdict
from scoring.models import FIRST_SOURCE, Source
from scoring.typologies import Typology

__all__ = ["DecidedRole", "DecidedTransaction", "Decision", "Look"]


class Decision(models.Model):
    """A verdict on an alert. Undoing it marks it and keeps it; the one with no `undone_at` stands."""

    alert = models.ForeignKey(Alert, models.PROTECT, related_name="decisions")
    verdict = models.CharField(max_length=16, choices=Verdict)
    reason = models.TextField(blank=True)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(default=timezone.now, db_index=True)
    choices = models.JSONField(default=dict)  # its CoverageChoices, which the next verdict starts from after an undo
    blocked = models.JSONField(default=list)  # ids of the block list entries that stand on it
    undone_at = models.DateTimeField(null=True)
    undone_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    undo_reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["alert"], condition=Q(undone_at=None), name="one_standing_decision")
        ]

    def __str__(self) -> str:
        return f"Decision {self.pk}"

    @property
    def source(self) -> str:
        """What its labels give as their source."""
        return f"alert {self.alert_id}, decision {self.pk}"

    @property
    def typology(self) -> str:
        """What kind of crime a verdict of fraud or suspicious found, or blank."""
        return str(self.choices.get("typology", ""))

    def get_typology_display(self) -> str:
        return Typology(self.typology).label if self.typology else ""

    def covered_seqs(self) -> list[int]:
        return list(self.transactions.filter(covered=True).values_list("transaction", flat=True))

    def transaction_ids(self, covered: bool = True) -> list[str]:
        """The user's own ids of the first source's transactions that it covers, or else of those that it left out."""
        return self._ids_by_source(covered)[FIRST_SOURCE]

    def further_ids(self, covered: bool = True) -> dict[str, list[str]]:
        """The same for each further source, by its name."""
        ids = self._ids_by_source(covered)
        return {source.name: ids[source.pk] for source in Source.objects.filter(pk__in=ids.keys() - {FIRST_SOURCE})}

    def _ids_by_source(self, covered: bool) -> defaultdict[int, list[str]]:
        rows, ids = self.transactions.filter(covered=covered).order_by("transaction"), defaultdict(list)
        for source, external_id in rows.values_list("transaction__source", "transaction__external_id"):
            ids[source].append(external_id)
        return ids


class DecidedTransaction(models.Model):
    """A transaction that was up for review when the decision was made."""

    decision = models.ForeignKey(Decision, models.PROTECT, related_name="transactions")
    transaction = models.ForeignKey("scoring.Transaction", models.PROTECT, related_name="decided")
    covered = models.BooleanField()  # false for an exception, which gets no label


class DecidedRole(models.Model):
    decision = models.ForeignKey(Decision, models.PROTECT, related_name="roles")
    entity = models.ForeignKey("scoring.Entity", models.PROTECT, related_name="decided_roles")
    role = models.CharField(max_length=32)  # a graphml.rings.enums.MemberRole. Blank refuses the suggested one

    class Meta:
        constraints = [models.UniqueConstraint(fields=["decision", "entity"], name="one_role_per_member")]


class Look(models.Model):
    """What one person last saw of an alert, and what they had seen before that sitting."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    at = models.DateTimeField()
    seen = models.JSONField()  # {"transactions": [seq], "known_fraud": [seq]}
    earlier_at = models.DateTimeField(null=True)
    earlier_seen = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["alert", "user"], name="one_look_per_person")]
