"""Running rules on the rows that got no answer, such as a file's. Each is checked once, along a durable cursor."""

from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q

from graphml.progress import Progress
from scoring.db.write_lock import give_way
from scoring.models import RuleCursor, RulePeriod, Transaction
from scoring.rules.rule_set import Hits, RuleSet, record_hits

ROWS_PER_STEP = 25_000


class _Row(NamedTuple):
    time: datetime
    source: int


def check_file_rows(up_to: int, progress: Progress) -> None:
    """Record the hits of the rules that ran when each row was stored. Call it once those up to that seq are scored."""
    while (cursor := RuleCursor.objects.first()) and (start := cursor.checked_to) < up_to:
        ran = RulePeriod.objects.filter(Q(last_seq=None) | Q(last_seq__gt=start), after_seq__lt=up_to)
        periods = [period for period in ran.select_related("rule", "version") if not period.version.has_expired]
        rows = _next_rows(periods, start, up_to) if periods else {}
        if rows:
            progress("Running rules", start / up_to)
        hits = _hits(periods, rows)
        stop = max(rows) if len(rows) == ROWS_PER_STEP else up_to
        give_way()
        with transaction.atomic():
            if RuleCursor.objects.filter(checked_to=start).update(checked_to=stop):  # unless another run came first
                record_hits(
                    (seq, each) for seq, met in hits.items() for each in met if each.covers(seq, rows[seq].time)
                )


def _hits(periods: list[RulePeriod], rows: dict[int, _Row]) -> Hits:
    hits: Hits = {}
    for source in {period.rule.source_id for period in periods}:
        own = [period for period in periods if period.rule.source_id == source]
        times = {seq: row.time for seq, row in rows.items() if row.source == source}
        if seqs := [seq for seq, time in times.items() if any(period.covers(seq, time) for period in own)]:
            hits |= RuleSet(own).hits(seqs, source=source)
    return hits


def _next_rows(periods: list[RulePeriod], after: int, up_to: int) -> dict[int, _Row]:
    after = max(after, min(period.after_seq for period in periods))
    rows = Transaction.objects.filter(seq__gt=after, seq__lte=up_to, answer=None)
    found = rows.order_by("seq").values_list("seq", "time", "source")[:ROWS_PER_STEP]
    return {seq: _Row(time, source) for seq, time, source in found}
