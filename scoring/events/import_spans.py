"""Which events each import wrote, so that it can be taken back."""

from scoring.models import Import, ImportSpan


def note_import(digest: str, seqs: range) -> None:
    """Call it in the database transaction that writes those events."""
    if not seqs:
        return
    adjoining = ImportSpan.objects.filter(record=None, digest=digest, last_seq=seqs.start - 1)
    if not adjoining.update(last_seq=seqs[-1]):
        ImportSpan.objects.create(digest=digest, first_seq=seqs.start, last_seq=seqs[-1])


def claim_events(record: Import, digest: str) -> None:
    """An import that ends also answers for what interrupted imports of the same file wrote."""
    ImportSpan.objects.filter(record=None, digest=digest).update(record=record)
