"""What makes two rows the same transaction, and two files the same import."""

import hashlib
import hmac
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from accounts.models import AuditEntry
from scoring.db import bulk_sql


def content_hashes(rows: pl.DataFrame) -> pl.Series:
    """A hash of what a row says, leaving out labels, outcomes, blanks and the order of columns.

    Stored rows carry it and may be named by it, so this spelling must never change.
    """
    parts = []
    for name, heading in _headings(rows.columns).items():
        text = pl.selectors.by_name(name).cast(pl.String)
        parts.append(pl.concat_str(pl.lit(heading), text.str.len_bytes(), pl.lit(":"), text))
    contents = rows.select(pl.concat_str(parts, ignore_nulls=True).cast(pl.Binary)).to_series().to_list()
    return pl.Series(list(map(_digest, contents)), dtype=pl.String)


def listed_content_hashes(columns: dict[str, list[Any]]) -> list[str]:
    """`content_hashes` of rows that are in lists."""
    texts = columns | {name: [str(value).lower() for value in columns[name]] for name in ("time", "completed")}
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


def find_stored(ids: list[str]) -> list[tuple[str, int, str]]:
    """The id, seq and content hash of those that are stored."""
    condition, param = bulk_sql.among("external_id", ids)
    return bulk_sql.fetch(
        f"SELECT external_id, seq, content_hash FROM scoring_transaction WHERE NOT voided AND {condition}", [param]
    )


def stored_rows(ids: pl.Series) -> pl.DataFrame:
    """The `id`, `seq` and `stored_hash` of those ids that are stored."""
    types = {"id": pl.String, "seq": pl.Int64, "stored_hash": pl.String}
    return bulk_sql.framed(find_stored(ids.to_list()), types)


def newest_ids(count: int) -> list[str]:
    sql = "SELECT external_id FROM scoring_transaction ORDER BY seq DESC LIMIT %s"
    return [name for (name,) in bulk_sql.fetch(sql, [count])]


def file_digest(path: Path, card_key: bytes) -> str:
    """Keyed, or the card number in a short file could be guessed from it."""
    with path.open("rb") as file:
        return hmac.digest(card_key, hashlib.file_digest(file, "sha256").digest(), "sha256")[:16].hex()


def imported_before(digest: str) -> bool:
    """Whether an import of the file ran to its end, which is when its audit entry is written."""
    imports = AuditEntry.objects.filter(action__in=["transactions.imported", "labels.imported"])
    return imports.filter(details_json__contains=f'"digest": "{digest}"').exists()
