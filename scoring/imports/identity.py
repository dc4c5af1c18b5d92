"""What makes two rows the same transaction, and two files the same import."""

import hashlib
import hmac
from pathlib import Path

import polars as pl

from accounts.models import AuditEntry
from scoring import tables


def content_hashes(rows: pl.DataFrame) -> pl.Series:
    """A hash of what a row says, leaving out labels, outcomes, blanks and the order of columns.

    Stored rows carry it and may be named by it, so this spelling must never change.
    """
    mapped = sorted(name for name in rows.columns if name.startswith(("entity:", "feature:")))
    parts = []
    for name in ["time", "amount", "currency", "completed", *mapped]:
        text = pl.selectors.by_name(name).cast(pl.String)
        parts.append(pl.concat_str(pl.lit(f"{len(name)}:{name}"), text.str.len_bytes(), pl.lit(":"), text))
    contents = rows.select(pl.concat_str(parts, ignore_nulls=True).cast(pl.Binary)).to_series().to_list()
    return pl.Series([hashlib.blake2b(content, digest_size=16).hexdigest() for content in contents], dtype=pl.String)


def stored_rows(ids: pl.Series) -> pl.DataFrame:
    """The `id`, `seq` and `stored_hash` of those ids that are stored."""
    condition, param = tables.among("external_id", ids)
    sql = f"SELECT external_id, seq, content_hash FROM scoring_transaction WHERE {condition}"
    return tables.select(sql, [param], {"id": pl.String, "seq": pl.Int64, "stored_hash": pl.String})


def file_digest(path: Path, card_key: bytes) -> str:
    """Keyed, or the card number in a short file could be guessed from it."""
    with path.open("rb") as file:
        return hmac.digest(card_key, hashlib.file_digest(file, "sha256").digest(), "sha256")[:16].hex()


def imported_before(digest: str) -> bool:
    """Whether an import of the file ran to its end, which is when its audit entry is written."""
    imports = AuditEntry.objects.filter(action__in=["transactions.imported", "labels.imported"])
    return imports.filter(details_json__contains=f'"digest": "{digest}"').exists()
