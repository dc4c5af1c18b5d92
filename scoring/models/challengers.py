"""The tables of models' evaluations, comparisons and shadow scores."""

from django.db import models
from django.utils import timezone

from scoring.models.events import Transaction
from scoring.models.registry import TrainedModel
from scoring.models.sources import SOURCE_KEY, Source

__all__ = ["Comparison", "Evaluation", "Shadow", "ShadowScore"]


class Evaluation(models.Model):
    """A model's report on rows that it was not fitted on. It is made again as labels arrive."""

    model = models.OneToOneField(TrainedModel, primary_key=True, on_delete=models.CASCADE, related_name="+")
    report = models.JSONField(null=True)
    problem = models.TextField(blank=True)  # why there is none
    frauds = models.PositiveIntegerField(default=0)  # that it had to judge by
    budget = models.PositiveIntegerField()
    live = models.ForeignKey(TrainedModel, null=True, on_delete=models.PROTECT, related_name="+")  # at the time
    cutoff = models.BigIntegerField()  # the last event that it saw
    at = models.DateTimeField(default=timezone.now)


class Comparison(models.Model):
    """Two models on rows that neither was fitted on. Each pair is kept both ways round."""

    challenger = models.ForeignKey(TrainedModel, on_delete=models.CASCADE, db_index=False, related_name="+")
    live = models.ForeignKey(TrainedModel, on_delete=models.CASCADE, related_name="+")
    result = models.JSONField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["challenger", "live"], name="one_comparison_per_pair")]


class Shadow(models.Model):
    """A stretch in which a model that is not live scores new transactions too. Its scores decide nothing."""

    model = models.ForeignKey(TrainedModel, on_delete=models.PROTECT, related_name="shadows")
    source = models.ForeignKey(Source, models.DO_NOTHING, db_index=False, related_name="+", **SOURCE_KEY)
    is_on = models.BooleanField(default=True)
    scored_to = models.BigIntegerField()  # every transaction after this seq awaits its shadow score
    result = models.JSONField(null=True)  # its scores against those that counted
    judged_on = models.JSONField(null=True)  # all that the result depends on
    problem = models.TextField(blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source"], condition=models.Q(is_on=True), name="one_shadow")]


class ShadowScore(models.Model):
    """A score that a model gave in shadow. It is kept apart from Score, which rings, alerts and thresholds follow."""

    model = models.ForeignKey(TrainedModel, on_delete=models.PROTECT, db_index=False, related_name="shadow_scores")
    transaction = models.ForeignKey(Transaction, on_delete=models.PROTECT, db_index=False, related_name="+")
    probability = models.FloatField()
    cutoff = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "transaction"], name="one_shadow_score")]
