"""The fast path for a live request's few rows, without the hundreds of calls to Polars that any batch takes.

A cell in one of the usual spellings is read in Python. Any other goes to the function that reads its column
in a file, and words that recur are cached. Whatever might be rejected or ambiguous is left to `LineReader`.
"""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

import polars as pl

from graphml.clock import DAY, FUTURE_TOLERANCE, to_micros, wall_now
from graphml.data import entities
from graphml.data.amounts import without_noise
from graphml.data.cards import display_value
from graphml.data.cells import without_blanks
from graphml.data.conventions import Ambiguity, Convention
from graphml.data.dates import DATE_ORDER
from graphml.data.entities import MAX_KEY_CHARACTERS
from graphml.data.entity_kinds import entity_kind
from graphml.data.feature_columns import read_features, with_na
from graphml.data.filters import line_filters, meets
from graphml.data.formats.base import Cells
from graphml.data.ibans import is_loose_iban
from graphml.data.json_table import JsonTable, Texts
from graphml.data.label_columns import LABEL, read_label, read_outcome
from graphml.data.line_reader import LineReader
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import Completed, TimeColumn, duration_micros
from graphml.data.money import decimals_of
from graphml.data.numbers import DECIMAL_MARK
from graphml.data.rejections import Rejections
from graphml.data.results import read_results
from graphml.data.subjects import LONGEST_DETAIL
from graphml.data.times import LATEST, UNITS, TimeReader
from graphml.errors import InputError
from graphml.expressions.derived.fast_path import DerivedFastPath, are_words
from graphml.results import COMPLETED

MAX_CACHED = 100_000
_MISSING = object()
_CACHEABLE = re.compile(r"(?s)(?!(?:\D*\d){12}).{0,200}")  # never what may be a card's number
_PLAIN_NUMBER = re.compile(r"(?!-0(?:\.0*)?$)-?(?:0|[1-9][0-9]{0,10})(\.[0-9]{1,20})?")
_PLAIN_TIME = re.compile(
    r"(?a)20\d\d-\d\d-\d\d(?:[T ](?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d{1,6})?(?:Z|[+-][01]\d:[0-5]\d)?)?"
)
_PLAIN_COUNT = re.compile(r"[1-9][0-9]{0,15}")

Column = Texts | pl.Series  # a derived column may be a series
Read = TypeVar("Read")
Fact = tuple[int, str, str, bool, int]
Sequel = tuple[int, str, str | None, str | None, bool | None, int | None]


class FastPathRows(NamedTuple):
    """The rows and facts of a `TransactionBatch`, as Python lists."""

    columns: dict[str, list[Any]]
    facts: list[Fact]  # the row's place in `columns`, name, value, bad, known_at
    # Steps that tell no result, which `columns` leaves out: the place in the request, id, name, value, bad, known_at
    sequels: Sequence[Sequel] = ()


class NeedsBatchPath(Exception):
    """Raised for rows that only `LineReader` can read, or reject with a reason."""


class _NoLookAhead(Convention):
    def _look_ahead(self) -> None:
        raise NeedsBatchPath


class FastPath:
    def __init__(self, empty: JsonTable, mapping: Mapping, card_key: bytes) -> None:
        self._mapping, self._card_key, self._empty = mapping, card_key, empty
        self._reader = LineReader(empty, mapping, card_key)
        self._schema, self._filters = mapping.graph_schema, line_filters(mapping)
        self._kinds = {link.key: entity_kind(link.type) for link in self._schema.written_links}
        self._keep_na = set(filter(mapping.keeps_na, self._reader.features))
        self._cache: dict[tuple[str | None, ...], Any] = {}
        self._derived = DerivedFastPath(empty.header, mapping, card_key)

    def read(self, table: JsonTable) -> FastPathRows:
        if self._mapping.amount.two_way or any(entity.vector for entity in self._mapping.entities.values()):
            raise NeedsBatchPath
        try:
            return self._read(table)
        except (InputError, ValueError):
            raise NeedsBatchPath from None

    def _read(self, table: JsonTable) -> FastPathRows:
        mapping, positions = self._mapping, self._reader.positions
        cells: dict[int, Column] = {at: table.texts(at) for at in positions if at < len(table.header)}
        cells |= self._derived.read(table, set(positions) - cells.keys())
        named = {name: cells[at] for name, at in self._reader.named.items()}

        out: dict[str, list[Any]] = {"id": [None] * table.height, "result": [COMPLETED] * table.height}
        if mapping.id:
            out["id"] = _ids(named[mapping.id])
            _require(all(name and len(name) <= MAX_KEY_CHARACTERS for name in out["id"]))
        out["time"] = self._times(named, mapping.time)
        _require(None not in out["time"] and max(out["time"], default=0) <= wall_now() + FUTURE_TOLERANCE)
        for place, each in enumerate(self._filters):
            column = named[each.condition.column]
            left_out = self._read_cached(f"filter:{place}", column, each.leaves_out)
            _require(not any(cell and is_out for cell, is_out in zip(column, left_out, strict=True)))
        out |= self._money(named)
        if completed := mapping.completed:
            sources = [cells[at] for at in self._reader.result_sources]
            out["result"] = self._results(named[completed.column], completed, sources)
            _require(None not in out["result"])
        for link in self._schema.written_links:
            parts = [named[name] for name in mapping.entity_columns(link.key)]
            if not mapping.id:  # such a row may be stored under another name: see `former_entities`
                _require(not any(is_loose_iban(cell) for part in parts for cell in part if isinstance(cell, str)))
            out[f"entity:{link.key}"] = self._entities(parts, link.type, self._kinds[link.key])
        for name, at in self._reader.features.items():
            use, read = ("keep_na", self._features_with_na) if name in self._keep_na else ("feature", self._features)
            out[f"feature:{name}"] = self._read_cached(use, cells[at], read, self._number)
        for name, field, places in self._reader.subjects.details:
            out[name] = self._details(field, [cells[at] for at in places])
        return FastPathRows(out, sorted(self._facts(named, out["time"]), key=lambda fact: fact[0]))

    def _results(self, cells: Column, spec: Completed, sources: list[Column]) -> list[Any]:
        if not sources:
            return self._read_cached("result", cells, partial(read_results, spec=spec))
        keys = [("result", *row) for row in zip(map(str, cells), *sources, strict=True)]
        if all(key in self._cache for key in keys):
            return [self._cache[key] for key in keys]
        results = read_results(_series(cells), spec, list(map(_series, sources))).to_list()
        if len(self._cache) < MAX_CACHED:
            self._cache |= {key: result for key, result in zip(keys, results, strict=True) if are_words(key[2:])}
        return results

    def _details(self, field: str, parts: list[Column]) -> list[Any]:
        if field == "phone":
            return [each and display_value(each)[:LONGEST_DETAIL] for each in self._entities(parts, "phone", "phone")]
        if all(isinstance(part, list) for part in parts):
            rows = [list(filter(None, row)) for row in zip(*parts, strict=True)]
            if all(entities.is_plain_text(cell) and "card:" not in cell for row in rows for cell in row):
                return [" ".join(row)[:LONGEST_DETAIL] or None for row in rows]
        return self._reader.subjects.joined(field, list(map(_series, parts))).to_list()

    def _money(self, named: dict[str, Column]) -> dict[str, list[Any]]:
        currency = self._mapping.currency
        if not self._mapping.moves_money:
            height = len(named[self._mapping.time.column])
            return {"amount": ["0"] * height, "currency": [None] * height, "base_amount": [0.0] * height}
        amounts = [self._number(str(cell)) for cell in named[self._mapping.amount.columns[0]]]
        rates = {self._mapping.base_currency: 1.0}
        codes = [self._mapping.base_currency] * len(amounts)
        if currency and currency.column:
            rates.update(currency.fixed_rates().items())
            codes = [code and code.upper() for code in named[currency.column]]
            if currency.rate_column:  # a row's own rate comes before the mapping's
                _require(all(code == currency.base for code in codes))
        _require(None not in amounts and all(code in rates for code in codes))
        amounts = [without_noise(str(amount)) for amount in amounts]
        if self._mapping.amount.minor_units:
            amounts = list(map(self._from_minor_units, map(str, amounts), codes))
        values = [float(str(amount)) * rates[code] for amount, code in zip(amounts, codes, strict=True)]
        return {"amount": amounts, "currency": codes, "base_amount": values}

    def _from_minor_units(self, amount: str, currency: str | None) -> str:
        units = Decimal(int(amount)).scaleb(-decimals_of(currency, self._mapping.amount))
        return format(units.normalize(), "f")

    def _number(self, text: str) -> str | None:
        if not (match := _PLAIN_NUMBER.fullmatch(text)) or not match[1]:
            return text if match else None
        return None if self._mapping.decimal == "," else text.rstrip("0").rstrip(".")

    def _entities(self, parts: list[Column], entity_type: str, kind: str | None) -> list[Any]:
        country = self._mapping.phone_country

        def read(*columns: pl.Series) -> pl.Series:
            values = entities.read_entities(columns, entity_type, country, self._card_key)
            _require(not (values.str.len_chars() > MAX_KEY_CHARACTERS).any())
            return values

        if kind == "address" and len(parts) > 1 and all(isinstance(part, list) for part in parts):
            joined = list(map(entities.usual_address, zip(*parts, strict=True)))
            parts = parts if None in joined else [joined]
        if len(parts) > 1 or not isinstance(cells := parts[0], list):
            return read(*map(_series, parts)).to_list()
        values, key = set(filter(None, cells)), self._card_key
        usual = [each for each in values if entities.is_usual_entity(each, kind)]
        found = {each: entities.read_usual_entity(each, kind, country, key) for each in usual}
        if others := list[str | None](values - found.keys()):
            found.update(zip(map(str, others), read(_series(others)).to_list(), strict=True))
        return [found[cell] if cell else None for cell in cells]

    def _features(self, cells: pl.Series) -> pl.Series:
        return read_features([cells], self._convention(DECIMAL_MARK), self._card_key)[0]

    def _features_with_na(self, cells: pl.Series) -> pl.Series:
        return with_na(self._features(cells), cells)

    def _times(self, named: dict[str, Column], spec: TimeColumn) -> list[Any]:
        cells = named[spec.column]
        if isinstance(cells, list) and not any(cells):
            return [None] * len(cells)
        if isinstance(cells, list) and len(spec.columns) == 1:
            times = [self._plain_time(cell, spec) if cell else None for cell in cells]
            if all(time or not cell for time, cell in zip(times, cells, strict=True)):
                return times
        reader = TimeReader(self._mapping, self._convention(DATE_ORDER), self._convention(DECIMAL_MARK))
        columns = {name: _series(named[name]) for name in spec.columns}
        return _unrejected(len(cells), lambda found: reader.read(columns, spec, found, required=False)).to_list()

    def _plain_time(self, text: str, spec: TimeColumn) -> int | None:
        stated = spec if spec.unit or spec.format else self._mapping.time
        if stated.unit in ("s", "ms", "us") and not stated.origin and _PLAIN_COUNT.fullmatch(text):
            time = int(text) * int(UNITS[stated.unit])
            return time if time < LATEST else None
        if not (stated.unit or stated.format) and _PLAIN_TIME.fullmatch(text):
            moment = datetime.fromisoformat(text)
            zone = moment.tzinfo or ZoneInfo(self._mapping.zone_of(spec))
            return to_micros(moment.replace(tzinfo=zone).astimezone(UTC))
        return None

    def _facts(self, named: dict[str, Column], times: list[int]) -> list[Fact]:
        mapping, found = self._mapping, []
        if mapping.label:
            if spec := mapping.label_time:
                known = self._times(named, spec)
            else:
                known = [time + duration_micros(mapping.label_delay or "0s") for time in times]
            readings = self._read_cached("label", named[mapping.label], self._labels)
            if unless := mapping.label_unless:
                is_void = self._read_cached("unless", named[unless.column], partial(meets, condition=unless))
                readings = [
                    (LABEL, None, None) if void else label for void, label in zip(is_void, readings, strict=True)
                ]
            found.append((readings, known))
        for name, outcome in sorted(mapping.outcomes.items()):
            read = partial(read_outcome, name=name, outcome=outcome, card_key=self._card_key)
            readings = self._read_cached(f"outcome:{name}", named[name], read)
            found.append((readings, self._times(named, outcome.known_at)))
        facts = [
            (row, name, value, bad, self._earliest_use(known_at, time, name == LABEL and not bad))
            for readings, known in found
            for row, ((name, value, bad), known_at, time) in enumerate(zip(readings, known, times, strict=True))
            if value is not None
        ]
        return [(row, name, value, bad, at) for row, name, value, bad, at in facts if at is not None]

    def _labels(self, cells: pl.Series) -> pl.DataFrame:
        values = self._mapping.label_values
        return _unrejected(len(cells), lambda found: read_label(cells, values.meanings(), found, values.others))

    def _earliest_use(self, known_at: int | None, time: int, legitimate: bool) -> int | None:
        if known_at is not None and known_at < time:
            known_at = max(known_at + DAY, time)
        if legitimate and (wait := self._schema.legitimate_after) is not None:
            return max(known_at or time, time + wait)
        return known_at

    def _convention(self, ambiguity: Ambiguity) -> Convention:
        """One that takes no evidence: what a value reads as must not depend on the cells that came with it."""
        return _NoLookAhead(ambiguity, getattr(self._mapping, ambiguity.key), self._empty, [])

    def _read_cached(
        self,
        use: str,
        cells: Column,
        read: Callable[[pl.Series], pl.Series | pl.DataFrame],
        plain: Callable[[str], str | None] = lambda text: None,
    ) -> list[Any]:
        if isinstance(cells, pl.Series):
            return _listed(read(cells))
        if len(self._cache) >= MAX_CACHED:
            self._cache = {}
        known = self._cache
        found = {cell: (cell and plain(cell)) or known.get((use, cell), _MISSING) for cell in set(cells)}
        if missing := [cell for cell, value in found.items() if value is _MISSING]:
            found.update(zip(missing, _listed(read(_series(missing))), strict=True))
            known.update({(use, cell): found[cell] for cell in missing if _CACHEABLE.fullmatch(cell or "")})
        return [found[cell] for cell in cells]


def _ids(cells: Column) -> list[Any]:
    if isinstance(cells, list) and all(cell and entities.is_plain_key(cell) for cell in cells):
        return cells
    return without_blanks(entities.read_keys(_series(cells))).to_list()


def _unrejected(height: int, read: Callable[[Rejections], Read]) -> Read:
    rejections = Rejections(Cells(pl.Series(range(height)), _series([None] * height), {}, 1.0))
    result = read(rejections)
    _require(rejections.accepted.all())
    return result


def _series(cells: Column) -> pl.Series:
    return cells if isinstance(cells, pl.Series) else pl.Series("value", cells, pl.String)


def _listed(read: pl.Series | pl.DataFrame) -> list[Any]:
    return read.to_list() if isinstance(read, pl.Series) else read.rows()


def _require(condition: bool) -> None:
    if not condition:
        raise NeedsBatchPath
