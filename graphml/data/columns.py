"""Finding a mapping's columns in a file's header."""

import difflib
import fnmatch
from collections.abc import Iterable

from graphml.data.mapping import Mapping
from graphml.data.spelling import column_key, fold_name, quoted
from graphml.data.tables import Table
from graphml.errors import InputError


def named_columns(mapping: Mapping) -> list[tuple[str, str]]:
    """The key and column of everything that the mapping names outright."""
    features = [("features", name) for name in mapping.features if not _is_pattern(name)]
    return [
        *([("id", mapping.id)] if mapping.id else []),
        *mapping.content_columns(),
        *mapping.fact_columns(),
        *features,
    ]


def find_column(table: Table, name: str) -> int | None:
    """The position of the column spelt exactly so or, failing that, of the one that differs in case and spacing."""
    found = [position for position, cell in enumerate(table.header) if cell == name] or [
        position for position, cell in enumerate(table.header) if column_key(cell) == column_key(name)
    ]
    if len(found) > 1:
        raise InputError(f"{table.path} has {len(found)} columns called {quoted(name)}. Rename all but one.")
    return found[0] if found else None


def find_columns(table: Table, named: Iterable[tuple[str, str]]) -> dict[str, int]:
    positions, missing = {}, []
    for key, name in named:
        if (position := find_column(table, name)) is not None:
            positions[name] = position
        else:
            close = difflib.get_close_matches(name, table.header, 1, 0.75)
            missing.append(f"{name!r} (for `{key}`" + (f"; did you mean {quoted(close[0])}?)" if close else ")"))
    if missing:
        raise InputError(f"{table.path} has no column {', '.join(missing)}. {list_header(table)}")
    return positions


def find_features(table: Table, mapping: Mapping, named: dict[str, int]) -> dict[str, int]:
    """A pattern matches only columns that the mapping doesn't name, so never the id, a label or an outcome."""
    features = {name: named[name] for name in mapping.features if not _is_pattern(name)}
    taken = {column_key(table.header[position]) for position in named.values()}
    if mapping.present_score:
        taken.add(column_key(mapping.present_score))
    free = [
        (position, fold_name(cell))
        for position, cell in enumerate(table.header)
        if cell and column_key(cell) not in taken
    ]
    for pattern in filter(_is_pattern, mapping.features):
        matches = [match for match in free if fnmatch.fnmatchcase(match[1], fold_name(pattern).replace("[", "[[]"))]
        if not matches:
            raise InputError(f"{table.path} has no unused column that matches {pattern!r} (for `features`).")
        # The folded name, so that a feature keeps its name when next week's header is in capitals.
        for position, name in matches:
            if features.setdefault(name, position) != position:
                raise InputError(f"{table.path} has several columns called {quoted(name)}. Rename all but one.")
    return dict(sorted(features.items()))


def list_header(table: Table) -> str:
    return f"Its columns are {', '.join(map(quoted, table.header[:30]))}{', ...' if len(table.header) > 30 else '.'}"


def _is_pattern(name: str) -> bool:
    return "*" in name or "?" in name
