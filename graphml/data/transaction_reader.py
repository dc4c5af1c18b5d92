"""The reader of a file of transactions: `read_transactions` gives its batches, through a mapping."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import polars.selectors as cs

from graphml.data.absent_columns import with_absent_columns
from graphml.data.amounts import MAX_AMOUNT, TOO_LONG
from graphml.data.canonical_names import column_key
from graphml.data.card_ids import refuse_card_ids
from graphml.data.cards import CardCount
from graphml.data.credits import swap_parties
from graphml.data.entities import FORMER
from graphml.data.filters import filtered, line_filters
from graphml.data.formats.base import Cells, Table
from graphml.data.formats.jsonl_table import JsonLinesTable
from graphml.data.formats.open_table import open_table
from graphml.data.header import named_columns
from graphml.data.label_columns import facts_of, without_repeats
from graphml.data.line_reader import LineReader
from graphml.data.line_store import LineStore
from graphml.data.mapping import Mapping
from graphml.data.money import in_base_currency
from graphml.data.multi_line import fold_items, fold_steps
from graphml.data.present_score import PresentScore
from graphml.data.rejections import RejectionCounts, Rejections
from graphml.data.side_tables import JoinedTable
from graphml.expressions.derived.table import DerivedTable
from graphml.progress import Progress, part_of, silent

_ROWS = cs.by_name("number", "line", "id", "time", "amount", "currency", "base_amount", "result")
_MORE_ROWS = cs.starts_with("entity:", FORMER, "feature:", "detail:") | cs.by_name("present_score", require_all=False)


@dataclass(frozen=True)
class TransactionBatch:
    """Transactions in the order of their first lines. Times are microseconds in UTC.

    `number` counts the lines that are read, from 1.
    """

    # number, line, id, time, amount (exact, as text), currency, base_amount, result, entity:<link's key>,
    # feature:<column>, detail:<link>:<field>
    rows: pl.DataFrame
    facts: pl.DataFrame  # number, name ("label" or an outcome's), value, bad, known_at
    rejected: pl.DataFrame  # line, column, reason
    undated: pl.DataFrame  # number, name, value, bad: facts whose time is blank, which no score may use
    joined: pl.DataFrame  # table, rows: how many of the accepted rows each side table had a row for
    # line, id, name, value, bad, known_at: ids of which no step tells a result, each with its facts or with nulls
    sequels: pl.DataFrame
    rates: pl.Series  # as text, for each row that has its own from the mapping's `rate_column`
    line_counts: pl.DataFrame  # one row: the lines that were `folded` into an earlier one, and those `skipped`


def read_transactions(
    path: str | Path, mapping: Mapping, card_key: bytes, progress: Progress = silent, with_present_score: bool = False
) -> Iterator[TransactionBatch]:
    """Batches in file order. A file that is ambiguous or mostly bad raises InputError, as late as after the last.

    `with_present_score` adds the mapping's `present_score` to the rows. Otherwise a file need not have that column.
    """
    table = _open_whole(path, mapping, card_key)
    reader = LineReader(table, mapping, card_key)
    present = PresentScore(table, mapping) if with_present_score and mapping.present_score else None
    if mapping.lines:
        parts = _lines(table, reader, present, part_of(progress, 0, 0.8))
        batches = _folded_batches(parts, reader, part_of(progress, 0.8, 1))
    else:
        batches = (batch_of(lines, reader, skipped=count) for lines, count in _lines(table, reader, present, progress))
    counts, ids = RejectionCounts(table.path), CardCount()
    for batch in batches:
        counts.add(batch.rows.height + batch.sequels["id"].n_unique() + batch.rejected.height, batch.rejected)
        ids.add(batch.rows["id"])
        yield batch
    counts.refuse_if_mostly_bad()
    refuse_card_ids(ids, mapping, table.path)


def _open_whole(path: str | Path, mapping: Mapping, card_key: bytes) -> Table:
    expected = [source for _, column in named_columns(mapping) for source in mapping.sources(column).values()]
    table = open_table(path, mapping.encoding, expected, mapping.decimal)
    omits_blanks = isinstance(table, JsonLinesTable)
    if mapping.tables:
        table = JoinedTable(table, mapping)
    table = with_absent_columns(table, mapping, omits_blanks)
    # Lines are left out as early as they can be, since an expression may have no meaning on them.
    derived, filters = set(map(column_key, mapping.derived)), line_filters(mapping)
    late = [each for each in filters if column_key(each.condition.column) in derived]
    table = filtered(table, [each for each in filters if each not in late])
    if mapping.derived:
        table = DerivedTable(table, mapping, card_key)
    return filtered(table, late)


def _lines(
    table: Table, reader: LineReader, present: PresentScore | None, progress: Progress
) -> Iterator[tuple[pl.DataFrame, int]]:
    """The lines in parts, each with the count of those that were skipped."""
    count = 0
    for cells in table.batches([*reader.positions, *([present.position] if present else [])]):
        if len(cells.lines) or cells.passed_over or not count:
            lines = reader.read(cells, first_number=count + 1)
            if present:
                lines = lines.with_columns(present.read(cells, lines["reason"].is_null()))
            count += lines.height
            yield lines, cells.passed_over
            progress(f"Reading {table.path.name}", cells.done)


def _folded_batches(
    parts: Iterator[tuple[pl.DataFrame, int]], reader: LineReader, progress: Progress
) -> Iterator[TransactionBatch]:
    with closing(LineStore()) as store:
        skipped = []
        for lines, count in parts:
            # A line of no transaction, such as a payout, has neither an id nor a result.
            kept = lines.filter(pl.any_horizontal(pl.col("id", "result").is_not_null()))
            store.add(kept)
            skipped.append(count + lines.height - kept.height)
        newest_first = reader.mapping.lines == "steps" and store.is_newest_first()
        for part, lines in enumerate(store.parts()):
            rows, facts = _folded(lines, reader, newest_first)
            yield batch_of(rows, reader, facts, folded=lines.height - rows.height, skipped=skipped[part])
            progress("Joining each transaction's lines", (part + 1) / len(store))


def _folded(lines: pl.DataFrame, reader: LineReader, newest_first: bool) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The transactions, and their facts if these are not in the transactions' own columns."""
    mapping, facts = reader.mapping, None
    without_id, lines = lines.filter(pl.col("id").is_null()), lines.drop_nulls("id")
    if mapping.lines == "steps":
        rows = fold_steps(lines, newest_first)
        steps = lines.sort("number", descending=newest_first).with_columns(pl.min("number").over("id"))
        facts = without_repeats(facts_of(steps, mapping))
    else:
        agreed = {"time": mapping.time.column, "credit": mapping.amount.columns[0] if mapping.amount.two_way else None}
        agreed["currency"] = mapping.currency.column if mapping.currency else None
        agreed["amount"] = None if mapping.amount.per_line else next(iter(mapping.amount.columns), None)
        headings = {name: reader.headings[column] for name, column in agreed.items() if column}
        rows = fold_items(lines, mapping.amount.per_line, headings)
    return pl.concat([rows, without_id.select(rows.columns)]), facts


def batch_of(
    rows: pl.DataFrame, reader: LineReader, facts: pl.DataFrame | None = None, folded: int = 0, skipped: int = 0
) -> TransactionBatch:
    """The batch of lines that are each a whole transaction, or of transactions that were folded."""
    mapping = reader.mapping
    facts = facts_of(rows, mapping) if facts is None else facts
    rejected = rows.select("line", "column", "reason").drop_nulls("reason")
    rows = rows.filter(pl.col("reason").is_null())
    is_dated, has_result = pl.col("known_at").is_not_null(), pl.col("result").is_not_null()
    sequels = rows.select("number", "line", "id").filter(rows["result"].is_null())
    sequels = sequels.join(facts.filter(is_dated), on="number", how="left", maintain_order="left_right")

    rows, more_rejected = _complete(rows.filter(has_result), reader)
    facts = facts.filter(pl.col("number").is_in(rows["number"].implode()))
    joined = [(each.name.removeprefix("joined:"), each.sum()) for each in rows.select(cs.starts_with("joined:"))]
    return TransactionBatch(
        rows.select(_ROWS, _MORE_ROWS),
        facts.filter(is_dated),
        pl.concat([rejected, more_rejected]).sort("line"),
        facts.filter(~is_dated).drop("known_at"),
        pl.DataFrame(joined, {"table": pl.String, "rows": pl.Int64}, orient="row"),
        sequels.drop("number"),
        rows["rate"],
        pl.DataFrame({"folded": [folded], "skipped": [skipped]}),
    )


def _complete(rows: pl.DataFrame, reader: LineReader) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The transactions with all that only a whole one tells, and the rejections of those that lack something."""
    mapping, headings = reader.mapping, reader.headings
    rejections = Rejections(Cells(rows["line"], rows["reason"], {}, 1.0))
    if mapping.lines:
        rejections.add(rows["time"].is_null(), rows["time"].alias(headings[mapping.time.column]), "")
    if mapping.lines and mapping.moves_money:
        amount = rows["amount"].alias(headings[mapping.amount.columns[0]])
        rejections.add(amount.is_null() | (amount.cast(pl.Float64).abs() >= MAX_AMOUNT), amount, TOO_LONG)
    rows = in_base_currency(rows, mapping, headings, rejections)
    if mapping.amount.two_way:
        rows = swap_parties(rows, mapping)
    return rows.filter(rejections.accepted), rejections.frame()
