"""The baseline of a payer or payee: its last honest payments before an alert, and how the alert differs from them."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from graphml import humanize
from graphml.clock import to_micros
from graphml.history.schema import Schema
from investigations.activity import ActivityRow, by_party, period, to_activity_rows
from investigations.graph.history_queries import history_queries
from investigations.models import Alert
from investigations.transactions import load_rows
from scoring.events.labels import casework_fraud

LOOK_BACK = timedelta(days=30)
MOST_EARLIER = 10
MOST_READ = 1000  # transactions, to find those among attempts
MOST_NAMED = 4
WHOSE = {"payer": "it made", "payee": "it received", "identifier": "it was on"}


def baseline_sentences(alert: Alert, work: Sequence[ActivityRow], schema: Schema) -> list[str]:
    """Both halves keep to the entity's role in the alert, since what a payer received is no measure of what it pays."""
    links = [link.name for link in schema.money_links if link.role == alert.kind and not link.near]
    own = [entry for entry in work if _entities_on(entry, links) & {alert.entity_id}]
    if not (own and alert.entity_id):
        return []
    paid = _last_payments(alert.entity_id, links, before=min(entry.time for entry in own))
    fraud = casework_fraud("transaction_id", paid) if paid else set()
    if not (seqs := [seq for seq in paid if seq not in fraud][-MOST_EARLIER:]):
        return []
    skipped = not fraud.isdisjoint(paid[-MOST_EARLIER:])
    return _contrasts(alert, own, to_activity_rows(load_rows(seqs), schema), skipped)


def _entities_on(entry: ActivityRow, links: Sequence[str]) -> set[int]:
    return {party.id for name, party in entry.parties.items() if name in links}


def _last_payments(entity: int, links: Sequence[str], before: datetime) -> list[int]:
    """Their seqs, without attempts and refunds."""
    with history_queries() as queries:
        rows = queries.rows(entity, links).between(to_micros(before - LOOK_BACK), to_micros(before)).newest(MOST_READ)
        paid = rows[(queries.completed(rows) | queries.pending(rows)) & (queries.exact_amounts(rows) >= 0)]
        return list(queries.history.seqs[paid].tolist())


def _contrasts(
    alert: Alert, work: Sequence[ActivityRow], earlier: Sequence[ActivityRow], skipped_fraud: bool
) -> list[str]:
    by_size = sorted(earlier, key=lambda entry: entry.base_amount)
    sizes = " to ".join(dict.fromkeys([by_size[0].money, by_size[-1].money]))
    last = "last payment" if len(earlier) == 1 else f"last {len(earlier)} payments"
    were = humanize.were(len(earlier))
    apart = "apart from known fraud, " if skipped_fraud else ""
    sentences = [f"{apart}the {last} that {WHOSE[alert.kind]} before this, {period(earlier)}, {were} for {sizes}"]
    if alert.kind == Alert.Kind.PAYER:
        seen = {party for entry in earlier for party in entry.parties.values()}
        now = [*by_party(work, "identifier"), *by_party(work, "payee")]
        for words, familiar in [("not seen then", False), ("also seen then", True)]:
            if names := [str(party) for party in now if (party in seen) == familiar]:
                sentences.append(f"{words}: {humanize.some_of(names, MOST_NAMED)}")
    return [humanize.sentence(each) for each in sentences]
