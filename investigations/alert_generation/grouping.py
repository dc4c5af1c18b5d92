"""Creating alerts, and putting each transaction that needs an analyst into exactly one that is open."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date

from django.db.models import F, Q

from accounts import audit
from accounts.models import User
from graphml.history.schema import Schema
from investigations.alert_generation.hot_payees import HotPayees
from investigations.alert_generation.subjects import AlertSubject, choose_subjects, plain_subject
from investigations.cases.closed_cases import reopen_cases_of
from investigations.models import Alert, AlertItem, Ring, RingEvent, RingMember, SplitShare
from investigations.rings.changeset import Changeset
from investigations.rings.timeline import last_decided_by_ring
from investigations.transactions import TransactionRow, load_rows, worked_among
from scoring.db.bulk_sql import among
from scoring.models import Result
from scoring.serving.answers import held_among
from scoring.sources.mappings import installation_schema

OPEN, DECIDED, WITHDRAWN = Alert.State.OPEN, Alert.State.DECIDED, Alert.State.WITHDRAWN


def group_into_alerts(
    changeset: Changeset, changed_rings: Collection[int], moved: Collection[int], hot: HotPayees
) -> tuple[set[int], set[int]]:
    """`moved` holds the transactions whose ring changed. Returns those that it read, and the alerts to update."""
    schema = installation_schema()
    seqs = {*changeset.affected, *moved}
    rings = {*changed_rings, *RingMember.objects.filter(pk__in=among(seqs)).values_list("ring", flat=True)}
    unfiled, decided_to = read_members(rings)
    rows = load_rows(seqs | unfiled)
    _update_raises_flags(rows, changeset, decided_to)

    groups: dict[AlertSubject, list[TransactionRow]] = defaultdict(list)
    for row in rows:
        if row.ring_id and not row.voided and (row.is_fresh or row.alert_state == OPEN):
            groups[AlertSubject(Alert.Kind.RING, ring_id=row.ring_id)].append(row)
    unringed = [row for row in rows if row.needs_own_alert]
    if unringed:  # a payee that is hit one payment at a time still comes to be one alert
        unringed += [row for row in load_rows(hot.payments - seqs) if row.needs_own_alert]
    open_alerts = _open_alerts_near([*rows, *unringed], rings, schema)
    worked = worked_among({row.alert_id for row in [*rows, *unringed] if row.alert_id})
    on_rings = {alert.pk: alert for alert in open_alerts.values() if alert.ring_id}
    strays = [row for row in rows if row.seq in moved and not row.ring_id]
    # A worked alert keeps its transactions, but for those that have left its ring.
    untied = {row.seq: on_rings[row.alert_id] for row in strays if row.alert_id in on_rings and not row.voided}
    # One of a complaint's transactions is the disputed one, whatever the scores say.
    disputed = {seq for seq, alert in untied.items() if alert.opened_by_id}
    unringed += [row for row in strays if row.seq in disputed and row.is_fresh and not row.raises]
    subjects = choose_subjects(unringed, schema, open_alerts.keys(), hot.payees)
    for row in unringed:
        stays = row.alert_id in worked or (row.triggers and row.alert_state == OPEN)
        if not stays or row.seq in untied:
            groups[subjects[row.seq]].append(row)

    touched = {row.alert_id for row in rows if row.alert_id and row.alert_state == OPEN}
    touched |= on_rings.keys() | add_to_alerts(groups, open_alerts, worked)
    _drop_strays([row for row in strays if row.alert_id not in worked or row.seq in untied])
    close_emptied([*rows, *unringed])
    return {row.seq for row in rows}, touched


def read_members(rings: Collection[int]) -> tuple[set[int], dict[int, int]]:
    """Those that are neither decided nor in their ring's open alert, and the newest decided one of each ring."""
    unfiled, decided_to = set(), dict[int, int]()
    columns = ("pk", "ring", "transaction__alert_item__alert__ring", "transaction__alert_item__alert__state")
    for seq, ring, filed_under, state in RingMember.objects.filter(ring__in=among(rings)).values_list(*columns):
        if state == DECIDED:
            decided_to[ring] = max(decided_to.get(ring, 0), seq)
        elif (filed_under, state) != (ring, OPEN):
            unfiled.add(seq)
    return unfiled, decided_to


def _update_raises_flags(rows: Sequence[TransactionRow], changeset: Changeset, decided_to: Mapping[int, int]) -> None:
    held = held_among([row.seq for row in rows]) if rows else set()
    flipped: dict[bool, list[int]] = {True: [], False: []}
    for row in rows:
        if row.raises is None or row.seq in changeset.affected:
            # Anything new on a ring that was already decided needs a second look, whatever its score.
            reopens = row.seq > decided_to.get(row.ring_id or 0, row.seq)
            high = row.probability is not None and row.probability >= changeset.threshold
            # An attempt from before the verdict, such as one that was restored, brings nothing new.
            stale = row.result == Result.DECLINED and row.seq < decided_to.get(row.ring_id or 0, 0)
            raises = (high or reopens or row.seq in held) and not (row.known_legitimate or row.voided or stale)
            raises |= bool(row.triggers) and not row.voided  # a label says nothing of laundering or sanctions
            if row.raises not in (None, raises) and row.alert_state != DECIDED:
                flipped[raises].append(row.seq)
            row.raises = raises
    for raises, seqs in flipped.items():
        if seqs:
            AlertItem.objects.filter(pk__in=among(seqs)).update(raises=raises)


def open_alerts_on(subjects: Collection[AlertSubject]) -> dict[AlertSubject, Alert]:
    rings = {each.ring_id for each in subjects if each.ring_id}
    entities = {each.entity_id for each in subjects if each.entity_id}
    return _open_alerts(rings, entities, {each.day for each in subjects if each.day})


def _open_alerts_near(
    rows: Sequence[TransactionRow], rings: Collection[int], schema: Schema
) -> dict[AlertSubject, Alert]:
    entities = {entity for row in rows if not row.ring_id for entity in row.entities.values()}
    days = {plain_subject(row, schema).day for row in rows if not row.entities}
    return _open_alerts(rings, entities, days)


def _open_alerts(
    rings: Collection[int], entities: Collection[int], days: Collection[date | None]
) -> dict[AlertSubject, Alert]:
    wanted = (Q(ring__in=among(rings)), Q(entity__in=among(entities)), Q(day__in=days))
    return {AlertSubject.of(alert): alert for some in wanted for alert in Alert.objects.filter(some) if alert.is_open}


def add_to_alerts(
    groups: Mapping[AlertSubject, list[TransactionRow]], open_alerts: Mapping[AlertSubject, Alert], worked: set[int]
) -> set[int]:
    """Returns the alerts that gained or lost a transaction, or came back."""
    called_for = {
        subject: group
        for subject, group in groups.items()
        if any((row.is_fresh and row.raises) or row.alert_id in worked for row in group)
    }
    raised = _create_alerts({subject: group for subject, group in called_for.items() if subject not in open_alerts})
    sources = set()
    items = []
    for subject, group in groups.items():
        if alert := open_alerts.get(subject) or raised.get(subject):
            arrivals = [row for row in group if row.alert_id != alert.pk]
            for source in sorted({row.alert_id for row in arrivals if row.alert_id and row.alert_state == OPEN}):
                alert.inherit(Alert.objects.get(pk=source))
                sources.add(source)
            items += [AlertItem(transaction_id=row.seq, alert_id=alert.pk, raises=bool(row.raises)) for row in arrivals]
    AlertItem.objects.bulk_create(
        items, batch_size=1000, update_conflicts=True, unique_fields=["transaction"], update_fields=["alert"]
    )
    gained = {item.alert_id for item in items}
    Alert.objects.filter(pk__in=among(gained)).update(revision=F("revision") + 1)
    return gained | sources | {alert.pk for alert in raised.values()}


def _create_alerts(groups: Mapping[AlertSubject, list[TransactionRow]]) -> dict[AlertSubject, Alert]:
    """An alert that was withdrawn comes back with its age."""
    withdrawn = {row.alert_id or 0 for rows in groups.values() for row in rows if row.alert_state == WITHDRAWN}
    restored: dict[AlertSubject, Alert] = {}
    for alert in Alert.objects.filter(pk__in=among(withdrawn)).order_by("pk"):
        subject = AlertSubject.of(alert)
        if subject not in restored and any(row.alert_id == alert.pk for row in groups.get(subject, ())):
            restored[subject] = alert
            alert.state = OPEN
            alert.save(update_fields=["state"])
            audit.record(None, "alert.restored", alert)
            reopen_cases_of(None, alert, f"Alert {alert.pk} needs a verdict again.")
    new = {subject: Alert(**subject._asdict()) for subject in groups if subject not in restored}
    Alert.objects.bulk_create(new.values(), batch_size=1000)

    on_rings = {subject.ring_id: subject for subject in new if subject.ring_id}
    for ring, earlier in last_decided_by_ring(on_rings).items():
        alert, seqs = new[on_rings[ring]], [row.seq for row in groups[on_rings[ring]]]
        RingEvent.objects.create(ring_id=ring, kind=RingEvent.Kind.RAISED_AGAIN, alert=alert, transactions=seqs)
        audit.record(None, "ring.raised_again", Ring(pk=ring), alert=alert.pk, after=earlier.pk)
    return restored | new


def close_emptied(rows: Sequence[TransactionRow]) -> None:
    """The open alerts that have lost all their transactions, some of them to other alerts. `rows` are as they were."""
    were_in: dict[int, dict[int, TransactionRow]] = defaultdict(dict)
    for row in rows:
        if row.alert_id and row.alert_state == OPEN and not row.voided:
            were_in[row.alert_id][row.seq] = row
    for alert in Alert.objects.filter(pk__in=among(were_in), items=None).order_by("pk"):
        shares = _shares_of(alert, were_in[alert.pk])
        heirs = [share.alert for share in shares if share.alert]
        if heirs and len(shares) == 1:
            mark_merged(None, alert, into=heirs[0])
        elif heirs:
            SplitShare.objects.bulk_create(shares, batch_size=1000)
            Alert.objects.filter(pk=alert.pk).update(state=Alert.State.MERGED, merged_into=heirs[0])
            alert.outside_triggers.update(alert=heirs[0])
            audit.record(None, "alert.split_up", alert, into=[heir.pk for heir in heirs])


def _shares_of(source: Alert, rows: Mapping[int, TransactionRow]) -> list[SplitShare]:
    """Where these transactions are now, with the most money first."""
    now_in = {item.pk: item.alert for item in AlertItem.objects.filter(pk__in=among(rows)).select_related("alert")}
    stakes = defaultdict(list)
    for seq in sorted(rows):
        stakes[now_in.get(seq)].append(rows[seq].at_stake)
    shares = [SplitShare(source=source, alert=to, size=len(each), at_stake=sum(each)) for to, each in stakes.items()]
    return sorted(shares, key=lambda share: -share.at_stake)


def mark_merged(actor: User | None, alert: Alert, into: Alert) -> None:
    alert.state, alert.merged_into = Alert.State.MERGED, into
    alert.save(update_fields=["state", "merged_into"])
    alert.outside_triggers.update(alert=into)
    audit.record(actor, "alert.merged", alert, into=into.pk)


def _drop_strays(rows: Sequence[TransactionRow]) -> None:
    """A verdict on a ring must not reach a transaction that has left it."""
    if rows:
        items = AlertItem.objects.filter(pk__in=among(row.seq for row in rows), alert__ring__isnull=False)
        items.exclude(alert__state=DECIDED).delete()
