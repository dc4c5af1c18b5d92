"""Stored explanations of scores."""

from django.db import models

from graphml.explain.methods import DEFAULT_METHOD, AttributionMethod

__all__ = ["Explanation"]


class Explanation(models.Model):
    """Why one score was given. Its lists hold the dataclasses of `graphml.explain.results`."""

    class State(models.TextChoices):
        WAITING = "waiting"
        READY = "ready"
        FAILED = "failed"

    score = models.OneToOneField("scoring.Score", models.PROTECT, related_name="explanation")
    state = models.CharField(max_length=16, choices=State, default=State.WAITING, db_index=True)
    requested = models.BooleanField(default=False)  # someone is waiting for it, so it goes first
    # Blank once ready, if the model has no graph network.
    method = models.CharField(max_length=32, default=DEFAULT_METHOD.value, blank=True)
    top_reason = models.TextField(blank=True)  # the first of `reasons` that speaks for fraud
    reasons = models.JSONField(default=list)
    links = models.JSONField(default=list)  # the strongest through the whole model, in order
    attributions = models.JSONField(default=list)  # the method's own weights on the network's edges
    contributions = models.JSONField(default=list)
    error = models.TextField(blank=True)

    @property
    def transactions(self) -> set[int]:
        """The seqs of all that it names."""
        tested = [link for reason in self.reasons if reason["test"] for link in reason["test"]["links"]]
        behind = {seq for reason in self.reasons for seq in reason["transactions"]}
        return behind | {link["transaction"] for link in (*self.links, *self.attributions, *tested)}

    @property
    def method_name(self) -> str:
        return AttributionMethod(self.method).label if self.method else ""
