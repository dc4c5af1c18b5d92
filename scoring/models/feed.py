"""The tables of the feed and the webhook."""

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from accounts.append_only import AppendOnly

__all__ = ["FeedEvent", "Webhook"]


class FeedEvent(AppendOnly):
    """Something that the user's own systems should hear of. Numbers have no gaps and are in commit order."""

    number = models.BigIntegerField(primary_key=True)
    kind = models.CharField(max_length=40)
    at = models.DateTimeField(default=timezone.now)
    data = models.JSONField(encoder=DjangoJSONEncoder)


class Webhook(models.Model):
    """The one row that says where feed events are sent, and how far that has got."""

    url = models.TextField()  # blank while it is off
    secret = models.TextField()  # encrypted
    delivered_to = models.BigIntegerField()  # the number of the last event that was accepted
    delivered_at = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0)  # in a row
    error = models.TextField(blank=True)
    not_before = models.DateTimeField(default=timezone.now)
