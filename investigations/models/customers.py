"""What the team keeps on a customer apart from any case: notes and tags, and how each type's profile is shown."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from scoring.models import Entity

__all__ = ["CustomerNote", "CustomerTag", "ProfileDisplay"]


class CustomerNote(models.Model):
    """A note never changes. One that was removed stays on record, and is neither shown nor found."""

    entity = models.ForeignKey(Entity, models.PROTECT, related_name="+")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    text = models.TextField()
    removed_at = models.DateTimeField(null=True)


class CustomerTag(models.Model):
    entity = models.ForeignKey(Entity, models.PROTECT, db_index=False, related_name="+")
    name = models.TextField()
    key = models.TextField(db_index=True)  # the name without its case
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entity", "key"], name="one_tag_per_name")]


class ProfileDisplay(models.Model):
    """An admin's settings for the profiles of one type of entity."""

    entity_type = models.TextField(unique=True)
    back_office = models.TextField(blank=True)  # a URL with {id} or other fields in braces
    key_fields = models.JSONField(default=list)  # those that an alert shows
