"""The tables of near links: each value's keys, and the addresses that later ones are compared with."""

from django.db import models

from accounts.append_only import AppendOnly
from scoring.models.events import Entity

__all__ = ["AddressSpelling", "NearLink"]


class NearLink(AppendOnly):
    """A value's key of one kind. It is stored before any row that names the value, and never changes."""

    pk = models.CompositePrimaryKey("entity", "kind")
    entity = models.ForeignKey(Entity, on_delete=models.PROTECT, db_index=False, related_name="near_links")
    kind = models.TextField()
    key = models.ForeignKey(Entity, on_delete=models.PROTECT, db_index=False, related_name="spellings")

    class Meta:
        indexes = [models.Index(fields=["key", "entity"], name="near_link_by_key")]


class AddressSpelling(AppendOnly):
    """See `graphml.identity.doorsteps.Spelling`. Ids give their order."""

    block = models.TextField()  # starts with the type of the key
    entity = models.ForeignKey(Entity, on_delete=models.PROTECT, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["block", "id"], name="spelling_by_block")]
