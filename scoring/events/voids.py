"""Taking back chosen transactions, and restoring them. A voided row stays readable, and counts nowhere."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import QuerySet

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.canonical_names import quoted
from graphml.errors import InputError
from jobs.queue import enqueue
from scoring.events.amendments import RESTORED, TAKEN_BACK, amend, void
from scoring.events.comparison import find_stored
from scoring.events.log import locked_log
from scoring.models import SourceRef, Transaction
from scoring.registry.backfill import backfill_scores
from scoring.sources.mappings import clashing_keys, mapping_of, required_version
from scoring.typed_text import checked_text

MOST_CHOSEN = 10_000
LONGEST_REASON = 500


def chosen_rows(ids: Collection[str], source: SourceRef = None) -> QuerySet[Transaction]:
    """The source's rows that stand under these ids. An id that names none is refused."""
    if not ids:
        raise InputError("Give the id of at least one transaction.")
    if len(ids) > MOST_CHOSEN:
        raise InputError(f"At most {MOST_CHOSEN:,} transactions can be taken back at once. Take back their import.")
    found = find_stored([name for name in ids if "\0" not in name], source)
    present = {name: row.seq for name, row in found.items() if not row.withheld}
    if unknown := [name for name in ids if name not in present]:
        more = f", nor {len(unknown) - 1:,} more of these" if len(unknown) > 1 else ""
        raise InputError(f"No transaction that stands has the id {quoted(unknown[0])}{more}. Nothing was taken back.")
    return Transaction.objects.filter(seq__in=present.values())


def take_back_rows(actor: User | None, seqs: Collection[int], reason: str) -> int:
    """Returns how many still stood. They stay out when a file or request brings them again."""
    require(actor, Permission.MANAGE_SYSTEM)
    reason = checked_text(reason, "reason", LONGEST_REASON)
    with audit.locked():
        with locked_log() as log:
            present = sorted(Transaction.objects.filter(seq__in=seqs).values_list("seq", flat=True))
            void(log, present, TAKEN_BACK)
        if present:
            audit.record(actor, "transactions.taken_back", None, transactions=present, reason=reason)
            enqueue("score")
    return len(present)


def restorable_seqs(rows: Iterable[Transaction]) -> set[int]:
    """Those of the rows that were taken back by themselves, and whose id no other row has taken."""
    ids: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for row in rows:
        ids[row.source_id][row.seq] = row.external_id
    return {
        stored.seq
        for source, by_seq in ids.items()
        for stored in find_stored(list(by_seq.values()), source).values()
        if stored.withheld and stored.seq in by_seq
    }


def restore_row(actor: User | None, row: Transaction) -> None:
    require(actor, Permission.MANAGE_SYSTEM)
    with audit.locked():
        with locked_log() as log:
            if not restorable_seqs([row]):
                raise InputError("Only a transaction that was taken back by itself, and whose id is free, can return.")
            if keys := clashing_keys(row.mapping, mapping_of(required_version(row.source_id))):
                raise InputError(f"It was read with another {keys} than the mapping has now, so it can't return.")
            amend(log, [(row.seq, {"voided": False})], RESTORED)
        audit.record(actor, "transaction.restored", row)
        backfill_scores([row.seq])
        enqueue("score")
