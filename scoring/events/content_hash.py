"""The hash of a row's content, which names it under a mapping with no `id`."""

import hashlib
from collections.abc import Iterable
from typing import Any

import polars as pl

from scoring.models import Result


def content_hashes(rows: pl.DataFrame) -> pl.Series:
    """A hash of what a row says, leaving out labels, outcomes, blanks and the order of columns.

    Stored rows carry it and may be named by it, so this spelling must never change.
    """
    rows, parts = rows.with_columns(completed=pl.col("result") == Result.COMPLETED.value), []
    for name, heading in _headings(rows.columns).items():
        text = pl.selectors.by_name(name).cast(pl.String)
        parts.append(pl.concat_str(pl.lit(heading), text.str.len_bytes(), pl.lit(":"), text))
    contents = rows.select(pl.concat_str(parts, ignore_nulls=True).cast(pl.Binary)).to_series().to_list()
    return pl.Series(list(map(_digest, contents)), dtype=pl.String)


def listed_content_hashes(columns: dict[str, list[Any]]) -> list[str]:
    """`content_hashes` of rows that are in lists."""
    completed = ["true" if result == Result.COMPLETED else "false" for result in columns["result"]]
    texts = columns | {"time": list(map(str, columns["time"])), "completed": completed}
    parts = [
        ["" if text is None else f"{heading}{len(text.encode())}:{text}" for text in texts[name]]
        for name, heading in _headings(columns).items()
    ]
    return [_digest("".join(row).encode()) for row in zip(*parts, strict=True)]


def _headings(columns: Iterable[str]) -> dict[str, str]:
    mapped = sorted(name for name in columns if name.startswith(("entity:", "feature:")))
    return {name: f"{len(name)}:{name}" for name in ["time", "amount", "currency", "completed", *mapped]}


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=16).hexdigest()
