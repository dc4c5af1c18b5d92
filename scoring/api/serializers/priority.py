"""A priority as the API writes it."""

from typing import Any

from rest_framework import serializers

from scoring.priorities import PRIORITY_WORDS, Priority


class PriorityField(serializers.ChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(PRIORITY_WORDS, **options)

    def to_internal_value(self, data: Any) -> Any:
        word = super().to_internal_value(data.lower() if isinstance(data, str) else data)
        return Priority.named(word)

    def to_representation(self, value: Any) -> Any:
        return Priority(value).word if isinstance(value, int) else value
