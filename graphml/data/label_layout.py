"""A file of labels as its sender wrote it, such as a processor's chargebacks or a bare list of bad devices."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, Self

import polars as pl
from pydantic import ValidationError, model_validator

from graphml.data.canonical_names import column_key, fold_name, fold_word, masked_whole, quoted
from graphml.data.cells import as_text
from graphml.data.dispute_vocabulary import is_fraud_reason, marks_inquiry
from graphml.data.formats.base import FilteredTable, RearrangedTable, Table
from graphml.data.header import find_column, find_columns
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import Encoding, MappingPart, Name
from graphml.errors import InputError

DISPUTE = "dispute"


class LabelLayout(MappingPart):
    """Which columns of a file of labels mean what. One that isn't named is looked for under its usual name."""

    target: Name | None = None  # the column of transactions' ids, or of entities' values
    entity: Name | None = None  # their type, if it holds entities
    every: Literal["fraud", "legitimate", "dispute"] | None = None  # a dispute is fraud, if it isn't passed over
    value: Name | None = None  # the column of labels, or of the outcome
    outcome: Name | None = None
    known_at: Name | None = None
    only: Name | None = None  # a column, such as a dispute's reason. Rows without one of `only_values` say nothing
    only_values: tuple[str, ...] = ()  # for disputes, by default, the reasons that mean fraud
    stage: Name | None = None  # the column of a dispute's status, type or inquiry flag. An inquiry says nothing
    encoding: Encoding | None = None
    date_order: Literal["day-first", "month-first"] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.entity and not self.target:
            raise ValueError("a list of entities needs the column that holds them (--target)")
        if self.outcome and not self.value:
            raise ValueError("an outcome needs the column that holds it (--value)")
        if bool(self.only) != bool(self.only_values) and not (self.only and self.every == DISPUTE):
            raise ValueError("choosing some rows needs both a column and the values to keep (--only COLUMN VALUE...)")
        return self

    def columns(self) -> list[str]:
        return [name for name in (self.target, self.value, self.known_at, self.only, self.stage) if name]

    def applied(self, table: Table, mapping: Mapping) -> Table:
        """The table with the columns that `LabelReader` looks for."""
        types = sorted({entity.type for entity in mapping.entities.values()})
        if self.entity and fold_name(self.entity) not in types:
            raise InputError(f"{quoted(self.entity)} is no type of entity here. The mapping has {', '.join(types)}.")
        if self.outcome and self.outcome not in mapping.outcomes:
            raise InputError(f"The mapping has no outcome {quoted(self.outcome)}.")
        at = find_columns(table, [("labels", name) for name in self.columns()])
        if self.only:
            table = _rows_where(table, at[self.only], self._counts)
        if stage := self.stage:
            table = _rows_where(table, at[stage], lambda status: not marks_inquiry(stage, status))
        given: dict[str, int | str] = {}
        replaced: list[str | None] = []
        if self.target:
            given |= {"type": self.entity, "value": at[self.target]} if self.entity else {"id": at[self.target]}
            replaced += ["id", mapping.id, "type", "value"]
        if self.every or self.value:
            # A label column keeps the mapping's name for it, and with that its codes, if it has that name.
            own = mapping.label if self.value and column_key(self.value) == column_key(mapping.label or "") else None
            label = "legitimate" if self.every == "legitimate" else "fraud"
            given[self.outcome or own or "fraud"] = at[self.value] if self.value else label
            replaced += ["fraud", mapping.label, *mapping.outcomes]
        if self.known_at:
            times = [spec.column for spec in mapping.time_columns()[1:]]
            own = next((name for name in times if column_key(name) == column_key(self.known_at)), None)
            given[own or "known_at"] = at[self.known_at]
            if own:
                given["known_at"] = at[self.known_at]
            replaced += ["known_at", *times]
        if not given:
            return table
        gone = {find_column(table, name) for name in replaced if name}
        others: dict[str, int | str] = {name: place for place, name in enumerate(table.header) if place not in gone}
        return RearrangedTable(table, list((others | given).items()))

    def _counts(self, value: str) -> bool:
        return _as_shown(value) in self._only_words if self.only_values else is_fraud_reason(value)

    @cached_property
    def _only_words(self) -> set[str]:
        return set(map(_as_shown, self.only_values))


def parse_layout(keys: dict[str, Any]) -> LabelLayout:
    try:
        return LabelLayout.model_validate({key: value for key, value in keys.items() if value})
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"The labels can't be read so: {cause}.") from None


def _rows_where(table: Table, position: int, is_wanted: Callable[[str], bool]) -> Table:
    def leaves_out(column: pl.Series) -> pl.Series:
        text = as_text(column).fill_null("")
        return ~text.is_in(pl.Series(list(filter(is_wanted, text.unique())), dtype=pl.String).implode())

    return FilteredTable(table, [(position, leaves_out)])


def _as_shown(value: str) -> str:
    """A page offers a value without its card numbers."""
    return fold_word(masked_whole(value))
