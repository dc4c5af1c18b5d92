"""Appending to the event log. Transactions and facts share one series of `seq` numbers."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
from django.conf import settings
from django.db import transaction

from graphml.errors import InputError
from scoring import tables
from scoring.models import EventLog, Fact, Transaction

FACT_TYPES = {
    "transaction_id": pl.Int64,
    "entity_id": pl.Int64,
    "name": pl.String,
    "value": pl.String,
    "bad": pl.Boolean,
    "known_at": pl.Int64,
}


@contextmanager
def locked_log() -> Iterator[EventLog]:
    """A database transaction in which nobody else appends. Whoever also audits does that first, against deadlock."""
    with transaction.atomic():
        log = EventLog.objects.select_for_update().get_or_create(pk=1)[0]
        yield log
        log.save()


def last_seq() -> int:
    return EventLog.objects.values_list("last_seq", flat=True).first() or 0


def fingerprint(cutoff: int) -> str:
    """Names the log up to a cutoff. It differs for another database, or one restored from an earlier backup."""
    identity = [
        EventLog.objects.values_list("uid").first(),
        Transaction.objects.filter(seq__lte=cutoff).order_by("seq").values_list("seq", "content_hash").last(),
        Fact.objects.filter(seq__lte=cutoff).order_by("seq").values_list().last(),
    ]
    return hashlib.sha256(repr(identity).encode()).hexdigest()


def append_transactions(log: EventLog, rows: pl.DataFrame) -> None:
    """Store rows that have the table's columns but `seq`, with times in microseconds, under the next seqs."""
    tables.insert(Transaction, _numbered(log, rows).with_columns(tables.as_time("time")))


def append_facts(log: EventLog, facts: pl.DataFrame, source: str) -> None:
    """Store rows that have the columns of FACT_TYPES, less `entity_id` or `transaction_id` where that is all null."""
    columns = [name for name in FACT_TYPES if name in facts.columns]
    rows = _numbered(log, facts.select(*columns, source=pl.lit(source)))
    tables.insert(Fact, rows.with_columns(tables.as_time("known_at")))


def stored_facts(target: str, ids: pl.Series) -> pl.DataFrame:
    """The facts on some transactions (target "transaction_id") or entities ("entity_id"), in log order."""
    condition, param = tables.among(target, ids)
    columns = f"transaction_id, entity_id, name, value, bad, {tables.micros('known_at')}"
    return tables.select(f"SELECT {columns} FROM scoring_fact WHERE {condition} ORDER BY seq", [param], FACT_TYPES)


def unseen_facts(facts: pl.DataFrame, target: str, stored_targets: pl.Series, replay: bool) -> pl.DataFrame:
    """The facts that the log lacks. Only `stored_targets` can have any there.

    Of facts with one time the last sent holds, so a value that was overruled counts as new, unless this is the
    `replay` of a file that was imported before.
    """
    moment = [target, "name", "known_at"]
    facts = facts.unique(moment, keep="last", maintain_order=True)
    if stored_targets.is_empty():
        return facts
    seen = stored_facts(target, stored_targets)
    seen = seen if replay else seen.unique(moment, keep="last")
    return facts.join(seen, on=[*moment, "value", "bad"], how="anti", nulls_equal=True, maintain_order="left")


def card_key() -> bytes:
    """The key that card numbers are hashed with. Another key would quietly make every card a new one."""
    key = str(settings.CARD_KEY).encode()
    fingerprint = hashlib.sha256(b"ringtrace card key:" + key).hexdigest()
    with locked_log() as log:
        log.card_key_fingerprint = log.card_key_fingerprint or fingerprint
    if log.card_key_fingerprint != fingerprint:
        raise InputError(
            "This database was set up with a different card key, so stored cards would not match new ones. "
            f"Put the original key back in {settings.HOME / 'card.key'}, or in RINGTRACE_CARD_KEY."
        )
    return key


def _numbered(log: EventLog, rows: pl.DataFrame) -> pl.DataFrame:
    first = log.last_seq + 1
    log.last_seq += rows.height
    return rows.with_columns(seq=pl.int_range(first, first + rows.height, dtype=pl.Int64, eager=True))
