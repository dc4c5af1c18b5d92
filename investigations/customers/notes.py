"""Notes and tags on a customer. Each is added or removed by itself, so two people never undo each other's work."""

import unicodedata

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from graphml.search_words import indexed
from investigations.cases.actions import LONGEST_NOTE
from investigations.models import CustomerNote, CustomerTag
from scoring.db.word_index import store_words
from scoring.models import Entity
from scoring.typed_text import checked_text

LONGEST_TAG = 40
MOST_TAGS = 30  # on one customer
MOST_INDEXED_NOTES = 50  # a customer's newest. PostgreSQL holds a megabyte of words for a row
TAGS_SAMPLED = 1000


def standing_notes() -> QuerySet[CustomerNote]:
    """Newest first."""
    return CustomerNote.objects.filter(removed_at=None).select_related("author").order_by("-pk")


def tags_in_use() -> list[str]:
    """Those that were given lately, to suggest."""
    return sorted(set(CustomerTag.objects.order_by("-pk").values_list("name", flat=True)[:TAGS_SAMPLED]))


def add_note(actor: User, entity_id: int, text: str) -> CustomerNote:
    require(actor, Permission.WORK_CASES)
    entity, text = get_object_or_404(Entity, pk=entity_id), checked_text(text, "note", LONGEST_NOTE)
    with audit.locked():
        note = CustomerNote.objects.create(entity=entity, author=actor, text=text)
        audit.record(actor, "customer.note_added", entity, note=note.pk)
        _index(entity_id)
    return note


def may_remove(actor: User, note: CustomerNote) -> bool:
    return actor.may(Permission.WORK_CASES) and (note.author_id == actor.pk or actor.may(Permission.MANAGE_QUEUES))


def remove_note(actor: User, entity_id: int, note_id: int) -> None:
    """Removing it twice is no error."""
    require(actor, Permission.WORK_CASES)
    with audit.locked():
        note = get_object_or_404(CustomerNote, pk=note_id, entity=entity_id)
        if not may_remove(actor, note):
            raise PermissionDenied("Only its author, an approver or an admin may remove a note.")
        if note.removed_at is None:
            note.removed_at = timezone.now()
            note.save(update_fields=["removed_at"])
            audit.record(actor, "customer.note_removed", note.entity, note=note.pk)
            _index(entity_id)


def add_tag(actor: User, entity_id: int, name: str) -> CustomerTag:
    """A tag keeps the spelling that it has on other customers. Adding it twice is no error."""
    require(actor, Permission.WORK_CASES)
    entity = get_object_or_404(Entity, pk=entity_id)
    name = checked_text(" ".join(unicodedata.normalize("NFC", name).split()), "tag", LONGEST_TAG)
    with audit.locked():
        alike = CustomerTag.objects.filter(key=name.casefold())
        if tag := alike.filter(entity=entity).first():
            return tag
        if CustomerTag.objects.filter(entity=entity).count() >= MOST_TAGS:
            raise InputError(f"A customer can have {MOST_TAGS} tags. Remove one first.")
        spelt = next(iter(alike.values_list("name", flat=True)[:1]), name)
        tag = CustomerTag.objects.create(entity=entity, name=spelt, key=name.casefold(), author=actor)
        audit.record(actor, "customer.tag_added", entity, tag=spelt)
        _index(entity_id)
    return tag


def remove_tag(actor: User, entity_id: int, tag_id: int) -> None:
    """One that is gone already is no error."""
    require(actor, Permission.WORK_CASES)
    entity = get_object_or_404(Entity, pk=entity_id)
    with audit.locked():
        if tag := CustomerTag.objects.filter(pk=tag_id, entity=entity).first():
            audit.record(actor, "customer.tag_removed", entity, tag=tag.name)
            tag.delete()
            _index(entity_id)


def _index(entity_id: int) -> None:
    tags = CustomerTag.objects.filter(entity=entity_id).values_list("name", flat=True)
    notes = standing_notes().filter(entity=entity_id).values_list("text", flat=True)[:MOST_INDEXED_NOTES]
    store_words("casework", {entity_id: indexed([*tags, *notes])})
