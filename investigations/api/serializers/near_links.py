"""Serializers for near links and their rejections."""

from typing import Any

from rest_framework import serializers as s

from investigations.api.serializers.explanations import BenignMarkSerializer, NewBenignMarkSerializer

KINDS = "mailbox, doorstep, connection or network"


class NewRejectionSerializer(NewBenignMarkSerializer):
    """Why the value only looks like the others."""


class RejectionSerializer(BenignMarkSerializer):
    """The mark on an entity whose near links are rejected."""


class AlikeSerializer(s.Serializer[Any]):
    entity = s.IntegerField()
    value = s.CharField()
    kind = s.CharField(help_text=KINDS)
    why = s.CharField()
    rejected = s.BooleanField(source="is_rejected", help_text="Whether this other value's near links are rejected.")


class NearLinksSerializer(s.Serializer[Any]):
    alike = AlikeSerializer(many=True)
    rejection = RejectionSerializer(allow_null=True)


class AlikePairSerializer(s.Serializer[Any]):
    entities = s.ListField(child=s.IntegerField(), help_text="A value, and the earlier one that it is alike to.")
    names = s.ListField(child=s.CharField())
    kind = s.CharField(help_text=KINDS)
    why = s.CharField()
