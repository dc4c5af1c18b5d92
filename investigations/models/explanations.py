from django.db import models

__all__ = ["Explanation"]


class Explanation(models.Model):
    """GNNExplainer's link weights for one score."""

    class State(models.TextChoices):
        WAITING = "waiting"
        READY = "ready"
        NO_NETWORK = "no_network"
        FAILED = "failed"

    score = models.OneToOneField("scoring.Score", models.PROTECT, related_name="explanation")
    state = models.CharField(max_length=16, choices=State, default=State.WAITING, db_index=True)
    requested = models.BooleanField(default=False)  # someone is waiting for it, so it goes first
    links = models.JSONField(default=list)  # [{"transaction": seq, "link": name, "weight": 0..1}], strongest first
    error = models.TextField(blank=True)
