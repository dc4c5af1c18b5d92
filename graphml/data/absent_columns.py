"""The mapped columns that a file may lack, which are then blank."""

import difflib

from graphml.data.canonical_names import column_key
from graphml.data.formats.base import RearrangedTable, Table
from graphml.data.header import AbsentColumn, find_column, named_columns
from graphml.data.mapping import Mapping

_LIKENESS = 0.85  # of a misspelt name


def with_absent_columns(table: Table, mapping: Mapping, omits_blanks: bool) -> Table:
    """The table with a blank column for each that it may lack: those of disputes, or any optional one in JSON."""
    derived = set(map(column_key, mapping.derived))
    named = [*(column for _, column in named_columns(mapping)), *mapping.derived]
    mapped = {key: name for column in named for key, name in mapping.sources(column).items() if key not in derived}
    optional = mapped.keys() if omits_blanks else _of_absent_disputes(table, mapping) & mapped.keys()
    unmapped = [name for name in table.header if column_key(name) not in mapped]
    absent = [mapped[key] for key in sorted(optional - _essential(mapping)) if find_column(table, mapped[key]) is None]
    absent = [name for name in absent if not _is_misspelt(name, unmapped)]
    own = [(name, position) for position, name in enumerate(table.header)]
    return RearrangedTable(table, [*own, *((AbsentColumn(name), None) for name in absent)]) if absent else table


def _essential(mapping: Mapping) -> set[str]:
    """Without these, no row could be read, or each would get a wrong time or result."""
    parts = (mapping.amount, mapping.amount.direction, mapping.currency, mapping.completed, *mapping.only)
    names = [mapping.id, *mapping.time.columns, *(part.column for part in parts if part)]
    return {column_key(name) for name in names if name}


def _of_absent_disputes(table: Table, mapping: Mapping) -> set[str]:
    """An export has these columns only if they were asked for."""
    if not (mapping.label and mapping.label_values.others) or find_column(table, mapping.label) is not None:
        return set()
    return {column_key(column) for key, column in mapping.fact_columns() if key.startswith("label")}


def _is_misspelt(name: str, unmapped: list[str]) -> bool:
    """Nested keys are alike for their parent alone, so only their last parts are compared."""
    parent, _, own = column_key(name).rpartition(".")
    others = (column_key(other).rpartition(".") for other in unmapped)
    siblings = [other for its_parent, _, other in others if its_parent == parent]
    return bool(difflib.get_close_matches(own, siblings, 1, _LIKENESS))
