"""Raising alerts that come from no score: from rules, lists and other systems."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F

from graphml.history.schema import Schema
from investigations.alert_generation.context import read_alert_context
from investigations.alert_generation.grouping import add_to_alerts, close_emptied, open_alerts_on, read_members
from investigations.alert_generation.priority import recount_closed, update_priorities
from investigations.alert_generation.series import join_series
from investigations.alert_generation.subjects import AlertSubject, entity_subject, local_day, plain_subject
from investigations.models import Alert, AlertItem, Policy, Trigger, TriggeredTransaction, Verdict
from investigations.transactions import (
    TransactionRow,
    alerts_containing,
    load_rows,
    seqs_in_alerts,
    worked_among,
)
from scoring.db.bulk_sql import among, in_chunks
from scoring.sources.mappings import installation_schema
from scoring.typologies import LAUNDERING

OPEN = Alert.State.OPEN
ROWS_PER_STEP = 2000  # live requests wait while a step writes
BURSTS = ((10, timedelta(hours=1)), (50, timedelta(days=1)))  # so many payers in so long a time are one attack


def raise_alerts(trigger: Trigger, seqs: Iterable[int]) -> set[int]:
    """Have these transactions reviewed, whatever their scores. Returns the alerts that were raised or changed.

    `trigger` need not be saved: the first with its key is kept. A transaction that it has hit before is passed over.
    Call this outside a database transaction, since it reads the history before it takes the lock.
    """
    alerts = set[int]()
    for some in in_chunks(sorted(set(seqs)), ROWS_PER_STEP):
        beside = seqs_in_alerts(alerts_containing(some)) if trigger.typology in LAUNDERING else []
        context = read_alert_context({*some, *beside}, [trigger.entity_id] if trigger.entity_id else [])
        with transaction.atomic():
            Policy.lock()
            trigger = stored_trigger(trigger)
            passed = _reopen_passed(some) if trigger.typology in LAUNDERING else set()
            touched = file_hits(trigger, some)
            touched |= join_series(touched)
            recount_closed(passed, context)
            update_priorities(touched, context)
        alerts |= touched
    return alerts


def _reopen_passed(seqs: Collection[int]) -> set[int]:
    """Take those that a review of scores alone passed out of their decided alerts, which are returned."""
    items = AlertItem.objects.filter(pk__in=among(seqs), transaction__voided=False, transaction__triggered=None)
    items = items.filter(alert__trigger=None, verdict__in=[Verdict.LEGITIMATE, Verdict.INCONCLUSIVE])
    passed = dict(items.values_list("pk", "alert"))
    AlertItem.objects.filter(pk__in=among(passed)).delete()
    return set(passed.values())


def stored_trigger(trigger: Trigger) -> Trigger:
    """The caller holds `Policy.lock()`."""
    if stored := Trigger.objects.filter(key=trigger.key).first():
        return stored
    trigger.save()
    return trigger


def record_hits(trigger: Trigger, seqs: Collection[int], schema: Schema) -> list[TransactionRow]:
    """Returns those that it had not hit before. An open alert that has one of them gets a new revision."""
    known = TriggeredTransaction.objects.filter(transaction__in=among(seqs)).values_list("transaction", "trigger")
    rows = load_rows(set(seqs) - {seq for seq, by in known if by == trigger.pk})
    hits = [
        TriggeredTransaction(
            trigger=trigger, transaction_id=row.seq, time=row.time, party_id=plain_subject(row, schema).entity_id
        )
        for row in rows
    ]
    TriggeredTransaction.objects.bulk_create(hits, batch_size=1000)
    for row in rows:
        row.add_trigger(trigger.pk, trigger.source, trigger.typology)
    fresh = [row for row in rows if row.is_fresh]
    for row in fresh:
        row.raises = True
    AlertItem.objects.filter(pk__in=among(row.seq for row in fresh)).update(raises=True)
    holding = {row.alert_id for row in fresh if row.alert_id and row.alert_state == OPEN}
    Alert.objects.filter(pk__in=among(holding)).update(revision=F("revision") + 1)
    return rows


def file_hits(trigger: Trigger, seqs: Collection[int]) -> set[int]:
    """Put each in its ring's alert, or else in that of the trigger's entity, of its burst or of its payer."""
    schema = installation_schema()
    hit = [row for row in record_hits(trigger, seqs, schema) if row.is_fresh]
    if not hit:
        return set()
    rings = {row.ring_id for row in hit if row.ring_id}
    burst = set() if trigger.entity_id or trigger.typology in LAUNDERING else _in_bursts(trigger, hit)
    others = load_rows((burst | read_members(rings)[0]) - {row.seq for row in hit})
    rows = [*hit, *(row for row in others if row.is_fresh and (row.ring_id in rings or not row.ring_id))]
    holders = Alert.objects.in_bulk({row.alert_id for row in rows if row.alert_id and row.alert_state == OPEN})
    worked = worked_among(holders)
    about = entity_subject(trigger.entity_id, hit, schema) if trigger.entity_id else None

    groups: dict[AlertSubject, list[TransactionRow]] = defaultdict(list)
    for row in rows:
        own = plain_subject(row, schema)
        holder = holders.get(row.alert_id or 0)
        if row.ring_id:
            groups[AlertSubject(Alert.Kind.RING, ring_id=row.ring_id)].append(row)
        elif holder and (holder.pk in worked or AlertSubject.of(holder) != own):
            continue  # someone is on it, or it is part of something wider already
        elif row.seq in burst:
            groups[AlertSubject(Alert.Kind.BURST, day=local_day(row, schema), trigger_id=trigger.pk)].append(row)
        else:
            groups[about or own].append(row)
    touched = add_to_alerts(groups, open_alerts_on(groups), worked)
    close_emptied(rows)
    return touched | (holders.keys() & {row.alert_id for row in hit})


def _in_bursts(trigger: Trigger, hit: Sequence[TransactionRow]) -> set[int]:
    """The trigger's hits around these that lie in a burst, but for those that were in a burst's alert before."""
    reach = max(span for _, span in BURSTS)
    near = TriggeredTransaction.objects.filter(trigger=trigger, time__range=(hit[0].time - reach, hit[-1].time + reach))
    found = list(
        near.order_by("time").values_list("transaction", "time", "party", "transaction__alert_item__alert__kind")
    )
    times, parties = [time for _, time, _, _ in found], [party for _, _, party, _ in found]
    places = {place for least, span in BURSTS for place in _crowded(times, parties, least, span)}
    return {found[place][0] for place in places if found[place][3] != Alert.Kind.BURST}


def _crowded(times: Sequence[datetime], parties: Sequence[int | None], least: int, span: timedelta) -> list[int]:
    """The places of all that lie in a span with at least so many different parties. `times` are in order."""
    places, present, first = list[int](), Counter[int | None](), 0
    for last, time in enumerate(times):
        present[parties[last]] += 1
        while time - times[first] >= span:
            present[parties[first]] -= 1
            if not present[parties[first]]:
                del present[parties[first]]
            first += 1
        if len(present) >= least:
            places += range(max(first, places[-1] + 1 if places else 0), last + 1)
    return places
