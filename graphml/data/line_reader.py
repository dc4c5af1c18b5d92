"""A table's lines, each read by itself through a mapping."""

import polars as pl

from graphml.data.amounts import AmountReader
from graphml.data.cells import is_filled, without_blanks
from graphml.data.conventions import Convention
from graphml.data.dates import DATE_ORDER
from graphml.data.entities import FORMER, former_entities, read_entities, read_keys, reject_long_keys
from graphml.data.feature_columns import read_features, with_na
from graphml.data.filters import line_filters
from graphml.data.formats.base import Cells, Table
from graphml.data.header import find_columns, find_features, find_positions, find_vectors, named_columns
from graphml.data.label_columns import LABEL, fact_columns, read_mapped_label, read_outcome
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import TimeColumn, duration_micros
from graphml.data.money import AMOUNT_MARK, CurrencyReader
from graphml.data.numbers import DECIMAL_MARK
from graphml.data.rejections import Rejections
from graphml.data.results import read_results
from graphml.data.subjects import SubjectReader
from graphml.data.times import TimeReader, reject_future
from graphml.data.vectors import VectorReader
from graphml.results import COMPLETED

_UNLISTED = "is an unknown result (the mapping can list it under `values`, `pending` or `declined` of `completed`)"


class LineReader:
    """The reader of each line's values. Where several make a transaction, a line may lack what that needs."""

    def __init__(self, table: Table, mapping: Mapping, card_key: bytes) -> None:
        self.mapping = mapping
        self._card_key = card_key
        self.named = find_columns(table, named_columns(mapping))
        self.headings = {name: table.header[position] for name, position in self.named.items()}
        self._vectors = find_vectors(table, mapping, self.named)
        in_vectors = [position for positions in self._vectors.values() for position in positions]
        self.features = find_features(table, mapping, self.named, in_vectors)
        self.subjects = SubjectReader(table, mapping, card_key)
        self.result_sources = find_positions(table, "completed", mapping.result_sources())
        self.positions = [*self.named.values(), *self.features.values(), *in_vectors, *self.subjects.positions]
        self.positions += self.result_sources

        amounts = [self.named[name] for name in mapping.amount.columns]
        rates = [self.named[mapping.rate_column]] if mapping.rate_column else []
        times = [self.named[spec.column] for spec in mapping.time_columns()]
        # Only amounts settle how amounts are written: a feature such as a version number proves nothing about them.
        self._amounts = AmountReader(mapping.amount, Convention(AMOUNT_MARK, mapping.decimal, table, amounts))
        self._currencies = CurrencyReader(mapping, Convention(DECIMAL_MARK, mapping.decimal, table, rates + amounts))
        numbers = [*amounts, *times, *self.features.values()]
        self._decimal_mark = Convention(DECIMAL_MARK, mapping.decimal, table, numbers)
        self._times = TimeReader(mapping, Convention(DATE_ORDER, mapping.date_order, table, times), self._decimal_mark)
        self._vector_readers = {
            link: VectorReader(
                mapping.entities[link].signature_bits, Convention(DECIMAL_MARK, mapping.decimal, table, at)
            )
            for link, at in self._vectors.items()
        }

    def read(self, cells: Cells, first_number: int) -> pl.DataFrame:
        """A row for each line: a `TransactionBatch`'s columns but `base_amount`, with the amount as it is written.

        Beside them are `rate`, `credit` and `has_result` where the mapping has a use for them, `fact:<name>:<part>`,
        `joined:<table>`, and the `column` and `reason` of a line that is rejected.
        """
        columns = {name: cells.columns[position] for name, position in self.named.items()}
        rejections = Rejections(cells)
        self._reject_left_out(columns, rejections)
        results = self._results(cells, columns, rejections)
        values = {
            "number": pl.int_range(first_number, first_number + len(cells.lines), eager=True),
            "line": cells.lines,
            "id": self._ids(columns, rejections),
            "time": self._time(columns, rejections),
        }
        with rejections.only_among(results["result"].is_not_null()):  # no other step gives its transaction a value
            values |= self._amounts.read(columns, rejections, required=not self.mapping.lines)
            values |= self._currencies.read(columns, rejections)
            values |= results | self._entities(cells, columns, rejections)
        values |= self._facts(values["time"], columns, rejections)
        features = [cells.columns[position] for position in self.features.values()]
        read = read_features(features, self._decimal_mark, self._card_key)
        for name, column, written in zip(self.features, read, features, strict=True):
            values[f"feature:{name}"] = with_na(column, written) if self.mapping.keeps_na(name) else column
        values |= {column.name: column for column in self.subjects.read(cells)}
        values |= {f"joined:{name}": found for name, found in cells.joined.items()}
        return pl.DataFrame(values).join(rejections.frame(), on="line", how="left", maintain_order="left")

    def _reject_left_out(self, columns: dict[str, pl.Series], rejections: Rejections) -> None:
        """A file's such lines never get here. A request must answer for each object, and may lack the column."""
        for each in line_filters(self.mapping):
            column = columns[each.condition.column]
            rejections.add(each.leaves_out(column) & is_filled(column), column, f"is left out by `{each.key}`")

    def _ids(self, columns: dict[str, pl.Series], rejections: Rejections) -> pl.Series:
        if not self.mapping.id:
            return pl.repeat(None, len(rejections.accepted), dtype=pl.String, eager=True)
        column = columns[self.mapping.id]
        ids = without_blanks(read_keys(column))
        rejections.add(ids.is_null(), column, "is not an id")
        reject_long_keys(ids, column, rejections)
        return ids

    def _time(self, columns: dict[str, pl.Series], rejections: Rejections) -> pl.Series:
        spec, required = self.mapping.time, self.mapping.lines != "items"
        times = self._times.read(columns, spec, rejections, required=required)
        reject_future(times, columns[spec.column], rejections)
        return times

    def _results(self, cells: Cells, columns: dict[str, pl.Series], rejections: Rejections) -> dict[str, pl.Series]:
        if not (spec := self.mapping.completed):
            return {"result": pl.repeat(COMPLETED, len(cells.lines), eager=True)}
        column, sources = columns[spec.column], [cells.columns[position] for position in self.result_sources]
        results = {"result": read_results(column, spec, sources)}
        if self.mapping.lines != "steps":
            rejections.add(results["result"].is_null(), column, _UNLISTED)
        if self.mapping.lines == "items":
            results["has_result"] = pl.select(pl.any_horizontal(map(is_filled, sources or [column]))).to_series()
        return results

    def _entities(self, cells: Cells, columns: dict[str, pl.Series], rejections: Rejections) -> dict[str, pl.Series]:
        mapping, found = self.mapping, {}
        for link in mapping.graph_schema.written_links:
            if reader := self._vector_readers.get(link.key):
                parts = [cells.columns[position] for position in self._vectors[link.key]]
                found[f"entity:{link.key}"] = reader.read(parts, rejections)
                continue
            parts = [columns[name] for name in mapping.entity_columns(link.key)]
            found[f"entity:{link.key}"] = read_entities(parts, link.type, mapping.phone_country, self._card_key)
            reject_long_keys(found[f"entity:{link.key}"], parts[0], rejections)
            former = None if mapping.id else former_entities(parts, link.type, mapping.phone_country, self._card_key)
            if former is not None:
                found[FORMER + link.key] = former
        return found

    def _facts(self, times: pl.Series, columns: dict[str, pl.Series], rejections: Rejections) -> dict[str, pl.Series]:
        def known_at(spec: TimeColumn) -> pl.Series:
            return self._times.read(columns, spec, rejections, required=False)

        mapping, found = self.mapping, dict[str, pl.Series]()
        if mapping.label:
            labels = read_mapped_label(columns, mapping, rejections)
            delay = duration_micros(mapping.label_delay or "0s")
            found |= fact_columns(LABEL, labels, known_at(mapping.label_time) if mapping.label_time else times + delay)
        for name, outcome in sorted(mapping.outcomes.items()):
            known = known_at(outcome.known_at)
            found |= fact_columns(name, read_outcome(columns[name], name, outcome, self._card_key), known)
        return found
