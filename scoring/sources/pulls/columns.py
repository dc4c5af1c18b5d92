"""Watching a pull's columns. A change stops it if the mapping would read other columns, and is otherwise only told."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from graphml.data.absent_columns import with_absent_columns
from graphml.data.canonical_names import column_key, fits_patterns, fold_name, is_pattern, masked, quoted
from graphml.data.formats.base import Cells
from graphml.data.formats.jsonl_table import JsonLinesTable
from graphml.data.formats.open_table import open_table
from graphml.data.header import find_columns, is_feature, named_columns
from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.humanize import some_of
from scoring.models import Pull

MOST_NAMED = 8
REMEDY = "Put the columns back, or import a file with a mapping that follows them."


class ColumnWatch:
    """It changes the pull's fields, and the run saves them."""

    FIELDS = ("columns", "columns_mapping", "changed_columns", "column_change")

    def __init__(self, pull: Pull, mapping: Mapping, version: int) -> None:
        self._pull, self._mapping = pull, mapping
        self._named = {column_key(name) for _, name in _read_columns(mapping)}
        self._has_stopped = False
        if pull.columns_mapping != version:  # someone has looked at the columns since
            pull.columns, pull.columns_mapping = [], version
        if pull.error or not pull.columns:  # a file that was held back may be gone
            pull.changed_columns, pull.column_change = None, ""

    def check_file(self, path: Path) -> list[str]:
        """Check a file's columns, and return them."""
        expected = [name for _, name in _read_columns(self._mapping)]
        table = open_table(path, self._mapping.encoding, expected, self._mapping.decimal)
        header = list(map(masked, table.header))
        omits_blanks = isinstance(table, JsonLinesTable)
        if omits_blanks and not self._unnamed(self._compare(header)[1]):
            # JSON may leave a blank out, so a key is only gone if an unknown one has come.
            header = list(dict.fromkeys([*self._pull.columns, *header]))
        self.check(path.name, header, omits_blanks)
        return header

    def check(self, name: str, header: Sequence[str], omits_blanks: bool = False) -> None:
        gone, new = self._compare(header)
        missed = [each for each in gone if column_key(each) in self._named]
        if not (missed or any(is_feature(self._mapping, fold_name(each)) for each in (*gone, *self._unnamed(new)))):
            return
        filled = with_absent_columns(_Header(Path(name), list(header)), self._mapping, omits_blanks)
        unmatched = [each for each in self._mapping.features if is_pattern(each) and _is_gone(each, gone, header)]
        needed, change = [*_without(missed, filled.header), *unmatched], self._describe(header)
        # Of several files that are held back, one that can be accepted counts.
        if not (needed and self._has_stopped):
            self._pull.changed_columns, self._pull.column_change = None if needed else list(header), change
        self._has_stopped = True
        if needed:
            advice = f"The mapping needs {_listed(needed)}. {REMEDY}"
        else:
            blank = f", which leaves {_listed(missed)} blank" if missed else ""
            advice = f"Put them back, import a file with a mapping that follows them, or accept them{blank}."
        raise InputError(f"{name} has other columns than before, so nothing of it was stored. {change} {advice}")

    def note(self, header: Sequence[str]) -> None:
        """Remember the columns of what was read. A change that held a file back is what there is to accept."""
        pull = self._pull
        if self._has_stopped:
            return
        if change := self._describe(header):
            pull.changed_columns, pull.column_change = list(header), change
        else:
            pull.columns, pull.changed_columns, pull.column_change = list(header), None, ""

    def accept(self, header: list[str]) -> None:
        """Follow an admin who accepted these columns during the run. A further change is still told."""
        changed, self._pull.columns, self._has_stopped = self._pull.changed_columns, header, False
        self.note(changed or header)

    def _compare(self, header: Sequence[str]) -> tuple[list[str], list[str]]:
        """The columns that are gone, and those that are new."""
        if not (before := self._pull.columns):
            return [], []
        return _without(before, header), _without(header, before)

    def _describe(self, header: Sequence[str]) -> str:
        """Blank if nothing changed. A column that the mapping names is expected, so it is never new."""
        gone, new = self._compare(header)
        parts = {"Gone": gone, "New": self._unnamed(new)}
        return " ".join(f"{word}: {_listed(names)}." for word, names in parts.items() if names)

    def _unnamed(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if column_key(name) not in self._named]


def require_mapped_columns(header: list[str], mapping: Mapping) -> None:
    """For a query, whose pieces are JSON: there a missing column would pass for a blank one."""
    roots = set(map(column_key, header))
    # `customer.id` may lie within a JSON column.
    read = [(key, name) for key, name in _read_columns(mapping) if not _is_nested(name, roots)]
    find_columns(with_absent_columns(_Header(Path("The query"), header), mapping, omits_blanks=False), read)


@dataclass
class _Header:
    """A table with no rows."""

    path: Path
    header: list[str]

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        return iter(())


def _read_columns(mapping: Mapping) -> list[tuple[str, str]]:
    """The key and name of each column that the mapping names, or derives a named one from."""
    derived = set(map(column_key, mapping.derived))
    inputs = [(key, each) for key, column in named_columns(mapping) for each in mapping.sources(column).values()]
    return [(key, name) for key, name in inputs if column_key(name) not in derived]


def _is_nested(name: str, roots: set[str]) -> bool:
    return "." in name and column_key(name.partition(".")[0].removesuffix("[]")) in roots


def _is_gone(pattern: str, gone: Sequence[str], header: Sequence[str]) -> bool:
    """Whether the last column that fits it has gone."""
    had, has = (any(fits_patterns(fold_name(name), [pattern]) for name in names) for names in (gone, header))
    return had and not has


def _listed(names: Sequence[str]) -> str:
    return some_of([*map(quoted, names)], MOST_NAMED)


def _without(names: Sequence[str], others: Sequence[str]) -> list[str]:
    keys = set(map(column_key, others))
    return [name for name in names if column_key(name) not in keys]
