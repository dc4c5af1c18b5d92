"""Watching a pull's columns. A change stops it if the mapping would read other columns, and is otherwise only told."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from graphml.data.absent_columns import with_absent_columns
from graphml.data.canonical_names import column_key, masked, quoted
from graphml.data.formats.base import Cells
from graphml.data.formats.jsonl_table import JsonLinesTable
from graphml.data.formats.open_table import open_table
from graphml.data.header import find_columns, is_feature, named_columns
from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.humanize import some_of
from scoring.models import Pull

MOST_NAMED = 8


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
        if isinstance(table, JsonLinesTable) and set(self._compare(header)[1]) <= self._named_among(header):
            # JSON may leave a blank out, so a key is only gone if an unknown one has come.
            header = list(dict.fromkeys([*self._pull.columns, *header]))
        self.check(path.name, header)
        return header

    def check(self, name: str, header: Sequence[str]) -> None:
        gone, new = self._compare(header)
        is_read = any(column_key(each) in self._named or is_feature(self._mapping, each) for each in gone)
        if is_read or any(is_feature(self._mapping, each) for each in set(new) - self._named_among(new)):
            self._has_stopped = False
            self.note(header)
            self._has_stopped = True
            raise InputError(
                f"{name} has other columns than before, so nothing of it was stored. {self._pull.column_change} "
                "Put them back, import a file with a mapping that follows them, or accept them."
            )

    def note(self, header: Sequence[str]) -> None:
        """Remember the columns of what was read. A change that held a file back is what there is to accept."""
        pull = self._pull
        if self._has_stopped:
            return
        gone, new = self._compare(header)
        if gone or set(new) - self._named_among(new):
            parts = {"Gone": gone, "New": new}
            said = [f"{word}: {some_of([*map(quoted, names)], MOST_NAMED)}." for word, names in parts.items() if names]
            pull.changed_columns, pull.column_change = list(header), " ".join(said)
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

    def _named_among(self, names: Collection[str]) -> set[str]:
        return {name for name in names if column_key(name) in self._named}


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


def _without(names: Sequence[str], others: Sequence[str]) -> list[str]:
    keys = set(map(column_key, others))
    return [name for name in names if column_key(name) not in keys]
