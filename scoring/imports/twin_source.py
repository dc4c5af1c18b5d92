"""Detection of an export that was stored again under a new source's name, which counts its money twice."""

from scoring.models import Source, Transaction


def twin_of(source: Source) -> Source | None:
    """An earlier source that has this one's newest row too, with the same id and content."""
    if source.is_first or (row := Transaction.objects.of_source(source).order_by("time").last()) is None:
        return None
    same = Transaction.objects.filter(external_id=row.external_id, content_hash=row.content_hash, source__lt=source.pk)
    return Source.objects.filter(pk__in=same.values("source")).first()
