"""A table with the columns of a mapping's side tables added after its own, joined by key and time."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from graphml.data.canonical_names import column_key, quoted
from graphml.data.cells import as_text, without_blanks
from graphml.data.entities import read_keys
from graphml.data.formats.base import MAX_COLUMNS, Cells, Table, batch_rows
from graphml.data.formats.open_table import open_table
from graphml.data.header import find_columns, find_positions, named_columns
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import TimeColumn
from graphml.data.rejections import Rejections, describe_rejection
from graphml.data.times import EARLIEST, time_reader
from graphml.errors import InputError

MAX_SIDE_CELLS = 50_000_000  # in the columns that are used: they are held in memory
MAX_SIDE_BYTES = 2_000_000_000
_TIME_WIDTH = 18


def side_files(transactions: Path, mapping: Mapping) -> dict[str, Path]:
    return {name: transactions.parent / spec.file for name, spec in mapping.tables.items()}


class JoinedTable:
    def __init__(self, table: Table, mapping: Mapping) -> None:
        self.path, self._table = table.path, table
        self.header = list(table.header)
        self._sides = [_Side(name, table, mapping) for name in sorted(mapping.tables)]
        self._origins: dict[int, tuple[_Side, int]] = {}
        owners = dict.fromkeys(map(column_key, table.header), table.path)
        for side in self._sides:
            for position, name in side.offered.items():
                if owner := owners.get(column_key(name)):
                    raise InputError(
                        f"{owner} and {side.table.path} both have a column {quoted(name)}. "
                        f'Give `tables.{side.name}` a `prefix` for its columns, such as "{side.name}_".'
                    )
                self._origins[len(self.header)] = side, position
                self.header.append(name)
            owners |= dict.fromkeys(map(column_key, side.offered.values()), side.table.path)
        if len(self.header) > MAX_COLUMNS:
            raise InputError(
                f"{table.path} and its side tables have {len(self.header):,} columns; the limit is {MAX_COLUMNS:,}."
            )

    def joined_on(self, column: str) -> list[str]:
        """The transactions' columns by which a side table's column is joined."""
        sides = (side for at, (side, _) in self._origins.items() if self.header[at] == column)
        return [self.header[position] for side in sides for position in side.on]

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        own = set(positions).difference(self._origins)
        wanted: dict[_Side, dict[int, int]] = {side: {} for side in self._sides}
        for position in set(positions) - own:
            side, origin = self._origins[position]
            wanted[side][position] = origin
        for side, origins in wanted.items():
            side.load(origins.values())
        usual = batch_rows(len(set(positions)))
        for cells in self._table.batches(own.union(*(side.needs for side in self._sides))):
            found = {side: side.find(cells) for side in self._sides}
            # A narrow file's batch would be too large with a wide table's columns beside it.
            height = max(len(cells.lines), 1)
            size = math.ceil(height / max(round(height / usual), 1))
            for first in range(0, height, size):
                part = slice(first, first + size)
                columns = {position: cells.columns[position][part] for position in own}
                for side, origins in wanted.items():
                    columns |= {at: side.columns[origin].gather(found[side][part]) for at, origin in origins.items()}
                yield replace(
                    cells,
                    lines=cells.lines[part],
                    faults=cells.faults[part],
                    columns=dict(sorted(columns.items())),
                    joined={side.name: rows[part].is_not_null() for side, rows in found.items()},
                )


class _Side:
    def __init__(self, name: str, transactions: Table, mapping: Mapping) -> None:
        self.name, spec = name, mapping.tables[name]
        path = side_files(transactions.path, mapping)[name]
        if not path.exists():
            raise InputError(
                f"`tables.{name}` needs the file {path}, which isn't there. "
                "A side table's `file` is looked for from the folder of the transactions file."
            )
        expected = [column.removeprefix(spec.prefix) for _, column in named_columns(mapping)]
        self.table = open_table(path, spec.encoding or mapping.encoding, [*spec.key, *expected], mapping.decimal)
        self._key = find_positions(self.table, f"tables.{name}.key", spec.key)
        self.on = find_positions(transactions, f"tables.{name}.on", spec.on or spec.key)
        self.needs = list(self.on)  # of the transactions' columns
        self._dates = self._times = None
        if spec.dated:
            self._dates = _Times(self.table, f"tables.{name}.dated", spec.dated, mapping)
            self._times = _Times(transactions, "time", mapping.time, mapping)
            self.needs += self._times.positions
        self._key_positions = [*self._key, *(self._dates.positions if self._dates else ())]
        self.offered = {
            position: spec.prefix + column
            for position, column in enumerate(self.table.header)
            if column and position not in self._key_positions
        }
        self.columns: dict[int, pl.Series] = {}  # a row for each key
        self._sorted_keys: pl.Series | None = None

    def load(self, positions: Collection[int]) -> None:
        if self._sorted_keys is not None and self.columns.keys() >= set(positions):
            return
        positions = sorted({*positions, *self.columns})
        frame = self._read(positions).drop_nulls("key")
        self._refuse_conflicts(frame.filter(pl.col("key").is_duplicated()))
        frame = frame.filter(pl.col("key").is_first_distinct()).sort("key").rechunk()
        self._sorted_keys = frame["key"]
        self.columns = {position: frame[str(position)].alias(self.offered[position]) for position in positions}

    def find(self, cells: Cells) -> pl.Series:
        """Each transaction's row in `columns`, or null. A join would go through the whole table for each batch."""
        assert self._sorted_keys is not None
        keys = _keys(cells, self.on)
        if self._times:
            wanted = _with_times(keys, self._times.read(cells, Rejections(cells)))
            rows = self._sorted_keys.search_sorted(wanted, side="right").cast(pl.Int64) - 1
            rows = rows.set((rows < 0) | wanted.is_null(), None)
            return rows.set(~(self._sorted_keys.gather(rows).str.head(-_TIME_WIDTH) == keys).fill_null(False), None)
        rows = self._sorted_keys.search_sorted(keys)
        rows = rows.set(rows == len(self._sorted_keys), None)
        return rows.set(~(self._sorted_keys.gather(rows) == keys).fill_null(False), None)

    def _read(self, positions: list[int]) -> pl.DataFrame:
        parts, count, size = [], 0, 0.0
        for cells in self.table.batches([*self._key_positions, *positions]):
            if (faulty := cells.faults.is_not_null()).any():
                line, fault = cells.lines.filter(faulty)[0], cells.faults.filter(faulty)[0]
                raise InputError(f"{self.table.path}, line {line}: the row {fault}.")
            keys = _keys(cells, self._key)
            if self._dates:
                rejections = Rejections(cells)
                keys = _with_times(keys, self._dates.read(cells, rejections))
                if not rejections.accepted.all():
                    raise InputError(f"{self.table.path}, {describe_rejection(*rejections.frame().row(0))}.")
            values = {str(position): cells.columns[position] for position in positions}
            parts.append(pl.DataFrame({"key": keys, "line": cells.lines} | values))
            count += len(keys) * len(cells.columns)
            size += parts[-1].estimated_size()
            if count > MAX_SIDE_CELLS or size > MAX_SIDE_BYTES:
                raise InputError(
                    f"{self.table.path} is over the limit for a side table: {MAX_SIDE_CELLS:,} values or "
                    f"{MAX_SIDE_BYTES / 1e9:g} GB in the columns that the mapping uses. Join it when you export."
                )
        return pl.concat(parts, how="vertical_relaxed")  # a sheet's column may change its type

    def _refuse_conflicts(self, repeated: pl.DataFrame) -> None:
        if repeated.is_empty():
            return
        repeated = repeated.with_columns(
            without_blanks(as_text(text)) for text in repeated.drop("key").select(pl.col(pl.String))
        )
        distinct = repeated.unique(pl.selectors.exclude("line"), keep="first", maintain_order=True)
        if len(conflicts := distinct.filter(pl.col("key").is_duplicated())):
            key = conflicts["key"][0]
            first, second = conflicts.filter(key=key)["line"][:2]
            shown = quoted(key[: -_TIME_WIDTH if self._dates else None].replace("\0", "|"))
            what = "key and date" if self._dates else "key"
            raise InputError(
                f"{self.table.path}: lines {first} and {second} have the same {what}, {shown}, and different content. "
                f"A side table has one row for each {what}."
            )


class _Times:
    """A table's times, for the join of a dated side table."""

    def __init__(self, table: Table, key: str, spec: TimeColumn, mapping: Mapping) -> None:
        self._spec, self._named = spec, find_columns(table, [(key, name) for name in spec.columns])
        self.positions = list(self._named.values())
        self._reader = time_reader(mapping, table, [self._named[spec.column]])

    def read(self, cells: Cells, rejections: Rejections) -> pl.Series:
        columns = {name: cells.columns[position] for name, position in self._named.items()}
        return self._reader.read(columns, self._spec, rejections, required=True)


def _keys(cells: Cells, positions: Sequence[int]) -> pl.Series:
    if not positions:
        return pl.repeat("", len(cells.lines), eager=True)
    parts = (without_blanks(read_keys(cells.columns[position])) for position in positions)
    return pl.select(key=pl.concat_str(parts, separator="\0")).to_series()


def _with_times(keys: pl.Series, times: pl.Series) -> pl.Series:
    """Text that sorts by key and then by time."""
    return keys + "\0" + (times - EARLIEST).cast(pl.String).str.zfill(_TIME_WIDTH - 1)
