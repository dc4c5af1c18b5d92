"""The baseline of a payer or payee: its last transactions before an alert, and how the alert differs from them."""

from collections.abc import Sequence
from datetime import timedelta

from graphml import humanize
from graphml.history.schema import Schema
from investigations.activity import ActivityRow, by_party, period, to_activity_rows
from investigations.graph.history_queries import newest_seqs
from investigations.models import Alert
from investigations.transactions import load_rows

LOOK_BACK = timedelta(days=30)
MOST_EARLIER = 10
MOST_NAMED = 4


def earlier_entries(alert: Alert, work: Sequence[ActivityRow], schema: Schema) -> list[ActivityRow]:
    """The last few transactions that the alert's entity had in the same role."""
    links = [link.name for link in schema.links if link.role == alert.kind]
    if not (work and links and alert.entity_id):
        return []
    start = min(entry.time for entry in work)
    seqs = newest_seqs(alert.entity_id, MOST_EARLIER, links=links, since=start - LOOK_BACK, before=start)
    return to_activity_rows(load_rows(seqs), schema)


def contrasts(alert: Alert, work: Sequence[ActivityRow], earlier: Sequence[ActivityRow]) -> list[str]:
    if not earlier:
        return []
    by_size = sorted(earlier, key=lambda entry: entry.base_amount)
    sizes = " to ".join(dict.fromkeys([by_size[0].money, by_size[-1].money]))
    last = "last transaction" if len(earlier) == 1 else f"last {len(earlier)} transactions"
    sentences = [f"its {last} before this, made {period(earlier)}, {humanize.were(len(earlier))} for {sizes}"]
    if alert.kind == Alert.Kind.PAYER:
        seen = {party for entry in earlier for party in entry.parties.values()}
        now = [*by_party(work, "identifier"), *by_party(work, "payee")]
        for words, familiar in [("not seen then", False), ("also seen then", True)]:
            if names := [str(party) for party in now if (party in seen) == familiar]:
                sentences.append(f"{words}: {humanize.some_of(names, MOST_NAMED)}")
    return [humanize.sentence(each) for each in sentences]
