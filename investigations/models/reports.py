from django.conf import settings
from django.db import models
from django.utils import timezone

from investigations.models.cases import Case

__all__ = ["Report", "ReportStep"]


class Report(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        IN_REVIEW = "in_review", "In review"
        RETURNED = "returned"
        APPROVED = "approved"

    case = models.OneToOneField(Case, models.PROTECT, related_name="report")
    state = models.CharField(max_length=16, choices=State, default=State.DRAFT)
    version = models.PositiveIntegerField(default=1)  # of the text and the evidence
    narrative = models.TextField()
    evidence = models.TextField()  # JSON, kept as text since the digest needs the very bytes
    digest = models.CharField(max_length=64, blank=True)  # SHA-256 of both, set by approval
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Report on case {self.case_id}"

    @property
    def is_editable(self) -> bool:
        return self.state in (self.State.DRAFT, self.State.RETURNED)


class ReportStep(models.Model):
    """A report's history, which says who wrote it."""

    class Kind(models.TextChoices):
        COMPOSED = "composed"
        EDITED = "edited"
        SUBMITTED = "submitted"
        RETURNED = "returned"
        APPROVED = "approved"

    WRITING = (Kind.COMPOSED, Kind.EDITED)

    report = models.ForeignKey(Report, models.PROTECT, related_name="steps")
    kind = models.CharField(max_length=16, choices=Kind)
    version = models.PositiveIntegerField()
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    text = models.TextField(blank=True)  # the narrative as composed or edited, or the comment on a return
