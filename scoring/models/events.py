"""The tables of the event log: transactions, amendments, facts, entities and mappings."""

import uuid
from typing import Self

from django.db import models
from django.utils import timezone

from accounts.append_only import AppendOnly, AppendOnlyQuerySet
from graphml import results
from scoring.fields import MoneyField
from scoring.models.sources import FIRST_SOURCE, SOURCE_KEY, Source, SourceRef, source_pk
from scoring.search_keys import SearchKey

__all__ = [
    "FRAUD",
    "LABEL",
    "LEGITIMATE",
    "Amendment",
    "Entity",
    "EventLog",
    "Fact",
    "MappingVersion",
    "Result",
    "Transaction",
]

LABEL = "label"
FRAUD = "fraud"
LEGITIMATE = "legitimate"


class EventLog(models.Model):
    """The one row that numbers events. A writer locks it until commit, so events become visible in `seq` order."""

    last_seq = models.BigIntegerField(default=0)
    uid = models.UUIDField(default=uuid.uuid4)  # tells this log's snapshots from another's
    card_key_fingerprint = models.CharField(max_length=64, blank=True)


class MappingVersion(models.Model):
    """One version of a source's mapping, whose newest holds. A transaction names the one it was read with."""

    source = models.ForeignKey(Source, models.DO_NOTHING, db_index=False, related_name="+", **SOURCE_KEY)
    content = models.JSONField()
    feature_columns = models.JSONField(default=list)  # what the mapping's patterns have matched so far
    # The "entity:<key>", "feature:<column>" and "currency" columns that were added or dropped while rows were stored.
    loose_columns = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)


class Entity(AppendOnly):
    type = models.TextField()
    value = models.TextField()  # normalised; of a card number, a keyed hash and the last four digits

    class Meta:
        constraints = [models.UniqueConstraint(fields=["type", "value"], name="one_entity_per_value")]
        indexes = [models.Index(SearchKey("value"), name="entity_search_key")]


class Result(models.TextChoices):
    PENDING = results.PENDING
    COMPLETED = results.COMPLETED
    DECLINED = results.DECLINED


class Amendable(AppendOnly):
    """All of a transaction that an amendment can change. Only `scoring.events.amendments` changes it."""

    amount = MoneyField()
    currency = models.TextField(null=True)
    base_amount = models.FloatField()  # in the base currency, for features and ordering
    result = models.TextField(choices=Result, db_default=Result.COMPLETED.value)
    entities = models.JSONField(default=dict)  # link name: entity id; blank links are left out
    features = models.JSONField(default=dict)  # column: text or null
    content_hash = models.CharField(max_length=32)  # a row that comes with this hash and result changes nothing
    voided = models.BooleanField(db_default=False)

    class Meta:
        abstract = True

    @property
    def completed(self) -> bool:
        return self.result == Result.COMPLETED


class TransactionQuerySet(AppendOnlyQuerySet["Transaction"]):
    def of_source(self, source: SourceRef) -> Self:
        """The rows of one source. The second condition lets the database use the index of further sources."""
        rows = self.filter(source=source_pk(source))
        return rows if source_pk(source) == FIRST_SOURCE else rows.filter(source__gt=FIRST_SOURCE)

    def moving_money(self) -> Self:
        """Without the events of sources that have no amount."""
        return self.exclude(source__in=Source.objects.filter(moves_money=False))


class UnvoidedTransactionManager(models.Manager["Transaction"]):
    def get_queryset(self) -> TransactionQuerySet:
        return TransactionQuerySet(self.model, using=self._db).filter(voided=False)

    def of_source(self, source: SourceRef) -> TransactionQuerySet:
        return self.get_queryset().of_source(source)

    def moving_money(self) -> TransactionQuerySet:
        return self.get_queryset().moving_money()


class Transaction(Amendable):
    """A row with its present values. `objects` leaves out those that were taken back, which foreign keys reach."""

    # An auto field for SQLite's sake, which then keys the table by it. The value comes from EventLog.
    seq = models.BigAutoField(primary_key=True)
    source = models.ForeignKey(Source, models.DO_NOTHING, db_index=False, related_name="+", **SOURCE_KEY)
    external_id = models.TextField()  # unique within the source
    mapping = models.ForeignKey(MappingVersion, on_delete=models.PROTECT, db_index=False, related_name="+")
    time = models.DateTimeField()
    amended = models.BooleanField(db_default=False)  # spares most readers a look at the amendments

    objects = UnvoidedTransactionManager()  # type: ignore[misc]
    with_voided = TransactionQuerySet.as_manager()

    class Meta:
        # Raw SQL gets the partial indexes only by saying `NOT voided`, or `voided`.
        indexes = [
            models.Index(SearchKey("external_id"), name="transaction_search_key"),
            models.Index(fields=["time"], condition=models.Q(voided=False), name="transaction_by_time"),
            models.Index(fields=["external_id"], condition=models.Q(voided=True), name="voided_transaction_by_id"),
            models.Index(
                fields=["source", "time"],
                condition=models.Q(voided=False, source__gt=FIRST_SOURCE),
                name="further_source_by_time",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["external_id", "source"], condition=models.Q(voided=False), name="one_row_per_id"
            )
        ]


class Amendment(Amendable):
    """An event that changed, voided or restored a transaction. Its values are those that it replaced.

    So a row as of a cutoff is its first amendment after that cutoff or, if it has none, the row itself.
    """

    seq = models.BigAutoField(primary_key=True)
    transaction = models.ForeignKey(Transaction, on_delete=models.PROTECT, related_name="amendments")
    made_at = models.DateTimeField()
    source = models.TextField()


class Fact(AppendOnly):
    """A label or outcome on a transaction or entity, or a fact that undoes, withdraws or restates one.

    `scoring.events.precedence` says which holds. So `bad` on one row doesn't show that its target is fraud.
    """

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
