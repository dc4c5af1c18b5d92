"""The tables of the named lists that conditions read."""

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

__all__ = ["NamedList", "NamedValue"]


class NamedList(models.Model):
    name = models.TextField()
    key = models.TextField(unique=True)  # the name, whatever its case
    entity_type = models.TextField(blank=True)  # blank for plain text, such as countries
    changed_at = models.DateTimeField()  # later with each change of any list, which tells processes to read it again

    class Meta:
        ordering = ["key"]

    def __str__(self) -> str:
        return self.name


class NamedValue(models.Model):
    """A value's time on a named list. It covers the transactions with after_seq < seq <= last_seq."""

    named_list = models.ForeignKey(NamedList, models.CASCADE, related_name="entries")
    value = models.TextField()  # as imports store it
    key = models.TextField()  # the same, or for plain text in lower case
    after_seq = models.BigIntegerField()
    last_seq = models.BigIntegerField(null=True)
    added_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    added_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["named_list", "key"], condition=Q(last_seq=None), name="named_value_once")
        ]
