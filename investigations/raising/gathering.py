"""Putting each transaction that needs an analyst into exactly one open alert. It reads only what the news touches."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from django.db.models import F

from accounts import audit
from investigations.models import Alert, AlertItem, Ring, RingEvent, RingMember
from investigations.raising.subjects import Subject, choose_subjects, plain_subject
from investigations.rings.news import News
from investigations.rings.story import last_decided
from investigations.rows import Row, among, current_schema, load_rows, worked_among
from scoring.live.answers import held_among
from scoring.models import Transaction

OPEN, DECIDED = Alert.State.OPEN, Alert.State.DECIDED


def gather_alerts(
    news: News, moved: Collection[int], same_payees: Collection[int], threshold: float, recent_from: datetime
) -> tuple[set[int], set[int]]:
    """`moved` holds the transactions whose ring changed. Returns those that it read, and the alerts to appraise."""
    schema = current_schema()
    rows = _rows_in_play(news, moved, threshold)
    _judge(rows, {*news.scores, *news.labelled}, threshold)

    groups: dict[Subject, list[Row]] = defaultdict(list)
    for row in rows:
        if row.ring_id and (row.is_fresh or row.alert_state == OPEN):
            groups[Subject(Alert.Kind.RING, ring_id=row.ring_id)].append(row)
    loose = [row for row in rows if row.calls_alone]
    if loose:  # a payee that is hit one payment at a time still comes to be one alert
        loose += [
            row for row in load_rows(_in_payers_alerts(same_payees) - {row.seq for row in rows}) if row.calls_alone
        ]
    open_alerts = _open_alerts_on([*rows, *loose])
    worked = worked_among({row.alert_id for row in [*rows, *loose] if row.alert_id})
    subjects = choose_subjects(loose, schema, open_alerts.keys(), recent_from)
    for row in loose:
        if row.alert_id not in worked:
            groups[subjects[row.seq]].append(row)

    touched = {row.alert_id for row in rows if row.alert_id and row.alert_state == OPEN}
    touched |= _file(groups, open_alerts, worked)
    _drop_strays([row for row in rows if row.seq in moved and not row.ring_id and row.alert_id not in worked])
    return {row.seq for row in rows}, touched | _near_new_fraud(news.frauds)


def _rows_in_play(news: News, moved: Collection[int], threshold: float) -> list[Row]:
    low = [seq for seq, probability in news.scores.items() if probability < threshold]
    seqs = {*moved, *news.labelled, *news.scores.keys() - low}
    if low:
        seqs.update(held_among(low), AlertItem.objects.filter(pk__in=among(low)).values_list("pk", flat=True))
    if not seqs:
        return []
    rings = set(RingMember.objects.filter(pk__in=among(seqs)).values_list("ring", flat=True))
    return load_rows([*seqs, *RingMember.objects.filter(ring__in=among(rings)).values_list("pk", flat=True)])


def _in_payers_alerts(seqs: Collection[int]) -> set[int]:
    items = AlertItem.objects.filter(pk__in=among(seqs)).values_list("pk", "alert__kind", "alert__state")
    return {seq for seq, kind, state in items if (kind, state) == (Alert.Kind.PAYER, OPEN)}


def _judge(rows: Sequence[Row], judged: Collection[int], threshold: float) -> None:
    held = held_among([row.seq for row in rows]) if rows else set()
    decided_to: dict[int, int] = {}
    for row in rows:
        if row.ring_id and row.alert_state == DECIDED:
            decided_to[row.ring_id] = max(decided_to.get(row.ring_id, 0), row.seq)
    turned: dict[bool, list[int]] = {True: [], False: []}
    for row in rows:
        if row.raises is None or row.seq in judged:
            # Anything new on a ring that was already decided needs a second look, whatever its score.
            reopens = row.seq > decided_to.get(row.ring_id or 0, row.seq)
            high = row.probability is not None and row.probability >= threshold
            raises = (high or reopens or row.seq in held) and not row.known_legitimate
            if row.raises not in (None, raises) and row.alert_state != DECIDED:
                turned[raises].append(row.seq)
            row.raises = raises
    for raises, seqs in turned.items():
        if seqs:
            AlertItem.objects.filter(pk__in=among(seqs)).update(raises=raises)


def _open_alerts_on(rows: Sequence[Row]) -> dict[Subject, Alert]:
    schema = current_schema()
    wanted = {
        "ring": {row.ring_id for row in rows if row.ring_id},
        "entity": {entity for row in rows if not row.ring_id for entity in row.entities.values()},
    }
    found = [
        alert
        for name, ids in wanted.items()
        if ids
        for alert in Alert.objects.filter(**{f"{name}__in": among(ids)})
        if alert.is_open
    ]
    if days := {plain_subject(row, schema).day for row in rows if not row.entities}:
        found += Alert.objects.filter(state=OPEN, day__in=days)
    return {Subject.of(alert): alert for alert in found}


def _near_new_fraud(frauds: Collection[int]) -> set[int]:
    if not frauds:
        return set()
    on_rows = Transaction.objects.filter(pk__in=among(frauds)).values_list("entities", flat=True)
    entities = {entity for by_link in on_rows for entity in by_link.values()}
    return set(Alert.objects.filter(entity__in=among(entities)).values_list("pk", flat=True))


def _file(groups: Mapping[Subject, list[Row]], open_alerts: Mapping[Subject, Alert], worked: set[int]) -> set[int]:
    """Returns the alerts that gained or lost a transaction."""
    heirs: dict[int, Alert] = {}
    gained = set()
    for subject, group in groups.items():
        alert = open_alerts.get(subject)
        if alert is None:
            if not any((row.is_fresh and row.raises) or row.alert_id in worked for row in group):
                continue
            alert = _raise(subject, group)
            gained.add(alert.pk)
        if arrivals := [row for row in group if row.alert_id != alert.pk]:
            for source in sorted({row.alert_id for row in arrivals if row.alert_id and row.alert_state == OPEN}):
                alert.inherit(Alert.objects.get(pk=source))
                heirs[source] = alert
            _move(arrivals, alert)
            gained.add(alert.pk)
    for source, heir in heirs.items():
        _fold_if_empty(source, heir)
    return gained | heirs.keys()


def _raise(subject: Subject, rows: Sequence[Row]) -> Alert:
    """An alert that was withdrawn comes back with its age."""
    withdrawn = {row.alert_id for row in rows if row.alert_id and row.alert_state == Alert.State.WITHDRAWN}
    if withdrawn and (alert := Alert.objects.filter(pk__in=withdrawn, **subject._asdict()).first()):
        alert.state = OPEN
        alert.save(update_fields=["state"])
        audit.record(None, "alert.restored", alert)
        return alert
    alert = Alert.objects.create(**subject._asdict())
    if subject.ring_id and (earlier := last_decided(subject.ring_id)):
        seqs = [row.seq for row in rows]
        RingEvent.objects.create(
            ring_id=subject.ring_id, kind=RingEvent.Kind.RAISED_AGAIN, alert=alert, transactions=seqs
        )
        audit.record(None, "ring.raised_again", Ring(pk=subject.ring_id), alert=alert.pk, after=earlier.pk)
    return alert


def _move(rows: Sequence[Row], alert: Alert) -> None:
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


def _drop_strays(rows: Sequence[Row]) -> None:
    """A verdict on a ring must not reach a transaction that has left it."""
    if rows:
        items = AlertItem.objects.filter(pk__in=among(row.seq for row in rows), alert__ring__isnull=False)
        items.exclude(alert__state=DECIDED).delete()
