"""How a whole file reads under a mapping."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal, localcontext
from pathlib import Path
from secrets import token_bytes

import polars as pl

from graphml.data.entities import display_value
from graphml.data.facts import LABEL
from graphml.data.mapping import Mapping
from graphml.data.reading import Batch, read_transactions
from graphml.data.spelling import masked
from graphml.progress import Progress, silent

SHOWN = 10  # rejections and repeated ids
_SAMPLE_ROWS = 3


@dataclass
class Summary:
    rows: int = 0
    rejected: int = 0
    attempts: int = 0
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


def summarise(
    path: str | Path,
    mapping: Mapping,
    progress: Progress = silent,
    card_key: bytes | None = None,
    also: Callable[[Batch], None] = lambda batch: None,
) -> Summary:
    """`also` gets each batch, for a caller that would otherwise read the file again."""
    summary = Summary()
    card_key = card_key or token_bytes(32)  # nothing is stored, so any key will do
    links = mapping.graph_schema.links
    # Hashes, so that counting costs eight bytes a value however long the values are.
    entities = {link.type: pl.Series(dtype=pl.UInt64) for link in links}
    ids, distinct = [], Counter[str]()
    with localcontext(prec=100):
        for batch in read_transactions(path, mapping, card_key, progress):
            _add(summary, batch)
            also(batch)
            ids.append(batch.rows["id"].drop_nulls().hash())
            for link in links:
                values = batch.rows[f"entity:{link.name}"].drop_nulls().hash().unique()
                if len(entities[link.type].append(values)) > 2 * distinct[link.type]:  # so, seldom
                    entities[link.type] = entities[link.type].unique()
                    distinct[link.type] = len(entities[link.type])
        rates = mapping.currency.rates if mapping.currency else {}
        summary.amount_total += sum(total * rates.get(code or "", 1) for code, total in summary.amounts.items())
    summary.entities = {name: values.n_unique() for name, values in sorted(entities.items())}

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


def _add(summary: Summary, batch: Batch) -> None:
    rows = batch.rows
    summary.rows += rows.height
    summary.attempts += rows.filter(~pl.col("completed")).height
    summary.rejected += batch.rejected.height
    summary.first_rejections += batch.rejected.head(SHOWN - len(summary.first_rejections)).rows()
    summary.features = [name.removeprefix("feature:") for name in rows.columns if name.startswith("feature:")]
    summary.facts.update({(name, bad): count for name, bad, count in batch.facts.group_by("name", "bad").len().rows()})
    summary.undated.update(dict(batch.undated.group_by("name").len().rows()))
    summary.joined.update(dict(batch.joined.rows()))
    for currency, amount, count in rows.group_by("currency", "amount").len().rows():
        summary.amounts[currency] = summary.amounts.get(currency, 0) + Decimal(amount) * count
    if rows.height:
        first, last = rows.select(first=pl.min("time"), last=pl.max("time")).row(0)
        summary.first_time = first if summary.first_time is None else min(first, summary.first_time)
        summary.last_time = last if summary.last_time is None else max(last, summary.last_time)
    for row in rows.drop("number", "base_amount", "completed").head(_SAMPLE_ROWS - len(summary.samples)).to_dicts():
        summary.samples.append(
            {name: masked(display_value(cell)) if isinstance(cell, str) else cell for name, cell in row.items()}
        )
