"""Taking back an import: its rows are voided, and its amendments, labels and outcomes are undone."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from django.db.models import QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import AuditEntry, User
from accounts.roles import Permission, require
from graphml.data.canonical_names import quoted
from graphml.errors import InputError
from graphml.progress import Progress
from jobs.queue import enqueue
from jobs.runner import run_here
from scoring.db.write_lock import give_way
from scoring.events.amendments import RowVersion, Values, amend, changed_values, versions_of, void
from scoring.events.facts import inherit_facts, retract_facts
from scoring.events.log import LockedLog, locked_log
from scoring.events.precedence import UNDOING
from scoring.events.voids import LONGEST_REASON
from scoring.models import Amendment, Import, ImportSpan, Transaction
from scoring.registry.backfill import backfill_scores
from scoring.typed_text import checked_text

EVENTS_PER_STEP = 5_000

Span = tuple[int, int]  # the first and last seq


@dataclass(frozen=True)
class WithdrawnEvents:
    """The seqs of the events of all imports that were taken back."""

    spans: list[Span]  # in order

    def __contains__(self, seq: int) -> bool:
        place = bisect_right(self.spans, seq, key=lambda span: span[0])
        return place > 0 and seq <= self.spans[place - 1][1]


def can_take_back(record: Import) -> bool:
    """An import from before events were noted has no spans. One whose undoing failed can be taken back again."""
    return not record.is_working and (record.state == Import.State.DONE or record.is_undoing) and record.spans.exists()


def take_back_import(actor: User | None, record: Import, reason: str) -> None:
    require(actor, Permission.MANAGE_SYSTEM)
    reason = checked_text(reason, "reason", LONGEST_REASON)
    with audit.locked():
        record.refresh_from_db()
        if not can_take_back(record):
            raise InputError(f"The import of {record.name} is at work, was taken back already, or stored nothing.")
        record.state, record.changed_at = Import.State.TAKEN_BACK, timezone.now()
        record.job = enqueue("take_back", actor, record=record.pk)
        record.save()
        audit.record(actor, "import.taken_back", record, file=record.name, reason=reason)


def last_take_back(record: Import) -> AuditEntry | None:
    """It says who took the import back, and why."""
    return AuditEntry.objects.filter(action="import.taken_back", target_id=str(record.pk)).first()


def refuse_while_undoing() -> None:
    """What a file has in common with that import would pass for stored, and then go."""
    for record in Import.objects.filter(state=Import.State.TAKEN_BACK):
        if record.is_undoing:
            raise InputError(f"The import of {quoted(record.name)} is being taken back. Try again when that has ended.")


def undo_import(progress: Progress, record: int) -> None:
    """The "take_back" job. It runs as the "score" job, as an import does, so that the two never mix."""
    run_here("score", lambda report: _undo(Import.objects.get(pk=record), report), progress)
    enqueue("score")


def _undo(record: Import, progress: Progress) -> None:
    source = f"{UNDOING}import {record.pk}"
    steps = list(_steps(_spans(record.spans.all())))
    withdrawn = WithdrawnEvents(_spans(ImportSpan.objects.filter(record__state=Import.State.TAKEN_BACK)))
    # All its rows go first, which frees the ids of those that it corrected.
    for done, span in enumerate(steps):
        progress(f"Taking back {record.name}", done / len(steps) / 2)
        give_way()
        with locked_log() as log:
            void(log, list(Transaction.objects.filter(seq__range=span).values_list("seq", flat=True)), source)
    for done, span in enumerate(steps, len(steps)):
        progress(f"Taking back {record.name}", done / len(steps) / 2)
        give_way()
        with locked_log() as log:
            _revert(log, record.source_id, _touched(span, record.source_id), withdrawn, source)
            retract_facts(log, span, source)
    record.counts["undone"] = True
    record.save(update_fields=["counts"])


def _spans(spans: QuerySet[ImportSpan]) -> list[Span]:
    return sorted(spans.values_list("first_seq", "last_seq"))


def _steps(spans: list[Span]) -> Iterator[Span]:
    for first, last in spans:
        for start in range(first, last + 1, EVENTS_PER_STEP):
            yield start, min(start + EVENTS_PER_STEP - 1, last)


def _touched(span: Span, source_id: int) -> dict[int, str]:
    """The id, by seq, of the rows that were amended there, and of the voided ones that they had replaced."""
    rows = dict(Amendment.objects.filter(seq__range=span).values_list("transaction", "transaction__external_id"))
    replaced = Transaction.with_voided.filter(voided=True, source=source_id, external_id__in=rows.values())
    return rows | dict(replaced.values_list("seq", "external_id"))


def _revert(log: LockedLog, source_id: int, ids: dict[int, str], withdrawn: WithdrawnEvents, source: str) -> None:
    standing = Transaction.objects.filter(source=source_id, external_id__in=ids.values())
    taken = set(standing.values_list("external_id", flat=True))
    on_successors: defaultdict[str, Values] = defaultdict(dict)
    changes = []
    for seq, versions in sorted(versions_of(ids).items(), reverse=True):
        name, present = ids[seq], versions[-1].values
        surviving = _surviving_changes(withdrawn, versions)
        wanted = versions[0].values | surviving
        returns = present["voided"] and not wanted["voided"] and seq not in withdrawn and name not in taken
        if returns:
            taken.add(name)
            wanted |= on_successors[name]
        on_successors[name] = surviving | on_successors[name]
        values = changed_values(present, wanted | {"voided": present["voided"] and not returns})
        if values.keys() - {"content_hash"}:
            changes.append((seq, values | {"content_hash": ""}))
    amend(log, changes, source)
    restored = [seq for seq, values in changes if "voided" in values]
    inherit_facts(log, restored)
    backfill_scores(restored)


def _surviving_changes(withdrawn: WithdrawnEvents, versions: list[RowVersion]) -> Values:
    """What the amendments of all other imports and requests say of a row."""
    surviving: Values = {}
    for old, new in pairwise(versions):
        if new.since in withdrawn or new.source.startswith(UNDOING):
            continue
        changed = changed_values(old.values, new.values)
        if changed.get("content_hash"):  # a whole row came, so it also stated the result and money that it left alone
            changed |= {name: new.values[name] for name in ("result", "amount", "currency", "base_amount")}
        surviving |= changed
    return surviving
