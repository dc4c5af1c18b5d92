"""The "words" job, which indexes the values of entities that have words: names, addresses and e-mail addresses."""

from django.db import transaction

from graphml.data.cards import display_value
from graphml.progress import Progress, silent
from graphml.search_words import indexed
from scoring.db.word_index import store_words
from scoring.db.write_lock import give_way
from scoring.models import Entity, WordCursor
from scoring.sources.mappings import installation_schema

ENTITIES_PER_CHUNK = 5_000


def index_values(progress: Progress = silent) -> None:
    """Entities are stored in the order of their ids. Any other value is one word, which its search key finds."""
    done = WordCursor.objects.values_list("last_entity", flat=True).first() or 0
    last = Entity.objects.order_by("pk").values_list("pk", flat=True).last() or 0
    types = {link.type for link in installation_schema().written_links}
    for start in range(done, last, ENTITIES_PER_CHUNK):
        progress("Indexing names and addresses", (start - done) / (last - done))
        end = min(start + ENTITIES_PER_CHUNK, last)
        entities = Entity.objects.filter(pk__gt=start, pk__lte=end).values_list("pk", "type", "value")
        words = {
            pk: indexed([display_value(value)]) for pk, kind, value in entities if kind in types and _has_words(value)
        }
        give_way()
        with transaction.atomic():
            store_words("value", words)
            WordCursor.objects.update_or_create(pk=1, defaults={"last_entity": end})


def _has_words(value: str) -> bool:
    return " " in value or "@" in value or not value.isascii()
