"""The tables of scores, and of the cursor that batch scoring follows."""

from django.db import models
from django.utils import timezone

from accounts.append_only import AppendOnly
from scoring.models.events import Transaction
from scoring.models.registry import TrainedModel
from scoring.models.sources import SOURCE_KEY, Source

__all__ = ["Score", "ScoringCursor"]


class Score(AppendOnly):
    """A model's score of a transaction, whose newest counts. Ids are in commit order, so cursors can follow them."""

    transaction = models.ForeignKey(Transaction, on_delete=models.PROTECT, related_name="scores")
    model = models.ForeignKey(TrainedModel, on_delete=models.PROTECT, db_index=False, related_name="scores")
    probability = models.FloatField()
    cutoff = models.BigIntegerField()  # the last event that the score could see
    created_at = models.DateTimeField(default=timezone.now)


class ScoringCursor(models.Model):
    """What a source's live model has left to score. Whoever writes scores locks every cursor until commit."""

    source = models.OneToOneField(Source, models.DO_NOTHING, related_name="+", **SOURCE_KEY)
    scored_to = models.BigIntegerField(default=0)  # every transaction after this seq awaits its first score
    # After a promotion, transactions from this time on, with rescored_to < seq <= scored_to, are scored too.
    rescore_from = models.DateTimeField(null=True)
    rescored_to = models.BigIntegerField(default=0)
