"""The tables of scheduled pulls."""

from django.db import models
from django.utils import timezone

from scoring.models.sources import Source

__all__ = ["Pull", "PulledFile"]


class Pull(models.Model):
    """A place from which one source's rows are fetched on a schedule, and how far that has got."""

    class Kind(models.TextChoices):
        FOLDER = "folder"
        BUCKET = "bucket"
        DATABASE = "database"

    source = models.ForeignKey(Source, on_delete=models.PROTECT, related_name="pulls")
    kind = models.CharField(max_length=10, choices=Kind)
    location = models.TextField()  # a path or URL, with no password
    secret = models.TextField(blank=True)  # encrypted: the database's password, or the bucket's KEY_ID:SECRET
    is_trusted = models.BooleanField(default=False)  # set up by command, so it may use what the machine has access to
    every_minutes = models.PositiveIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    # Of files.
    pattern = models.TextField(blank=True)
    settle_seconds = models.PositiveIntegerField(default=0)
    endpoint = models.TextField(blank=True)  # of a bucket that is not Amazon's
    region = models.TextField(blank=True)

    # Of a database.
    query = models.TextField(blank=True)
    cursor_column = models.TextField(blank=True)
    overlap_minutes = models.PositiveIntegerField(default=0)  # how late a row may commit
    position = models.JSONField(default=dict)  # scoring.sources.pulls.position.Position
    recent_rows = models.BinaryField(default=b"")  # digests of the rows that the next run reads again

    is_paused = models.BooleanField(default=False)
    next_at = models.DateTimeField(default=timezone.now)
    ran_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)  # of the last run
    waiting = models.PositiveIntegerField(default=0)  # files that may still be being written
    columns = models.JSONField(default=list)  # as they first came under `columns_mapping`, or were accepted
    columns_mapping = models.BigIntegerField(null=True)  # the pk of a MappingVersion
    changed_columns = models.JSONField(null=True)  # as they now come, if that differs and the mapping can read them
    column_change = models.TextField(blank=True)  # the difference, in words

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"pull {self.pk}"

    @property
    def takes_secret(self) -> bool:
        return self.kind != self.Kind.FOLDER and not self.location.startswith("sqlite:")


class PulledFile(models.Model):
    """A file that a pull has seen."""

    pull = models.ForeignKey(Pull, on_delete=models.CASCADE, db_index=False, related_name="files")
    key = models.CharField(max_length=32)  # a keyed hash of its name, which may hold a card number
    version = models.TextField()  # changes whenever the file does
    seen_at = models.DateTimeField()  # when that version was first listed
    is_taken = models.BooleanField(default=False)  # that version
    digest = models.CharField(max_length=32, blank=True)  # of the content that was last imported

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pull", "key"], name="one_row_per_pulled_file")]
