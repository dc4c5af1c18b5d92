"""The end of an import: its record stays, and its uploaded files go."""

from functools import partial

from django.db import transaction
from django.utils import timezone

from scoring.imports.encrypted_uploads import delete_files
from scoring.models import Import


def keep_record(record: Import, counts: dict[str, int], examples: list[str], problems_file: str) -> None:
    record.counts, record.examples, record.problems_file = counts, examples, problems_file
    close(record, Import.State.DONE)


def close(record: Import, state: Import.State) -> None:
    """Without its secret, an upload that a crash leaves in storage can't be read, and is tidied away later."""
    transaction.on_commit(partial(delete_files, [stored for _, stored in record.files]))
    record.state, record.changed_at = state, timezone.now()
    record.files, record.secret, record.findings = [], "", {}
    record.save()
