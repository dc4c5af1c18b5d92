"""The summary of a file under a mapping, as `ringtrace inspect` and an upload's preview show it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal, localcontext
from pathlib import Path
from secrets import token_bytes

import polars as pl

from graphml.data.canonical_names import masked
from graphml.data.cards import display_value
from graphml.data.label_columns import LABEL
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import Currency
from graphml.data.transaction_reader import TransactionBatch, read_transactions
from graphml.progress import Progress, silent
from graphml.results import DECLINED, PENDING

SHOWN = 10  # rejections and repeated ids
_SAMPLE_ROWS = 3


@dataclass
class FileSummary:
    rows: int = 0
    rejected: int = 0
    attempts: int = 0
    pending: int = 0
    folded: int = 0  # lines that belong to an earlier line's transaction
    skipped: int = 0
    sequels: int = 0  # ids that have only later steps in this file
    payers: int | None = None
    amount_total: Decimal = Decimal(0)  # in the base currency
    amounts: dict[str | None, Decimal] = field(default_factory=dict)  # in each currency's own units
    first_time: int | None = None
    last_time: int | None = None
    entities: dict[str, int] = field(default_factory=dict)  # distinct values by type
    features: list[str] = field(default_factory=list)
    facts: Counter[tuple[str, bool]] = field(default_factory=Counter)  # by name and badness
    undated: Counter[str] = field(default_factory=Counter)
    joined: Counter[str] = field(default_factory=Counter)  # rows whose key each side table has
    repeated_ids: int = 0  # rows whose id an earlier row has
    first_repeated_ids: list[str] = field(default_factory=list)
    first_rejections: list[tuple[int, str, str]] = field(default_factory=list)
    samples: list[dict[str, str | int | None]] = field(default_factory=list)

    @property
    def labels(self) -> dict[str, int]:
        counts = {"fraud": self.facts[LABEL, True], "legitimate": self.facts[LABEL, False]}
        return counts | {"unknown": self.rows - sum(counts.values())}


class _Distinct:
    """Hashes, so that counting costs eight bytes a value however long the values are."""

    def __init__(self) -> None:
        self._hashes, self._distinct = pl.Series(dtype=pl.UInt64), 0

    def add(self, values: pl.Series) -> None:
        if len(self._hashes.append(values.drop_nulls().hash().unique())) > 2 * self._distinct:  # so, seldom
            self._hashes = self._hashes.unique()
            self._distinct = len(self._hashes)

    def count(self) -> int:
        return self._hashes.n_unique()


def summarise(
    path: str | Path,
    mapping: Mapping,
    progress: Progress = silent,
    card_key: bytes | None = None,
    also: Callable[[TransactionBatch], None] = lambda batch: None,
) -> FileSummary:
    """`also` gets each batch, for a caller that would otherwise read the file again."""
    summary = FileSummary()
    card_key = card_key or token_bytes(32)  # nothing is stored, so any key will do
    links = mapping.graph_schema.written_links
    entities, payers, ids = {link.type: _Distinct() for link in links}, _Distinct(), []
    with localcontext(prec=100):
        for batch in read_transactions(path, mapping, card_key, progress):
            _add(summary, batch)
            _add_amounts(summary, batch, mapping.currency)
            also(batch)
            ids.append(batch.rows["id"].drop_nulls().hash())
            for link in links:
                values = batch.rows[f"entity:{link.key}"]
                entities[link.type].add(values)
                if link.role == "payer":
                    payers.add(link.type + ":" + values)
    summary.entities = {name: values.count() for name, values in sorted(entities.items())}
    if any(link.role == "payer" for link in links):
        summary.payers = payers.count()

    hashes = pl.concat(ids).sort()
    repeated = hashes.filter(hashes == hashes.shift())
    summary.repeated_ids = len(repeated)
    if summary.repeated_ids:
        for batch in read_transactions(path, mapping, card_key):
            found = batch.rows["id"].filter(batch.rows["id"].hash().is_in(repeated.implode()))
            if len(found):
                summary.first_repeated_ids = list(map(masked, found.unique(maintain_order=True).head(SHOWN)))
                break
    return summary


def _add_amounts(summary: FileSummary, batch: TransactionBatch, currency: Currency | None) -> None:
    money = batch.rows.select("currency", "amount", rate=batch.rates)
    for code, amount, rate, count in money.group_by(pl.all()).len().rows():
        total = Decimal(amount) * count
        summary.amounts[code] = summary.amounts.get(code, 0) + total
        if currency and rate:
            total = total / Decimal(rate) if currency.inverse else total * Decimal(rate)
        elif currency:
            total *= currency.rates.get(code, 1)
        summary.amount_total += total


def _add(summary: FileSummary, batch: TransactionBatch) -> None:
    rows = batch.rows
    summary.rows += rows.height
    summary.attempts += rows.filter(result=DECLINED).height
    summary.pending += rows.filter(result=PENDING).height
    summary.folded += batch.line_counts["folded"].item()
    summary.skipped += batch.line_counts["skipped"].item()
    summary.sequels += batch.sequels["id"].n_unique()
    summary.rejected += batch.rejected.height
    summary.first_rejections += batch.rejected.head(SHOWN - len(summary.first_rejections)).rows()
    summary.features = [name.removeprefix("feature:") for name in rows.columns if name.startswith("feature:")]
    summary.facts.update({(name, bad): count for name, bad, count in batch.facts.group_by("name", "bad").len().rows()})
    summary.undated.update(dict(batch.undated.group_by("name").len().rows()))
    summary.joined.update(dict(batch.joined.rows()))
    if rows.height:
        first, last = rows.select(first=pl.min("time"), last=pl.max("time")).row(0)
        summary.first_time = first if summary.first_time is None else min(first, summary.first_time)
        summary.last_time = last if summary.last_time is None else max(last, summary.last_time)
    for row in rows.drop("number", "base_amount").head(_SAMPLE_ROWS - len(summary.samples)).to_dicts():
        summary.samples.append(
            {name: masked(display_value(cell)) if isinstance(cell, str) else cell for name, cell in row.items()}
        )
