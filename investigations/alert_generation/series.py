"""A series: the transactions on which one laundering rule flagged one party. No ring splits it between alerts."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models.functions import Coalesce

from investigations.alert_generation.grouping import add_to_alerts, close_emptied, open_alerts_on
from investigations.alert_generation.subjects import AlertSubject, entity_subject
from investigations.models import Alert, TriggeredTransaction
from investigations.transactions import TransactionRow, load_rows, seqs_in_alerts, worked_among
from scoring.db.bulk_sql import among
from scoring.sources.mappings import installation_schema
from scoring.typologies import LAUNDERING

Series = tuple[int, int]  # the trigger and the party
_KIND = "trigger__source", "trigger__typology"
_STATE = "transaction__alert_item__alert__state", "transaction__voided"


def join_series(alerts: Collection[int]) -> set[int]:
    """Those of a series that are in no ring go to the alert of those that are, and to the party's once none is.

    It reads the series that these alerts hold, and returns the alerts that changed. The caller holds `Policy.lock()`.
    """
    if not (found := _open_series(alerts)):
        return set()
    rows = {row.seq: row for row in load_rows(seq for seqs in found.values() for seq in seqs)}
    holders = Alert.objects.in_bulk({row.alert_id for row in rows.values()})
    schema, homes = installation_schema(), defaultdict[int, list[AlertSubject]](list)
    for (_, party), seqs in sorted(found.items()):
        members = [rows[seq] for seq in seqs]
        rings = sorted({row.ring_id for row in members if row.ring_id})
        subjects = [AlertSubject(Alert.Kind.RING, ring_id=ring) for ring in rings]
        for row in members:
            if not row.ring_id and (rings or holders[row.alert_id].ring_id):
                homes[row.seq] += subjects or [entity_subject(party, members, schema)]
    groups = defaultdict[AlertSubject, list[TransactionRow]](list)
    for seq, choices in homes.items():
        if AlertSubject.of(holders[rows[seq].alert_id]) not in choices:
            groups[min(choices, key=lambda choice: not choice.ring_id)].append(rows[seq])
    changed = add_to_alerts(groups, open_alerts_on(groups), worked_among(holders))
    close_emptied([row for group in groups.values() for row in group])
    return changed


def _open_series(alerts: Collection[int]) -> dict[Series, list[int]]:
    """Asked for an alert's state or a trigger's typology, SQLite would go through all that have it."""
    hits = TriggeredTransaction.objects.annotate(about=Coalesce("trigger__entity", "party"))
    held = hits.filter(transaction__in=among(seqs_in_alerts(alerts)))
    wanted = {
        (trigger, party)
        for trigger, party, source, typology in held.values_list("trigger", "about", *_KIND)
        if party and source == "rule" and typology in LAUNDERING
    }
    found = defaultdict[Series, list[int]](list)
    if wanted:
        triggers, parties = (among(set(each)) for each in zip(*wanted, strict=True))
        near = hits.filter(trigger__in=triggers, about__in=parties)
        for trigger, party, seq, state, voided in near.values_list("trigger", "about", "transaction", *_STATE):
            if (trigger, party) in wanted and state == Alert.State.OPEN and not voided:
                found[trigger, party].append(seq)
    return found
