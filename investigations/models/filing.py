"""The filing institutions, reports' subjects and transactions, and the batches exported for FinCEN."""

import json
import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from investigations.models.reports import Report
from scoring.models import FIRST_SOURCE, Entity

__all__ = ["FilingBatch", "FilingInstitution", "ReportSubject", "ReportedTransaction"]


class FilingInstitution(models.Model):
    """An institution that files reports. It is retired, never deleted, since its reports outlive it."""

    class Regime(models.TextChoices):
        FINCEN = "fincen", "FinCEN (United States)"
        PLAIN = "plain", "Plain report (any other country)"

    regime = models.CharField(max_length=16, choices=Regime, default=Regime.FINCEN)  # never changes
    details = models.TextField()  # JSON: reports.form.details.Institution
    retired = models.BooleanField(default=False)
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.name or f"Unnamed institution {self.pk}"

    @property
    def name(self) -> str:
        return str(json.loads(self.details).get("name", ""))

    @property
    def is_fincen(self) -> bool:
        return self.regime == self.Regime.FINCEN


class ReportSubject(models.Model):
    """An entity that is a subject in a report's evidence, stored so that its reports can be found."""

    report = models.ForeignKey(Report, models.PROTECT, related_name="subjects")
    entity = models.ForeignKey(Entity, models.PROTECT, related_name="+")


class ReportedTransaction(models.Model):
    """A transaction in an approved report, until that is amended or corrected. By its id, which a correction keeps."""

    report = models.ForeignKey(Report, models.PROTECT, related_name="+")
    source_id = models.SmallIntegerField(db_default=FIRST_SOURCE, default=FIRST_SOURCE)
    external_id = models.TextField(db_index=True)


class FilingBatch(models.Model):
    """An exported XML file. FinCEN's acknowledgement names reports only by their place in it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    reports = models.ManyToManyField(Report, related_name="batches")
    activities = models.JSONField()  # [SeqNum, report id] for each report, in the file's order
    sha256 = models.CharField(max_length=64)

    @property
    def file_stem(self) -> str:
        return f"sar-batch-{self.id.hex[:8]}"
