"""What a file of labels says, guessed from its columns and from which of their values are stored."""

import re
from typing import Any

import polars as pl

from graphml.data.columns import find_column
from graphml.data.disputes import fraud_reasons
from graphml.data.entities import read_entities, read_keys
from graphml.data.mapping import Mapping
from graphml.data.proposal.facts import label_words
from graphml.data.proposal.profile import Column
from graphml.data.proposal.times import LABEL_TIME_WORDS
from graphml.data.spelling import column_key, masked_whole, quoted
from graphml.data.tables import Table
from graphml.errors import InputError
from scoring.events.comparison import find_stored
from scoring.events.entities import find_entities
from scoring.events.log import card_key

_VALUES_TRIED = 200
_COLUMNS_TRIED = 50
_TRANSACTION_WORDS = "ref reference order transaction txn payment"
_REPORT_WORDS = (
    f"{LABEL_TIME_WORDS} back dispute disputed opened open raised filed received notified notification initiated"
)
_PAYMENT_WORDS = "transaction txn trans payment paid order purchase sale charge auth authorised authorized original"
_UNRELATED_WORDS = "account due deadline respond response reply expiry expires closed resolved updated"


def guess_layout(table: Table, columns: list[Column], mapping: Mapping) -> dict[str, Any]:
    """The keys of a `LabelLayout`. What the file has under its usual name needs none."""

    def has(*names: str | None) -> bool:
        return any(name and find_column(table, name) is not None for name in names)

    keys: dict[str, Any] = {}
    columns = [column for column in columns if not column.why_not][:_COLUMNS_TRIED]
    types = sorted({entity.type for entity in mapping.entities.values()})
    found = {(column.name, kind): _found(column, kind, mapping) for kind in ("", *types) for column in columns}
    for name, kind in found:
        if found[name, kind]:
            _check_header(name, kind, mapping)
    if len(table.header) == 1 and _starts_with_a_value(table.header[0], columns, types):
        raise _no_header(table.header[0])
    if not (has("type") and has("value")) and any(found.values()):
        # A chargeback is about its transaction, whichever card it also names.
        target, entity = max(found, key=lambda pair: (found[pair] > 0 and not pair[1], found[pair]))
        keys |= {"target": target, "entity": entity}
    elif not ((has("type") and has("value")) or has("id", mapping.id)):
        keys |= _target_by_name(columns, mapping)
    if not has("fraud", mapping.label, *mapping.outcomes):
        label = next((column for column in columns if label_words(column) is not None), None)
        keys |= {"value": label.name} if label else {"every": "fraud"}
    if not has("known_at", *(spec.column for spec in mapping.time_columns()[1:])):
        keys["known_at"] = _known_at(columns, mapping)
    if "every" in keys:
        keys |= _fraud_among_disputes(columns)
    return {key: value for key, value in keys.items() if value}


def _known_at(columns: list[Column], mapping: Mapping) -> str:
    """Never the day of the payment, which would let earlier scores see the label."""
    own = column_key(mapping.time.column)
    times = [column for column in columns if column.is_time and column_key(column.name) != own]
    # "Charge Back Date" is the report's, and "Disputed Charge Date" the payment's.
    times = [c for c in times if not c.has(_UNRELATED_WORDS) and (not c.has(_PAYMENT_WORDS) or c.has("back"))]
    of_a_report = [column for column in times if column.has(_REPORT_WORDS)]
    # "Created" and a bare "Date" are the dispute's only beside another column for the payment's.
    beside_payment = any(column.is_time and column.has(_PAYMENT_WORDS) for column in columns)
    return next((column.name for column in of_a_report or (times if beside_payment else [])), "")


def _fraud_among_disputes(columns: list[Column]) -> dict[str, Any]:
    """Goods that never came are no fraud by the payer's card, and no proof of the opposite."""
    for column in columns:
        if column.folded and column.has("reason category type description cause"):
            fraud = fraud_reasons(column.values)
            if 0 < len(fraud) < len(column.values):
                return {"only": column.name, "only_values": sorted(map(masked_whole, fraud))}
    return {}


def _check_header(name: str, entity_type: str, mapping: Mapping) -> None:
    """A bare list's first value would be taken for its column's name, and be lost."""
    if _found(Column("id", pl.Series([name])), entity_type, mapping):
        raise _no_header(name)


def _starts_with_a_value(name: str, columns: list[Column], types: list[str]) -> bool:
    """Of a list of one column, whose values need not be stored: whether the header is written as they are."""
    if re.search(r"\d{3}|@|\d[.:]\d", name):
        return True
    if not (columns and re.search(r"\d", name)) or columns[0].has(" ".join(types)):
        return False
    return bool(columns[0].values.str.contains(r"\d").all())


def _no_header(name: str) -> InputError:
    return InputError(f"The file starts with the value {quoted(name)}. It needs a header: add a line of names.")


def _target_by_name(columns: list[Column], mapping: Mapping) -> dict[str, str]:
    """For a list of entities of which none is stored yet. A file that also names transactions is about those."""
    others = [column for column in columns if not column.is_time and label_words(column) is None]
    for column in others[:1] if not any(each.has(_TRANSACTION_WORDS) for each in others) else ():
        for link in mapping.graph_schema.links:
            if column.has(link.type) or column_key(column.name) in map(column_key, mapping.entity_columns(link.name)):
                return {"target": column.name, "entity": link.type}
    return {}


def _found(column: Column, entity_type: str, mapping: Mapping) -> int:
    values = column.values.head(_VALUES_TRIED)
    if column.folded and column.folded <= {"0", "1"}:
        return 0
    try:
        if not entity_type:
            is_id = column.has(f"id number num no {_TRANSACTION_WORDS}") or column.numbers is None
            return len(find_stored(read_keys(values).to_list())) if is_id else 0
        entities = read_entities([values], entity_type, mapping.phone_country, card_key())
    except InputError:
        return 0
    return find_entities(entity_type, entities.unique()).count()
