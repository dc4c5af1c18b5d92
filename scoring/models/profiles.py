"""The tables of customers' profiles, and of the words that a search finds entities by."""

from django.db import models
from django.utils import timezone

from scoring.models.events import Entity

__all__ = ["EntityDetails", "EntityWords", "ProfileFile", "WordCursor"]


class EntityDetails(models.Model):
    """An entity's profile. Pages and reports read it, and no score does. Times are in microseconds."""

    entity = models.OneToOneField(Entity, primary_key=True, on_delete=models.PROTECT, related_name="details")
    values = models.JSONField()  # from the mapping's `[subjects]`. field: [its row's time, its text]
    # From files and the API. field: [its time, its text or null if it was cleared, what an undated file last gave]
    updates = models.JSONField(db_default={})


class ProfileFile(models.Model):
    """What a file of profiles said. If it comes again, it is as old as it was then."""

    digest = models.CharField(max_length=32, unique=True)
    first_imported_at = models.DateTimeField(default=timezone.now)


class EntityWords(models.Model):
    """An entity's words, for `scoring.db.word_index`. In SQLite, a migration that remakes it loses its triggers."""

    entity = models.OneToOneField(Entity, primary_key=True, on_delete=models.PROTECT, related_name="+")
    value = models.TextField(db_default="")
    profile = models.TextField(db_default="")
    casework = models.TextField(db_default="")  # of its tags and notes


class WordCursor(models.Model):
    """The one row that says up to which entity the values' words are indexed."""

    last_entity = models.BigIntegerField()
