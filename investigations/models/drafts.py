"""A language model's drafts of a narrative, and the requests that were sent for them."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from jobs.models import Job

__all__ = ["Draft", "Exchange"]


class Draft(models.Model):
    """One request for a language model to write a report's narrative."""

    class State(models.TextChoices):
        WAITING = "waiting"
        DONE = "done"
        FAILED = "failed"

    class Cause(models.TextChoices):
        TIME_OUT = "time_out"
        REFUSAL = "refusal"
        CUT_OFF = "cut_off"
        IGNORED_SCHEMA = "ignored_schema"  # nothing that it wrote could be used
        RATE_LIMIT = "rate_limit"
        UNREACHABLE = "unreachable"
        REJECTED = "rejected"  # the key, the model's name or the request
        SERVER_ERROR = "server_error"
        NOT_SET_UP = "not_set_up"
        OVERTAKEN = "overtaken"  # the report changed while the model wrote

    report = models.ForeignKey("investigations.Report", models.PROTECT, related_name="drafts")
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    model = models.TextField()
    revision = models.PositiveIntegerField()  # of the report's narrative when the draft was asked for
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    cause = models.CharField(max_length=16, choices=Cause, blank=True)
    error = models.TextField(blank=True)
    placeholders = models.JSONField(default=dict)  # of drafts from 0.1.0, which sent redacted evidence
    paragraphs = models.JSONField(default=list)  # those for the model, as `Wording.as_stored` gives them
    stopped_by = models.TextField(blank=True, default="")  # the server's failure, if that left a draft part done
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Draft {self.pk}"

    @property
    def is_running(self) -> bool:
        return self.state == self.State.WAITING and self.job is not None and not self.job.is_finished

    @property
    def failure(self) -> str:
        """Why there is no draft, in plain words, also if the job itself died. Empty while it runs and once done."""
        if self.state != self.State.WAITING or self.is_running:
            return self.error
        return f"The drafting job stopped. {self.job.error if self.job else ''}".strip()


class Exchange(models.Model):
    """One request to the model as it was sent, and the answer as it came."""

    draft = models.ForeignKey(Draft, models.PROTECT, related_name="exchanges")
    sent_at = models.DateTimeField(default=timezone.now)
    sent = models.JSONField()
    received = models.TextField(blank=True)  # the response's body; empty if none came
    status = models.PositiveSmallIntegerField(null=True)  # HTTP

    class Meta:
        ordering = ["id"]
