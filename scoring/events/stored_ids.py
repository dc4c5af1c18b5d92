"""Look-ups of stored transactions' ids, which tell an honest long id from a card number."""

from collections.abc import Collection

from scoring.models import SourceRef, Transaction, source_pk

NEIGHBOURS = 50  # on each side


def stored_ids_near(source: SourceRef, name: str) -> list[str]:
    """Those next to it in the order of the index, which are the most like it. It is among them if it is stored."""
    ids = Transaction.objects.filter(source=source_pk(source)).values_list("external_id", flat=True)
    before = ids.filter(external_id__lt=name).order_by("-external_id")[:NEIGHBOURS]
    after = ids.filter(external_id__gte=name).order_by("external_id")[:NEIGHBOURS]
    return [*before, *after]


def stored_among(names: Collection[str]) -> set[str]:
    """In any source. Rows that were taken back count too. Each kind has an index of its own."""
    ids = Transaction.with_voided.filter(external_id__in=names).values_list("external_id", flat=True)
    return {*ids.filter(voided=False), *ids.filter(voided=True)}
