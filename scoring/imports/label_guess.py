"""What a file of labels says, guessed from its columns and from which of their values are stored."""

import polars as pl

from graphml.data.columns import find_column
from graphml.data.entities import read_entities, read_keys
from graphml.data.mapping import Mapping
from graphml.data.proposal.profile import Column
from graphml.data.proposal.propose import LABEL_TIME_WORDS, label_words
from graphml.data.spelling import quoted
from graphml.data.tables import Table
from graphml.errors import InputError
from scoring.entities import find_entities
from scoring.imports.identity import find_stored
from scoring.log import card_key

_VALUES_TRIED = 200
_COLUMNS_TRIED = 50


def guess_layout(table: Table, columns: list[Column], mapping: Mapping) -> dict[str, str]:
    """The keys of a `LabelLayout`. What the file has under its usual name needs none."""

    def has(*names: str | None) -> bool:
        return any(name and find_column(table, name) is not None for name in names)

    keys: dict[str, str] = {}
    columns = [column for column in columns if not column.why_not][:_COLUMNS_TRIED]
    types = sorted({entity.type for entity in mapping.entities.values()})
    found = {(column.name, kind): _found(column, kind, mapping) for kind in ("", *types) for column in columns}
    for name, kind in found:
        if found[name, kind]:
            _check_header(name, kind, mapping)
    if not (has("type") and has("value")) and any(found.values()):
        # A chargeback is about its transaction, whichever card it also names.
        target, entity = max(found, key=lambda pair: (found[pair] > 0 and not pair[1], found[pair]))
        keys |= {"target": target, "entity": entity}
    if not has("fraud", mapping.label, *mapping.outcomes):
        label = next((column for column in columns if label_words(column) is not None), None)
        keys |= {"value": label.name} if label else {"every": "fraud"}
    if not has("known_at", *(spec.column for spec in mapping.time_columns()[1:])):
        named = (column for column in columns if column.has(f"{LABEL_TIME_WORDS} dispute disputed") and column.is_time)
        keys["known_at"] = next((column.name for column in named), "")
    return {key: value for key, value in keys.items() if value}


def _check_header(name: str, entity_type: str, mapping: Mapping) -> None:
    """A bare list's first value would be taken for its column's name, and be lost."""
    if _found(Column("id", pl.Series([name])), entity_type, mapping):
        raise InputError(f"The file starts with the value {quoted(name)}. It needs a header: add a line of names.")


def _found(column: Column, entity_type: str, mapping: Mapping) -> int:
    values = column.values.head(_VALUES_TRIED)
    if column.folded and column.folded <= {"0", "1"}:
        return 0
    try:
        if not entity_type:
            is_id = column.has("id ref reference number num no order transaction txn payment") or column.numbers is None
            return len(find_stored(read_keys(values).to_list())) if is_id else 0
        entities = read_entities([values], entity_type, mapping.phone_country, card_key())
    except InputError:
        return 0
    return len(find_entities(entity_type, entities.drop_nulls().to_list()))
