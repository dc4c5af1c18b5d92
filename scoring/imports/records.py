"""The end of an import: its record stays, and its uploaded files go."""

from functools import partial

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from jobs.queue import enqueue
from scoring.imports.encrypted_uploads import delete_files
from scoring.imports.rejected_rows import RejectedRows
from scoring.models import Import, ImportSpan
from scoring.sources.names import source_details


def finish_import(
    actor: User | None, record: Import, digest: str, rejected: RejectedRows, counts: dict[str, int], **unaudited: int
) -> None:
    """Audit it and keep its record, which also answers for what interrupted imports of the same file wrote."""
    record.counts, record.examples = counts | unaudited, rejected.examples()
    record.problems_file = rejected.save(record.name)
    with transaction.atomic():
        audit.record(
            actor,
            f"{record.kind}.imported",
            None,
            file=record.name,
            digest=digest,
            **counts,
            **source_details(record.source_id),
        )
        close(record, Import.State.DONE)
        ImportSpan.objects.filter(record=None, digest=digest).update(record=record)
        if record.kind == Import.Kind.LABELS:
            enqueue("rings")


def close(record: Import, state: Import.State) -> None:
    """End an import. Without its secret, an upload that a crash leaves behind can't be read, and is tidied later."""
    transaction.on_commit(partial(delete_files, [stored for _, stored in record.files]))
    record.state, record.changed_at = state, timezone.now()
    record.files, record.secret, record.findings = [], "", {}
    record.save()
