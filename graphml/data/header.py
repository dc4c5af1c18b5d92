"""Finding a mapping's columns in a file's header."""

import difflib
import re
from collections.abc import Iterable, Sequence

from graphml.data.canonical_names import column_key, fits_patterns, fold_name, is_pattern, quoted, split_occurrence
from graphml.data.formats.base import Table
from graphml.data.mapping import Mapping
from graphml.errors import InputError


class AbsentColumn(str):
    """In a header, a column that the file lacks and that is read as blank. No message names it as the file's."""


def named_columns(mapping: Mapping) -> list[tuple[str, str]]:
    """The key and column of everything that the mapping names outright, but for subjects' details."""
    features = [("features", name) for name in mapping.features if not is_pattern(name)]
    return [
        *([("id", mapping.id)] if mapping.id else []),
        *mapping.content_columns(),
        *mapping.fact_columns(),
        *mapping.filter_columns(),
        *features,
    ]


def find_column(table: Table, name: str) -> int | None:
    """The position of the column spelt exactly so or, failing that, of the one that differs in case and spacing."""
    plain, occurrence = split_occurrence(name)
    if occurrence and name not in table.header and len(same := _called(table, plain)) >= occurrence:
        return same[occurrence - 1]
    found = _called(table, name)
    if len(found) > 1:
        raise InputError(f"{table.path} has {len(found)} columns called {quoted(name)}. {_numbering(name)}")
    return found[0] if found else None


def _called(table: Table, name: str) -> list[int]:
    key = column_key(name)
    exact = [position for position, cell in enumerate(table.header) if cell == name]
    return exact or [position for position, cell in enumerate(table.header) if column_key(cell) == key]


def find_columns(table: Table, named: Iterable[tuple[str, str]]) -> dict[str, int]:
    positions, missing = {}, []
    for key, name in named:
        if (position := find_column(table, name)) is not None:
            positions[name] = position
        else:
            close = difflib.get_close_matches(name, _present(table), 1, 0.75)
            missing.append(f"{name!r} (for `{key}`" + (f"; did you mean {quoted(close[0])}?)" if close else ")"))
    if missing:
        raise InputError(f"{table.path} has no column {', '.join(missing)}. {list_header(table)}")
    return positions


def find_positions(table: Table, key: str, names: Sequence[str]) -> list[int]:
    """The positions of the columns that one key of the mapping names."""
    found = find_columns(table, [(key, name) for name in names])
    return [found[name] for name in names]


def find_vectors(table: Table, mapping: Mapping, named: dict[str, int]) -> dict[str, list[int]]:
    """Each vector's columns. A pattern's are in the order of their numbers, whatever their order in the file."""
    vectors: dict[str, list[int]] = {}
    free = _free_columns(table, mapping, named.values())
    for link, entity in mapping.entities.items():
        for name in entity.vector or ():
            found = _matches(table, free, name, f"entities.{link}") if is_pattern(name) else {name: named[name]}
            vectors.setdefault(link, []).extend(found[column] for column in sorted(found, key=_by_number))
    return vectors


def find_features(table: Table, mapping: Mapping, named: dict[str, int], vectors: Iterable[int]) -> dict[str, int]:
    features = {name: named[name] for name in mapping.features if not is_pattern(name)}
    free = _free_columns(table, mapping, [*named.values(), *vectors])
    for pattern in filter(is_pattern, mapping.features):
        features |= _matches(table, free, pattern, "features")
    return dict(sorted(features.items()))


def is_feature(mapping: Mapping, name: str) -> bool:
    """Whether a feature column that an earlier file had is one under this mapping."""
    if name in mapping.features:
        return True
    taken = {column_key(column) for _, column in named_columns(mapping)} | _barred(mapping)
    return column_key(name) not in taken and fits_patterns(name, filter(is_pattern, mapping.features))


def _barred(mapping: Mapping) -> set[str]:
    barred = mapping.later_columns().keys() | {column_key(mapping.present_score or "")}
    return barred | {column_key(name) for name in mapping.derived if barred & mapping.sources(name).keys()}


def _free_columns(table: Table, mapping: Mapping, used: Iterable[int]) -> list[tuple[int, str]]:
    """What a pattern may match: never the id, a label, an outcome or anything else that the mapping gives a use."""
    taken = {column_key(table.header[position]) for position in used} | _barred(mapping)
    # The folded name, so that a feature keeps its name when next week's header is in capitals.
    return [(position, fold_name(cell)) for position, cell in enumerate(table.header) if column_key(cell) not in taken]


def _matches(table: Table, free: list[tuple[int, str]], pattern: str, key: str) -> dict[str, int]:
    found: dict[str, int] = {}
    for position, name in free:
        if fits_patterns(name, [pattern]) and found.setdefault(name, position) != position:
            raise InputError(f"{table.path} has several columns called {quoted(name)}. {_numbering(name)}")
    if not found:
        raise InputError(f"{table.path} has no unused column that matches {pattern!r} (for `{key}`).")
    return found


def _by_number(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)


def _numbering(name: str) -> str:
    return f"In the mapping, write {quoted(name + '#1')} for the first and {quoted(name + '#2')} for the second."


def list_header(table: Table) -> str:
    names = _present(table)
    return f"Its columns are {', '.join(map(quoted, names[:30]))}{', ...' if len(names) > 30 else '.'}"


def _present(table: Table) -> list[str]:
    return [name for name in table.header if not isinstance(name, AbsentColumn)]
