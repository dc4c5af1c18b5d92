"""Putting each transaction that needs an analyst into exactly one open alert."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from django.db.models import F, Q

from accounts import audit
from investigations.models import Alert, AlertItem, RingMember
from investigations.rows import Row, current_schema, in_chunks, load_rows
from investigations.subjects import Subject, choose_subjects

OPEN = Alert.State.OPEN


def worked_alert_ids() -> set[int]:
    """Open alerts that someone holds or has put in a case. No change of score or threshold takes these away."""
    worked = Alert.objects.filter(Q(holder__isnull=False) | Q(cases__isnull=False), state=OPEN)
    return set(worked.values_list("pk", flat=True))


def gather_alerts(
    judged: Mapping[int, float], joined: Collection[int], threshold: float, recent_from: datetime
) -> None:
    """`judged` holds the scores to compare with the threshold anew, and `joined` the new members of rings."""
    rows = _rows_in_play({seq for seq, probability in judged.items() if probability >= threshold} | set(joined))
    _judge(rows, judged, joined, threshold)
    open_alerts = {Subject.of(alert): alert for alert in Alert.objects.filter(state=OPEN)}
    worked = worked_alert_ids()

    groups: dict[Subject, list[Row]] = defaultdict(list)
    loose = []
    for row in rows:
        if row.ring_id and (row.is_fresh or row.alert_state == OPEN):
            groups[Subject(Alert.Kind.RING, ring_id=row.ring_id)].append(row)
        elif row.is_fresh and row.raises:
            loose.append(row)
    subjects = choose_subjects(loose, current_schema(), open_alerts.keys(), recent_from)
    for row in loose:
        if row.alert_id not in worked:
            groups[subjects[row.seq]].append(row)

    heirs: dict[int, Alert] = {}
    for subject, group in groups.items():
        alert = open_alerts.get(subject)
        if alert is None:
            if not any((row.is_fresh and row.raises) or row.alert_id in worked for row in group):
                continue
            alert = _raise(subject, group)
        arrivals = [row for row in group if row.alert_id != alert.pk]
        for source in sorted({row.alert_id for row in arrivals if row.alert_id and row.alert_state == OPEN}):
            _hand_over(Alert.objects.get(pk=source), alert)
            heirs[source] = alert
        _move(arrivals, alert)
    for source, heir in heirs.items():
        _fold_if_empty(source, heir)


def _rows_in_play(arrivals: set[int]) -> list[Row]:
    seqs = arrivals | set(AlertItem.objects.filter(alert__state=OPEN).values_list("pk", flat=True))
    members = RingMember.objects
    rings = {ring for chunk in in_chunks(seqs) for ring in members.filter(pk__in=chunk).values_list("ring", flat=True)}
    for chunk in in_chunks(rings):
        seqs.update(members.filter(ring__in=chunk).values_list("pk", flat=True))
    return load_rows(seqs)


def _judge(rows: Sequence[Row], judged: Collection[int], joined: Collection[int], threshold: float) -> None:
    decided_rings = {row.ring_id for row in rows if row.alert_state == Alert.State.DECIDED}
    turned: dict[bool, list[int]] = {True: [], False: []}
    for row in rows:
        if row.raises is None or row.seq in judged:
            # Anything new on a ring that was already decided needs a second look, whatever its score.
            reopens = row.seq in joined and row.ring_id in decided_rings
            raises = row.probability is not None and (row.probability >= threshold or reopens)
            if row.raises not in (None, raises):
                turned[raises].append(row.seq)
            row.raises = raises
    for raises, seqs in turned.items():
        for chunk in in_chunks(seqs):
            AlertItem.objects.filter(pk__in=chunk).update(raises=raises)


def _raise(subject: Subject, rows: Sequence[Row]) -> Alert:
    """An alert that was withdrawn comes back with its age."""
    withdrawn = {row.alert_id for row in rows if row.alert_id and row.alert_state == Alert.State.WITHDRAWN}
    if withdrawn and (alert := Alert.objects.filter(pk__in=withdrawn, **subject._asdict()).first()):
        alert.state = OPEN
        alert.save(update_fields=["state"])
        audit.record(None, "alert.restored", alert)
        return alert
    return Alert.objects.create(**subject._asdict())


def _hand_over(source: Alert, heir: Alert) -> None:
    """The holder, the cases and the age follow transactions to their new alert."""
    heir.holder_id = heir.holder_id or source.holder_id
    heir.created_at = min(heir.created_at, source.created_at)
    heir.save(update_fields=["holder", "created_at"])
    heir.cases.add(*source.cases.all())


def _move(rows: Sequence[Row], alert: Alert) -> None:
    if not rows:
        return
    items = [AlertItem(transaction_id=row.seq, alert=alert, raises=bool(row.raises)) for row in rows]
    AlertItem.objects.bulk_create(
        items, batch_size=1000, update_conflicts=True, unique_fields=["transaction"], update_fields=["alert"]
    )
    Alert.objects.filter(pk=alert.pk).update(revision=F("revision") + 1)


def _fold_if_empty(alert_id: int, heir: Alert) -> None:
    alert = Alert.objects.get(pk=alert_id)
    if not alert.items.exists():
        alert.state, alert.merged_into = Alert.State.MERGED, heir
        alert.save(update_fields=["state", "merged_into"])
        audit.record(None, "alert.merged", alert, into=heir.pk)
