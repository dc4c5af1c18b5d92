"""Which column of a file of labels names what is labelled, judged by which of its values are stored."""

import re

import polars as pl

from graphml.data.canonical_names import column_key, quoted
from graphml.data.entities import read_entities, read_keys
from graphml.data.formats.base import Table
from graphml.data.header import list_header
from graphml.data.mapping import Mapping
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.label_columns import label_words
from graphml.errors import InputError
from scoring.events.entities import find_entities
from scoring.events.log import card_key
from scoring.imports.label_facts import stored_transactions
from scoring.models import Transaction
from scoring.sources.names import source_of

_VALUES_TRIED = 200
_PAYMENT_WORDS = "order transaction txn payment charge invoice"
_REFERENCE_WORDS = f"{_PAYMENT_WORDS} ref reference psp arn"
_DETAIL_WORDS = "amount total fee currency method type status reason count country description"
_OWNER_WORDS = "dispute case claim chargeback customer user buyer shopper account card device ip email phone"
_LIKE_AN_ID = r"^[\w#-]*\d[\w-]*$"


def guess_target(table: Table, columns: list[ColumnProfile], mapping: Mapping, of_disputes: bool) -> dict[str, str]:
    """A layout's `target` and `entity`. None of them if nothing tells, or if the file's `id` is to be read as it is."""
    columns = [column for column in columns if not column.is_time]
    types = sorted({entity.type for entity in mapping.entities.values()})
    ids = {column: _found(column, "", mapping) for column in _id_columns(columns)}
    # A chargeback is about its transaction, whichever card it also names.
    entities = {} if of_disputes else {(each, kind): _found(each, kind, mapping) for kind in types for each in columns}
    found = {(column, ""): count for column, count in ids.items()} | entities
    for (column, kind), count in found.items():
        # A bare list's first value would be taken for its column's name, and be lost.
        if count and _found(ColumnProfile("id", pl.Series([column.name])), kind, mapping):
            raise _no_header(column.name)
    if len(table.header) == 1 and _starts_with_a_value(table.header[0], columns, types):
        raise _no_header(table.header[0])
    if any(ids.values()):
        return {"target": max(ids, key=lambda column: (ids[column], column.has(_PAYMENT_WORDS))).name}

    of_entities = {column for (column, _), count in entities.items() if count}
    unknown = [column for column in ids if column not in of_entities and _names_payments(column, mapping)]
    if of_disputes or (unknown and of_entities):
        raise _no_stored_id(table, unknown, mapping)
    if of_entities:
        column, kind = max(entities, key=entities.__getitem__)
        return {"target": column.name, "entity": kind}
    if any(column_key(column.name) in ("id", column_key(mapping.id or "id")) for column in columns):
        return {}
    if any(column.has(_REFERENCE_WORDS) for column in unknown):
        raise _no_stored_id(table, unknown, mapping)
    return _entities_by_name(columns, mapping)


def _id_columns(columns: list[ColumnProfile]) -> list[ColumnProfile]:
    """Those that may hold transactions' ids. The numbers of disputes or customers would equal some by chance."""
    has_payments = any(column.has(_PAYMENT_WORDS) and not column.has(_DETAIL_WORDS) for column in columns)

    def may_be_id(column: ColumnProfile) -> bool:
        if column.numbers is None or column.values.str.len_chars().ge(10).all():
            return True
        if column.has(_DETAIL_WORDS):
            return False
        if column.has(_PAYMENT_WORDS):
            return True
        if column.has(_OWNER_WORDS):
            return False
        return column.has("ref reference") or (column.has("id number num no") and not has_payments)

    return list(filter(may_be_id, columns))


def _names_payments(column: ColumnProfile, mapping: Mapping) -> bool:
    if column.has(_DETAIL_WORDS):
        return False
    if column.has(_REFERENCE_WORDS) or column_key(column.name) == column_key(mapping.id or ""):
        return True
    # Under a name that says nothing: codes, of which hardly any is there twice.
    is_distinct = len(column.values) >= 0.8 * column.text.count()
    is_code = column.fits(_LIKE_AN_ID) and column.fits(r".{5}")
    return is_code and is_distinct and not column.has(_OWNER_WORDS) and not column.holds_cards


def _no_stored_id(table: Table, tried: list[ColumnProfile], mapping: Mapping) -> InputError:
    rows = Transaction.objects.filter(source=source_of(mapping))
    example = rows.order_by("-seq").values_list("external_id", flat=True).first()
    stored = f"Stored ids look like {quoted(example)}." if example else "No transaction is stored."
    if not tried:
        return InputError(
            f"No column of {table.path.name} holds stored transactions' ids. {stored} {list_header(table)}"
        )
    names = " or ".join(f"{quoted(column.name)} (such as {quoted(column.values[0])})" for column in tried[:5])
    return InputError(
        f"No stored transaction has an id from {names}, so nothing is stored. {stored} "
        "Import these payments first, or export the file again with that id."
    )


def _starts_with_a_value(name: str, columns: list[ColumnProfile], types: list[str]) -> bool:
    """Of a list of one column, whose values need not be stored: whether the header is written as they are."""
    if re.search(r"\d{3}|@|\d[.:]\d", name):
        return True
    if not (columns and re.search(r"\d", name)) or columns[0].has(" ".join(types)):
        return False
    return bool(columns[0].values.str.contains(r"\d").all())


def _no_header(name: str) -> InputError:
    return InputError(f"The file starts with the value {quoted(name)}. It needs a header: add a line of names.")


def _entities_by_name(columns: list[ColumnProfile], mapping: Mapping) -> dict[str, str]:
    """For a list of entities of which none is stored yet."""
    first = next((column for column in columns if label_words(column) is None), None)
    if first is None:
        return {}
    for link in mapping.graph_schema.written_links:
        if first.has(link.type) or column_key(first.name) in map(column_key, mapping.entity_columns(link.key)):
            return {"target": first.name, "entity": link.type}
    return {}


def _found(column: ColumnProfile, entity_type: str, mapping: Mapping) -> int:
    """How many of some values, from all over the column, are stored as ids or as entities of a type."""
    values = column.values.gather_every(len(column.values) // _VALUES_TRIED + 1)
    if column.folded and column.folded <= {"0", "1"}:
        return 0
    try:
        if not entity_type:
            return stored_transactions(read_keys(values), source_of(mapping)).height
        entities = read_entities([values], entity_type, mapping.phone_country, card_key())
    except InputError:
        return 0
    return find_entities(entity_type, entities.unique()).count()
