"""The tables of uploads and imports."""

import tomllib

from django.conf import settings
from django.db import models
from django.utils import timezone

from jobs.models import Job
from scoring.models.sources import SOURCE_KEY, Source

__all__ = ["Import", "ImportSpan"]


class Import(models.Model):
    """One file on its way in from the browser, or the record of one that was imported in any way."""

    class Kind(models.TextChoices):
        TRANSACTIONS = "transactions"
        LABELS = "labels"
        PROFILES = "profiles"

    class State(models.TextChoices):
        DRAFT = "draft"  # uploaded; `job` reads it
        STARTED = "started"  # `job` stores it
        DONE = "done"
        DISCARDED = "discarded"
        TAKEN_BACK = "taken back"  # `job` undoes what it stored

    kind = models.CharField(max_length=20, choices=Kind)
    name = models.TextField()
    # Of a draft that will create its source, this is set when it is imported.
    source = models.ForeignKey(Source, models.DO_NOTHING, db_index=False, related_name="+", **SOURCE_KEY)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    pull_number = models.BigIntegerField(null=True)  # of the pull that fetched it, which may since be removed
    training = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")  # that followed it
    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)

    # Until it is imported or discarded.
    files = models.JSONField(default=list)  # [name, name in storage]: the file, then its side tables
    secret = models.CharField(max_length=64, blank=True)  # with the card key, it decrypts them
    mapping = models.TextField(blank=True)  # TOML; for labels and profiles, their layout as JSON
    revision = models.PositiveIntegerField(default=0)  # of the mapping, so that what is imported is what was seen
    findings = models.JSONField(default=dict)  # its columns, and how its rows read under this revision

    counts = models.JSONField(default=dict)
    examples = models.JSONField(default=list)  # of rows that were left out
    problems_file = models.TextField(blank=True)  # lists them all, in storage

    @property
    def is_open(self) -> bool:
        return self.state in (self.State.DRAFT, self.State.STARTED)

    @property
    def named_source(self) -> str | None:
        """The source that a draft's mapping names, which may have yet to be created."""
        is_read = self.is_open and self.kind == self.Kind.TRANSACTIONS
        return tomllib.loads(self.mapping).get("source") if is_read else None

    @property
    def is_working(self) -> bool:
        return self.job is not None and not self.job.is_finished

    @property
    def is_undoing(self) -> bool:
        return self.state == self.State.TAKEN_BACK and not self.counts.get("undone")

    @property
    def changed(self) -> int:
        return sum(self.counts.get(name, 0) for name in ("amended", "corrected"))

    @property
    def left_out(self) -> int:
        return sum(self.counts.get(name, 0) for name in ("rejected", "conflicts", "unmatched"))

    @property
    def error(self) -> str:
        return self.job.error if self.job and self.job.state == Job.State.FAILED else ""


class ImportSpan(models.Model):
    """Consecutive events that one file's import wrote. It has no record until an import of that file ends."""

    record = models.ForeignKey(Import, null=True, on_delete=models.PROTECT, related_name="spans")
    digest = models.CharField(max_length=32)
    first_seq = models.BigIntegerField()
    last_seq = models.BigIntegerField()
