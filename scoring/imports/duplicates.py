"""Detection of a file that was imported before, by its digest."""

import hashlib
import hmac
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from accounts.models import AuditEntry
from scoring.models import Import


def file_digest(path: Path, card_key: bytes, source: str | None, side_tables: Sequence[Path] = ()) -> str:
    """Keyed, or the card number in a short file could be guessed from it. Each source may import a file once."""
    digests = (source or "").encode()
    for each in (path, *side_tables):
        with each.open("rb") as file:
            digests += hashlib.file_digest(file, "sha256").digest()
    return hmac.digest(card_key, digests, "sha256")[:16].hex()


def imported_before(digest: str, since: datetime | None = None) -> bool:
    """Whether an import of the file ran to its end, which is when its audit entry is written, and all of it stands.

    It doesn't if that import was taken back, or an earlier one, which may have stored what both files hold.
    """
    imports = AuditEntry.objects.filter(action__in=["transactions.imported", "labels.imported"])
    ended_at = imports.filter(details_json__contains=f'"digest": "{digest}"').values_list("at", flat=True).first()
    if ended_at is None or (since and ended_at < since):
        return False
    taken_back = Import.objects.filter(state=Import.State.TAKEN_BACK, created_at__lte=ended_at, changed_at__gt=ended_at)
    return not taken_back.exists()
