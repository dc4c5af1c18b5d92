"""Serializers for search."""

from typing import Any

from rest_framework import serializers as s


class SearchSerializer(s.Serializer[Any]):
    q = s.CharField()
    everywhere = s.BooleanField(default=False, help_text="Look inside the values of older entities too. It is slower.")


class HitSerializer(s.Serializer[Any]):
    kind = s.CharField(help_text="entity, transaction, alert, ring or case")
    id = s.IntegerField(help_text="Of a transaction, its seq.")
    type = s.CharField()
    name = s.CharField()
    detail = s.CharField()
    exact = s.BooleanField()
    similar = s.BooleanField(help_text="It is a typo away, or another spelling.")
    holder = s.CharField(help_text="The name in an entity's profile.")


class FoundSerializer(s.Serializer[Any]):
    query = s.CharField(help_text="With any card number cut to its last four digits.")
    results = HitSerializer(many=True, source="hits")
    more = s.BooleanField()
    older_unread = s.BooleanField(help_text="Nothing starts with it, and `everywhere` may find more inside values.")
