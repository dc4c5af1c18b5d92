"""The background to a report's transactions: who the parties are, what they did before, and what was done about it."""

from collections.abc import Iterator, Sequence

import numpy as np
from django.utils import timezone

from graphml.clock import DAY, to_micros
from graphml.data.profile_fields import holder_name
from graphml.history.events import BAD
from graphml.history.queries import HistoryQueries
from investigations.activity import ActivityRow, by_party
from investigations.graph.history_queries import history_queries
from investigations.reports.evidence import SIDES, Block, EarlierActivity, Evidence, LookBack
from investigations.sources import current_sources
from scoring.db.bulk_sql import among
from scoring.decisions.lists import active_entries
from scoring.models import Answer, Decision, ListEntry, Transaction
from scoring.profiles.store import details_of

LONGEST_LOOK_BACK = 90  # days
SHORTEST_LOOK_BACK = 7  # less history says nothing of what is usual
MOST_LOOKED_UP = 200  # payers, and as many payees: those with the most money


def with_background(sheet: Evidence) -> Evidence:
    """Call it before locking the database: history has its own lock."""
    entries = sheet.rows
    if not entries:
        return sheet
    parties = {party.id: party for entry in entries for party in entry.parties.values()}
    blocks = active_entries().filter(kind=ListEntry.Kind.BLOCK, entity__in=among(parties)).order_by("added_at", "pk")
    answers = Answer.objects.filter(pk__in=among(entry.seq for entry in sheet.transactions))
    answers = answers.filter(decision__in=[Decision.REVIEW, Decision.BLOCK])
    found = {
        "holders": _holders(entries),
        "look_back": _look_back(sheet.transactions) if sheet.transactions else None,
        "blocks": [Block(party=parties[each.entity_id], at=each.added_at) for each in blocks],
        "live_decisions": dict(sorted(answers.values_list("pk", "decision"))),
    }
    return sheet.model_copy(update=found)


def _holders(entries: Sequence[ActivityRow]) -> dict[int, str]:
    ids = {party.id for entry in entries for party in (entry.payer, entry.payee) if party}
    names = {entity: holder_name(values) for entity, values in sorted(details_of(ids).items())}
    return {entity: name for entity, name in names.items() if name}


def _look_back(entries: Sequence[ActivityRow]) -> LookBack | None:
    start = entries[0].time
    with history_queries() as queries:
        times = queries.history.times
        days = min((to_micros(start) - int(times.min())) // DAY, LONGEST_LOOK_BACK) if len(times) else 0
        if days < SHORTEST_LOOK_BACK:
            return None
        found = list(_earlier(queries, entries, to_micros(start) - days * DAY, to_micros(start)))
    stored = Transaction.with_voided.filter(seq__in=among(seq for _, seq in found if seq))
    sources = current_sources()
    money = {
        seq: {"largest": amount, "currency": currency or sources[source].currency}
        for seq, amount, currency, source in stored.values_list("seq", "amount", "currency", "source")
    }
    return LookBack(days=days, parties=[each.model_copy(update=money.get(seq, {})) for each, seq in found])


def _earlier(
    queries: HistoryQueries, entries: Sequence[ActivityRow], since: int, before: int
) -> Iterator[tuple[EarlierActivity, int]]:
    """Each with the seq of its largest payment, or 0. A party with known fraud in those days has no usual past."""
    now = to_micros(timezone.now())
    for side in SIDES:
        links = [link.name for link in queries.links if link.role == side]
        for party, own in list(by_party(entries, side).items())[:MOST_LOOKED_UP]:
            rows = queries.rows(party.id, links).between(since, before).all()
            paid = rows[queries.completed(rows) & (queries.exact_amounts(rows) > 0)]
            if (queries.history.labels(paid, now) == BAD).any():
                continue
            largest = int(queries.history.seqs[paid[queries.exact_amounts(paid).argmax()]]) if len(paid) else 0
            met = sorted({each.id for entry in own for each in entry.parties.values()} - {party.id})
            familiar = np.array(met, np.int64)[np.isin(met, queries.entities(rows))].tolist()
            yield EarlierActivity(party=party.id, side=side, payments=len(paid), familiar=familiar), largest
