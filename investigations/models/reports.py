"""Suspicious activity reports, their versions, and the steps of their review."""

import uuid
from datetime import date

from django.conf import settings
from django.db import models
from django.utils import timezone

from investigations.models.cases import Case

__all__ = ["Report", "ReportStep", "ReportVersion"]


class Report(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        IN_REVIEW = "in_review", "In review"
        RETURNED = "returned"
        APPROVED = "approved"
        FILED = "filed"
        NOT_FILED = "not_filed", "Decided not to file"

    class Kind(models.TextChoices):
        INITIAL = "initial", "Initial report"
        AMENDMENT = "amendment"
        CONTINUING = "continuing", "Continuing report"

    class Origin(models.TextChoices):
        COMPOSED = "composed", "Composed by Ringtrace, without a language model"
        MODEL = "model", "Drafted by a language model"

    EDITABLE = (State.DRAFT, State.RETURNED)
    OPEN = (*EDITABLE, State.IN_REVIEW)
    FROZEN = (State.APPROVED, State.FILED)

    # Random, since gaps between numbers would tell of other people's reports.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, models.PROTECT, related_name="reports")
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.INITIAL)
    prior = models.ForeignKey("self", models.PROTECT, null=True, related_name="sequels")
    # The rejected report that this one corrects. It is filed in that one's place, with the same kind and prior.
    replaces = models.ForeignKey("self", models.PROTECT, null=True, related_name="corrections")
    # None only until the first institution is added.
    filer = models.ForeignKey("FilingInstitution", models.PROTECT, null=True, related_name="reports")
    state = models.CharField(max_length=16, choices=State, default=State.DRAFT)
    version = models.PositiveIntegerField(default=0)  # the newest ReportVersion's number
    # Every change raises `revision`. The other two say when each part last changed, so that an edit of the
    # narrative is stale only after another edit of the narrative.
    revision = models.PositiveIntegerField(default=0)
    narrative_revision = models.PositiveIntegerField(default=0)
    details_revision = models.PositiveIntegerField(default=0)
    origin = models.CharField(max_length=16, choices=Origin, blank=True)  # of the draft that the narrative began as
    narrative = models.TextField(blank=True)  # plain text, as it is filed
    citations = models.JSONField(default=dict)
    # JSON, kept as text since the digest needs the very bytes.
    evidence = models.TextField()
    details = models.TextField()  # reports.form.details.Details
    institution = models.TextField(blank=True)  # copied by approval
    digest = models.CharField(max_length=64, blank=True)  # SHA-256 of the narrative and those three, set by approval
    basis = models.CharField(max_length=64, blank=True)  # a hash of the case as it was when the evidence was gathered
    due_on = models.DateField(null=True)  # follows from the details or, of an amendment, from FinCEN's warning
    approved_at = models.DateTimeField(null=True)
    as_approved = models.JSONField(default=dict)  # what its exports take from other rows, such as the case's title
    rejected_at = models.DateTimeField(null=True)  # it stays approved, and frozen
    filed_on = models.DateField(null=True)
    bsa_id = models.CharField(max_length=14, blank=True)
    filing_reference = models.CharField(max_length=100, blank=True)  # what a plain report has in place of a BSA id
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"{self.get_kind_display()} on case {self.case_id}"

    @property
    def reference(self) -> str:
        """Short enough for a file's name."""
        return f"{self.as_approved.get('case', self.case_id)}-{self.id.hex[:8]}"

    @property
    def original_id(self) -> uuid.UUID | None:
        """Of the report that an amendment or a correction began as a copy of."""
        return self.replaces_id or (self.prior_id if self.kind == self.Kind.AMENDMENT else None)

    @property
    def original(self) -> "Report | None":
        return self.replaces or (self.prior if self.kind == self.Kind.AMENDMENT else None)

    @property
    def is_fincen(self) -> bool:
        """If not, it is a plain report, with none of FinCEN's fields and rules."""
        return self.filer is None or self.filer.is_fincen

    @property
    def is_sequel(self) -> bool:
        """Whether it amends, continues or corrects another, and so has that one's institution."""
        return bool(self.prior_id or self.replaces_id)

    @property
    def file_stem(self) -> str:
        return f"{'sar' if self.is_fincen else 'report'}-{self.reference}"

    @property
    def is_editable(self) -> bool:
        return self.state in self.EDITABLE

    @property
    def is_frozen(self) -> bool:
        return self.state in self.FROZEN

    def days_left(self, today: date) -> int | None:
        """Until the deadline, and negative after it. None once there is nothing left to file."""
        if self.due_on is None or self.state in (self.State.FILED, self.State.NOT_FILED):
            return None
        if self.rejected_at and (self.corrections.exists() or self.sequels.filter(kind=self.Kind.AMENDMENT).exists()):
            return None
        return (self.due_on - today).days


class ReportVersion(models.Model):
    """What a report said after a change. Whoever made one is among its authors."""

    class Change(models.TextChoices):
        COMPOSED = "composed", "Draft composed"
        MODEL = "model", "Drafted by the model"
        UNUSED = "unused", "Drafted by the model, but not put in place"
        COPIED = "copied", "Copied from the prior report"
        AUTOSAVED = "autosaved", "Narrative autosaved"
        EDITED = "edited", "Narrative edited"
        RESTORED = "restored", "Narrative restored"
        DETAILS = "details", "Filing details edited"
        FACTS = "facts", "Outside facts changed"
        EVIDENCE = "evidence", "Evidence gathered"

    report = models.ForeignKey(Report, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    change = models.CharField(max_length=16, choices=Change)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    origin = models.CharField(max_length=16, choices=Report.Origin, blank=True)
    narrative = models.TextField(blank=True)
    citations = models.JSONField(default=dict)
    details = models.TextField()
    evidence_outline = models.JSONField(default=list)  # lines of text, since a sheet can run to megabytes

    class Meta:
        constraints = [models.UniqueConstraint(fields=["report", "number"], name="one_version_per_number")]


class ReportStep(models.Model):
    """A change of a report's state."""

    class Kind(models.TextChoices):
        STARTED = "started"
        SUBMITTED = "submitted"
        WITHDRAWN = "withdrawn", "Taken back from review"
        RETURNED = "returned"
        APPROVED = "approved"
        FILED = "filed", "Filing recorded"
        REJECTED = "rejected", "Rejection recorded"
        NOT_FILED = "not_filed", "Decided not to file"
        REOPENED = "reopened"

    report = models.ForeignKey(Report, models.PROTECT, related_name="steps")
    kind = models.CharField(max_length=16, choices=Kind)
    version = models.PositiveIntegerField()
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    text = models.TextField(blank=True)  # a comment, a reason, or what FinCEN answered
