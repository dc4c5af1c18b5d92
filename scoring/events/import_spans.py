"""The spans of events that each import wrote, so that it can be taken back."""

from collections.abc import Iterator
from contextlib import contextmanager

from scoring.events.log import LockedLog
from scoring.models import ImportSpan


@contextmanager
def recording_span(log: LockedLog, digest: str | None) -> Iterator[None]:
    """Record what the block appends to the log as coming from the file with that digest, if there is one."""
    before = log.last_seq
    yield
    if digest and log.last_seq > before:
        adjoining = ImportSpan.objects.filter(record=None, digest=digest, last_seq=before)
        if not adjoining.update(last_seq=log.last_seq):
            ImportSpan.objects.create(digest=digest, first_seq=before + 1, last_seq=log.last_seq)
