"""A file of transactions, read through a mapping."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from graphml.data.card_ids import refuse_card_ids
from graphml.data.cards import CardCount
from graphml.data.cells import without_blanks
from graphml.data.columns import find_columns, find_features, find_vectors, named_columns
from graphml.data.conventions import Convention
from graphml.data.dates import DATE_ORDER
from graphml.data.derived.table import DerivedTable
from graphml.data.entities import read_entities, read_keys, reject_long_keys
from graphml.data.facts import LABEL, not_before, read_label, read_outcome
from graphml.data.features import read_features
from graphml.data.formats import open_table
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import duration_micros
from graphml.data.money import AMOUNT_MARK, MoneyReader
from graphml.data.numbers import DECIMAL_MARK
from graphml.data.present_score import PresentScore
from graphml.data.rejections import Rejections, Tally
from graphml.data.results import COMPLETED, read_results
from graphml.data.side_tables import JoinedTable
from graphml.data.subjects import SubjectReader
from graphml.data.tables import Cells, Table
from graphml.data.times import TimeReader
from graphml.data.vectors import VectorReader
from graphml.progress import Progress, silent


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of a file. Times are microseconds in UTC, and `number` counts data rows from 1."""

    # number, line, id, time, amount (exact, as text), currency, base_amount, result, completed, entity:<link>,
    # feature:<column>, detail:<link>:<field>
    rows: pl.DataFrame
    facts: pl.DataFrame  # number, name ("label" or an outcome's), value, bad, known_at
    rejected: pl.DataFrame  # line, column, reason
    undated: pl.DataFrame  # number, name, value, bad: facts whose time is blank, which no score may use
    joined: pl.DataFrame  # table, rows: how many of the accepted rows each side table had a row for


def read_transactions(
    path: str | Path, mapping: Mapping, card_key: bytes, progress: Progress = silent, with_present_score: bool = False
) -> Iterator[Batch]:
    """Batches in file order. A file that is ambiguous or mostly bad raises InputError, as late as after the last.

    `with_present_score` adds the mapping's `present_score` to the rows. Otherwise a file need not have that column.
    """
    table = _open_whole(path, mapping, card_key)
    reader = TableReader(table, mapping, card_key)
    present = PresentScore(table, mapping) if with_present_score and mapping.present_score else None
    tally, ids = Tally(table.path), CardCount()
    for cells in table.batches([*reader.positions, *([present.position] if present else [])]):
        if len(cells.lines) or not tally.rows:
            batch = reader.read(cells, first_number=tally.rows + 1)
            if present:
                batch = replace(batch, rows=batch.rows.with_columns(present.read(cells, batch.rows["line"])))
            tally.add(len(cells.lines), batch.rejected)
            ids.add(batch.rows["id"])
            yield batch
            progress(f"Reading {table.path.name}", cells.done)
    tally.refuse_if_mostly_bad()
    refuse_card_ids(ids, mapping, table.path)


def _open_whole(path: str | Path, mapping: Mapping, card_key: bytes) -> Table:
    expected = [source for _, column in named_columns(mapping) for source in mapping.sources(column).values()]
    table = open_table(path, mapping.encoding, expected, mapping.decimal)
    if mapping.tables:
        table = JoinedTable(table, mapping)
    return DerivedTable(table, mapping, card_key) if mapping.derived else table


class TableReader:
    def __init__(self, table: Table, mapping: Mapping, card_key: bytes) -> None:
        self._mapping = mapping
        self._card_key = card_key
        self.named = find_columns(table, named_columns(mapping))
        self._vectors = find_vectors(table, mapping, self.named)
        in_vectors = [position for positions in self._vectors.values() for position in positions]
        self.features = find_features(table, mapping, self.named, in_vectors)
        self.subjects = SubjectReader(table, mapping, card_key)
        self.result_sources = find_columns(table, [("completed", name) for name in mapping.result_sources()])
        self.positions = [
            *self.named.values(),
            *self.result_sources.values(),
            *self.features.values(),
            *in_vectors,
            *self.subjects.positions,
        ]

        amount = self.named[mapping.amount.columns[0]]
        times = [self.named[spec.column] for spec in mapping.time_columns()]
        # Only amounts settle how amounts are written: a feature such as a version number proves nothing about them.
        self._money = MoneyReader(mapping.currency, Convention(AMOUNT_MARK, mapping.decimal, table, [amount]))
        self._decimal_mark = Convention(DECIMAL_MARK, mapping.decimal, table, [amount, *times, *self.features.values()])
        self._times = TimeReader(mapping, Convention(DATE_ORDER, mapping.date_order, table, times), self._decimal_mark)
        self._vector_readers = {
            link: VectorReader(
                mapping.entities[link].signature_bits, Convention(DECIMAL_MARK, mapping.decimal, table, at)
            )
            for link, at in self._vectors.items()
        }

    def read(self, cells: Cells, first_number: int) -> Batch:
        columns = {name: cells.columns[position] for name, position in self.named.items()}
        rejections = Rejections(cells)
        number = pl.int_range(first_number, first_number + len(cells.lines), eager=True)
        rows = pl.DataFrame({"number": number, "line": cells.lines, **self._content(cells, columns, rejections)})
        facts = self._facts(rows, columns, rejections)
        features = read_features(
            [cells.columns[at] for at in self.features.values()], self._decimal_mark, self._card_key
        )
        rows = rows.hstack(
            [column.alias(f"feature:{name}") for name, column in zip(self.features, features, strict=True)]
        )
        rows = rows.hstack(self.subjects.read(cells))
        joined = [(name, (found & rejections.accepted).sum()) for name, found in cells.joined.items()]
        dated = pl.col("known_at").is_not_null()
        return Batch(
            rows.filter(rejections.accepted),
            facts.filter(dated),
            rejections.frame(),
            facts.filter(~dated).drop("known_at"),
            pl.DataFrame(joined, {"table": pl.String, "rows": pl.Int64}, orient="row"),
        )

    def _content(self, cells: Cells, columns: dict[str, pl.Series], rejections: Rejections) -> dict[str, pl.Series]:
        mapping, height = self._mapping, len(rejections.accepted)
        content = {"id": pl.repeat(None, height, dtype=pl.String, eager=True)}
        if mapping.id:
            content["id"] = without_blanks(read_keys(columns[mapping.id]))
            rejections.add(content["id"].is_null(), columns[mapping.id], "is not an id")
            reject_long_keys(content["id"], columns[mapping.id], rejections)
        content["time"] = self._times.read(columns[mapping.time.column], mapping.time, rejections, required=True)
        currencies = columns[mapping.currency.column] if mapping.currency and mapping.currency.column else None
        content |= self._money.read(columns[mapping.amount.columns[0]], currencies, rejections)
        content["result"] = pl.repeat(COMPLETED, height, eager=True)
        if spec := mapping.completed:
            sources = [cells.columns[position] for position in self.result_sources.values()]
            content["result"] = read_results(columns[spec.column], spec, sources)
            rejections.add(content["result"].is_null(), columns[spec.column], "is in none of the lists of `completed`")
        content["completed"] = content["result"] == COMPLETED
        for link in mapping.graph_schema.links:
            if reader := self._vector_readers.get(link.name):
                parts = [cells.columns[position] for position in self._vectors[link.name]]
                content[f"entity:{link.name}"] = reader.read(parts, rejections)
                continue
            parts = [columns[name] for name in mapping.entity_columns(link.name)]
            content[f"entity:{link.name}"] = read_entities(parts, link.type, mapping.phone_country, self._card_key)
            reject_long_keys(content[f"entity:{link.name}"], parts[0], rejections)
        return content

    def _facts(self, rows: pl.DataFrame, columns: dict[str, pl.Series], rejections: Rejections) -> pl.DataFrame:
        mapping, found = self._mapping, []
        if mapping.label:
            labels = read_label(columns[mapping.label], mapping.label_values.meanings(), rejections)
            if spec := mapping.label_time:
                known_at = self._times.read(columns[spec.column], spec, rejections, required=False)
            else:
                known_at = rows["time"] + duration_micros(mapping.label_delay or "0s")
            found.append(labels.with_columns(known_at=known_at))
        for name, outcome in sorted(mapping.outcomes.items()):
            known_at = self._times.read(columns[outcome.known_at.column], outcome.known_at, rejections, required=False)
            found.append(read_outcome(columns[name], name, outcome, self._card_key).with_columns(known_at=known_at))

        kept = [facts.hstack(rows.select("number", "time")).filter(rejections.accepted) for facts in found]
        return (
            pl.concat([pl.DataFrame(schema=_FACTS), *kept])
            .drop_nulls("value")
            .select("number", "name", "value", "bad", known_at=self._earliest_use())
            .sort("number", maintain_order=True)
        )

    def _earliest_use(self) -> pl.Expr:
        time = pl.col("time")
        known_at = not_before(time, pl.col("known_at"))
        if (wait := self._mapping.graph_schema.legitimate_after) is None:
            return known_at
        legitimate = (pl.col("name") == LABEL) & ~pl.col("bad")
        return pl.when(legitimate).then(pl.max_horizontal(known_at, time + wait)).otherwise(known_at)


_FACTS = pl.Schema(
    {
        "name": pl.String,
        "value": pl.String,
        "bad": pl.Boolean,
        "known_at": pl.Int64,
        "number": pl.Int64,
        "time": pl.Int64,
    }
)
