"""Serializer fields for ids and finite numbers, which pages and the API share."""

import math
from typing import Any

from rest_framework import serializers

LARGEST_ID = 2**63 - 1


class NumberField(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if not math.isfinite(number := super().to_internal_value(data)):
            self.fail("invalid")
        return number


class IdField(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=LARGEST_ID, **options)
