"""The model field for exact amounts of money."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

if TYPE_CHECKING:
    DecimalValued = models.Field[Decimal | str, Decimal]
else:
    DecimalValued = models.Field


class MoneyField(DecimalValued):
    """An exact decimal of any length. SQLite would round a number to a float, so there it is text: add up in Python."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "text" if connection.vendor == "sqlite" else "numeric"

    def to_python(self, value: Any) -> Decimal | None:
        if isinstance(value, float):
            raise TypeError("Money is exact: use a Decimal, and add amounts in Python, not in SQL.")
        return None if value is None else Decimal(value)

    def from_db_value(self, value: Any, expression: Any, connection: BaseDatabaseWrapper) -> Decimal | None:
        return self.to_python(value)

    def get_prep_value(self, value: Any) -> str | None:
        if (amount := self.to_python(value)) is None:
            return None
        text = f"{amount:f}"
        return text.rstrip("0").rstrip(".") if "." in text else text
