"""The table of sources, and the field by which other tables name one."""

from typing import Any

from django.db import models
from django.utils import timezone

__all__ = ["FIRST_SOURCE", "Source", "SourceRef", "source_pk"]

FIRST_SOURCE = 1
# Sources are never deleted, and thresholds may be set before the first exists. A constraint would only slow imports.
SOURCE_KEY: dict[str, Any] = {"db_constraint": False, "db_default": FIRST_SOURCE, "default": FIRST_SOURCE}


class Source(models.Model):
    """One stream of rows with its own mapping, live model and thresholds. Its first import creates it."""

    id = models.SmallIntegerField(primary_key=True)  # from FIRST_SOURCE on, in the order in which they came
    name = models.TextField(unique=True)
    moves_money = models.BooleanField(default=True)  # otherwise its rows are events with no amount
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_first(self) -> bool:
        return self.pk == FIRST_SOURCE

    @property
    def mapping_name(self) -> str | None:
        """What mappings and schemas call it."""
        return None if self.is_first else self.name

    @property
    def query_string(self) -> str:
        """What a page's address needs at its end, to be about this source."""
        return "" if self.is_first else f"?source={self.name}"

    @property
    def noun(self) -> str:
        return "transaction" if self.moves_money else "event"


SourceRef = Source | int | None  # a source, its pk, or None for the first


def source_pk(source: SourceRef) -> int:
    if source is None:
        return FIRST_SOURCE
    return source.pk if isinstance(source, Source) else source
