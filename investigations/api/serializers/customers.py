"""Serializers for a customer's profile, notes, tags and identifiers."""

from typing import Any

from rest_framework import serializers as s


class ProfileFieldSerializer(s.Serializer[Any]):
    name = s.CharField()
    value = s.CharField(help_text="Of a tax ID, the last four characters.")
    as_of = s.DateTimeField()
    is_update = s.BooleanField(help_text="It came by file or API, and not with a row.")


class CustomerNoteSerializer(s.Serializer[Any]):
    id = s.IntegerField(read_only=True)
    author = s.CharField(source="author.username", read_only=True)
    created_at = s.DateTimeField(read_only=True)
    text = s.CharField()


class CustomerTagSerializer(s.Serializer[Any]):
    id = s.IntegerField(read_only=True)
    author = s.CharField(source="author.username", read_only=True)
    created_at = s.DateTimeField(read_only=True)
    name = s.CharField()


class CustomerSerializer(s.Serializer[Any]):
    name = s.CharField(help_text="Blank if the profile has none.")
    fields = ProfileFieldSerializer(many=True)  # type: ignore[assignment]
    tags = CustomerTagSerializer(many=True)
    newest_note = CustomerNoteSerializer(allow_null=True)
    back_office = s.CharField(help_text="Blank if there is no link.")


class SharerSerializer(s.Serializer[Any]):
    id = s.IntegerField(source="party.id")
    type = s.CharField(source="party.type")
    name = s.CharField(source="party.name")
    holder = s.CharField(source="name", help_text="The name in their profile.")
    rows = s.IntegerField()
    alike = s.CharField(source="alike.name", allow_null=True, help_text="With a near link, the value that they have.")
    kind = s.CharField(help_text="Of a near link: mailbox, doorstep, connection or network.")
    why = s.CharField(help_text="Why the two values are alike.")


class IdentifierSerializer(s.Serializer[Any]):
    id = s.IntegerField(source="party.id")
    name = s.CharField(source="party.name")
    rows = s.IntegerField()
    hub = s.BooleanField(help_text="A hub's sharers are not listed.")
    sharers = SharerSerializer(many=True)
    sharer_count = s.IntegerField()
    is_complete = s.BooleanField(help_text="False if only its newest rows were read.")


class IdentifierGroupSerializer(s.Serializer[Any]):
    type = s.CharField()
    distinct = s.IntegerField()
    identifiers = IdentifierSerializer(many=True)


class EarlierCaseSerializer(s.Serializer[Any]):
    id = s.IntegerField()
    title = s.CharField()
    status = s.CharField()
    owner = s.CharField(source="owner.username")
    created_at = s.DateTimeField()
