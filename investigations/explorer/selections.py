"""Labelling chosen transactions, undoing that, and putting them in a case. Each checks the role, writes and audits.

A row that an action must not touch is passed over, and the outcome says why.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl
from django.db import transaction
from django.utils import timezone
from django.utils.text import Truncator

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from graphml.humanize import count, listed, were
from investigations.alert_generation.context import read_alert_context
from investigations.alerts.assignment import LONGEST_NOTE, MOST_AT_ONCE
from investigations.alerts.manual_alerts import open_alert_on_rows
from investigations.cases.actions import LONGEST_TITLE, add_note, add_to_case, open_case
from investigations.errors import StaleError
from investigations.models import UPHELD, Alert, Case, Labelling, Policy, Verdict
from investigations.transactions import TransactionRow, alerts_containing, load_rows, seqs_in_alerts
from scoring.db.bulk_sql import among
from scoring.events.facts import stored_facts
from scoring.events.labels import add_labels, retract_labels
from scoring.events.precedence import IS_FRAUD, LABELLING_SOURCE, statements
from scoring.models import FRAUD, LEGITIMATE
from scoring.typed_text import checked_text

MOST_CHOSEN = 5_000


@dataclass(frozen=True)
class Outcome:
    done: int
    passed_over: Counter[str]  # by what completes "3 were …"

    def __str__(self) -> str:
        causes = [f"{number:,} {were(number)} {cause}" for cause, number in self.passed_over.most_common()]
        return f"Passed over: {listed(causes)}." if causes else ""


def label_rows(actor: User, seqs: Collection[int], label: str, reason: str) -> tuple[Labelling, Outcome]:
    """An open alert then treats its rows as it does after a chargeback, or any other label from outside."""
    reason = _checked(actor, seqs, reason)
    if label not in (FRAUD, LEGITIMATE):
        raise InputError(f"A label is {FRAUD} or {LEGITIMATE}.")
    with transaction.atomic():
        Policy.lock()
        rows = _loaded(seqs)
        busy, reported = _out_of_reach(actor, rows), _reported_fraud(seqs)

        def cause(row: TransactionRow) -> str:
            if row.voided:
                return "taken back"
            if row.known_fraud if label == FRAUD else row.known_legitimate:
                return f"already labelled {label}"
            if row.verdict and row.verdict != Verdict.INCONCLUSIVE:
                return "under an alert's verdict, which has to be undone there"
            if row.known_fraud and row.seq in reported:
                return "reported as fraud, as by a chargeback"
            # A label could close it unreviewed.
            if (row.triggers or row.in_outside_alert) and row.alert_state == Alert.State.OPEN:
                return "in an open alert from a rule, a list or another system, which needs a verdict"
            return busy.get(row.alert_id or 0, "")

        taken, outcome = _sifted(rows, [cause(row) for row in rows], "Nothing was labelled.")
        labelled = [row.seq for row in taken]
        labelling = Labelling.objects.create(label=label, reason=reason, seqs=labelled, actor=actor)
        audit.record(actor, "labelling.made", labelling, label=label, reason=reason, transactions=len(labelled))
        add_labels(actor, labelled, label == FRAUD, labelling.source)
    return labelling, outcome


def may_undo(user: User, labelling: Labelling) -> bool:
    return user.may(Permission.WORK_CASES if labelling.actor_id == user.pk else Permission.MANAGE_QUEUES)


@transaction.atomic
def undo_labelling(actor: User, labelling: Labelling) -> None:
    """What was known before holds again, and later labels stay. A colleague's needs someone who manages queues."""
    require(actor, Permission.WORK_CASES if labelling.actor_id == actor.pk else Permission.MANAGE_QUEUES)
    Policy.lock()
    labelling.refresh_from_db()
    if labelling.undone_at:
        raise StaleError(f"{labelling.undone_by} has already undone labelling {labelling.pk}.")
    labelling.undone_at, labelling.undone_by = timezone.now(), actor
    labelling.save(update_fields=["undone_at", "undone_by"])
    audit.record(actor, "labelling.undone", labelling, label=labelling.label, transactions=len(labelling.seqs))
    retract_labels(actor, labelling.seqs, labelling.source)


def put_in_case(actor: User, seqs: Collection[int], reason: str, case: Case | None = None) -> tuple[Case, Outcome]:
    """A row that is in an open alert, or under a verdict of fraud or suspicious, brings that alert along whole.

    The others make one new alert. Without a `case`, a new one has the reason as its title.
    """
    reason = _checked(actor, seqs, reason)
    context = read_alert_context({*seqs, *seqs_in_alerts(alerts_containing(seqs))})
    with transaction.atomic():
        Policy.lock()
        rows = _loaded(seqs)
        filed = {row.seq: row.alert_id or 0 for row in rows if _stays_in_its_alert(row)}
        in_cases = Case.alerts.through.objects.filter(alert__in=among(filed.values())).values_list("alert", "case")
        blocked = _out_of_reach(actor, rows) | {alert: f"already in case {pk}" for alert, pk in in_cases}
        causes = ["taken back" if row.voided else blocked.get(filed.get(row.seq, 0), "") for row in rows]
        taken, outcome = _sifted(rows, causes, "Nothing was put in a case.")
        alerts = list(Alert.objects.filter(pk__in=among(filed.get(row.seq, 0) for row in taken)).order_by("pk"))
        if len(alerts) > MOST_AT_ONCE:
            raise InputError(f"These are in {len(alerts):,} alerts, and a case takes {MOST_AT_ONCE} at a time.")
        if loose := [row for row in taken if row.seq not in filed]:
            alerts.insert(0, open_alert_on_rows(actor, loose, context, reason))
        case = case or open_case(actor, alerts.pop(0), _title(reason))
        for alert in alerts:
            add_to_case(actor, case, alert)
        add_note(actor, case, f"{count(outcome.done, 'transaction')} from the explorer: {reason}")
    return case, outcome


def _title(reason: str) -> str:
    return Truncator(reason.partition("\n")[0]).chars(LONGEST_TITLE)


def _stays_in_its_alert(row: TransactionRow) -> bool:
    return row.alert_state == Alert.State.OPEN or row.verdict in UPHELD


def _checked(actor: User, seqs: Collection[int], reason: str) -> str:
    require(actor, Permission.WORK_CASES)
    if not seqs:
        raise InputError("No transaction is chosen.")
    if len(seqs) > MOST_CHOSEN:
        raise InputError(f"These are {len(seqs):,} transactions, and {MOST_CHOSEN:,} can be chosen at a time.")
    return checked_text(reason, "reason", LONGEST_NOTE)


def _loaded(seqs: Collection[int]) -> list[TransactionRow]:
    rows = load_rows(seqs)
    if unknown := set(seqs) - {row.seq for row in rows}:
        raise InputError(f"There is no transaction with seq {min(unknown)}.")
    return rows


def _out_of_reach(actor: User, rows: Sequence[TransactionRow]) -> dict[int, str]:
    """The rows' open alerts that the actor couldn't take, each with the cause."""
    ids = {row.alert_id or 0 for row in rows if row.alert_state == Alert.State.OPEN}
    causes = {}
    for alert in Alert.objects.filter(pk__in=among(ids)).select_related("holder"):
        if alert.holder not in (None, actor):
            causes[alert.pk] = f"in an alert that {alert.holder} holds"
        elif alert.escalated_at and not actor.may(Permission.MANAGE_QUEUES):
            causes[alert.pk] = "in an escalated alert"
    return causes


def _reported_fraud(seqs: Collection[int]) -> set[int]:
    """Those with a label of fraud that didn't come from the explorer."""
    stated = statements(stored_facts("transaction_id", pl.Series(list(seqs), dtype=pl.Int64)))
    is_from_here = pl.col("source").str.starts_with(LABELLING_SOURCE)
    return set(stated.filter(IS_FRAUD, pl.col("undone_at").is_null(), ~is_from_here)["transaction_id"])


def _sifted(rows: Sequence[TransactionRow], causes: list[str], refusal: str) -> tuple[list[TransactionRow], Outcome]:
    taken = [row for row, cause in zip(rows, causes, strict=True) if not cause]
    outcome = Outcome(len(taken), Counter(filter(None, causes)))
    if not taken:
        raise StaleError(f"{refusal} {outcome}")
    return taken, outcome
