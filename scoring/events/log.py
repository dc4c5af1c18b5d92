"""Appending to the event log. Transactions, amendments and facts share one series of `seq` numbers."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from graphml.errors import InputError
from scoring.db import bulk_sql
from scoring.models import EventLog


@dataclass
class LockedLog:
    """The event log while this database transaction holds its lock. It hands out seqs."""

    last_seq: int

    def take(self, count: int) -> range:
        """The next seqs."""
        self.last_seq += count
        return range(self.last_seq - count + 1, self.last_seq + 1)


class LogState(NamedTuple):
    fingerprint: str  # names the log up to a cutoff: it differs for another database, or one restored from a backup
    last_seq: int
    mapping: int | None  # the newest version of any source's


_kept_states: ContextVar[dict[int, LogState]] = ContextVar("kept_states")  # by cutoff


@contextmanager
def locked_log() -> Iterator[LockedLog]:
    """A database transaction in which nobody else appends. Whoever also audits does that first, against deadlock."""
    with transaction.atomic():
        found = bulk_sql.fetch(f"SELECT last_seq FROM scoring_eventlog{bulk_sql.for_update()}", [])
        before = found[0][0] if found else EventLog.objects.select_for_update().get_or_create(pk=1)[0].last_seq
        log = LockedLog(before)
        yield log
        if log.last_seq != before:
            bulk_sql.execute("UPDATE scoring_eventlog SET last_seq = %s", [log.last_seq])


def last_seq() -> int:
    return EventLog.objects.values_list("last_seq", flat=True).first() or 0


@contextmanager
def log_states_kept() -> Iterator[None]:
    """For a request that has done its writing: its history and its rules then share what they ask of the log."""
    token = _kept_states.set({})
    try:
        yield
    finally:
        _kept_states.reset(token)


def log_state(cutoff: int) -> LogState:
    kept = _kept_states.get({})
    return kept.get(cutoff) or kept.setdefault(cutoff, _read_log_state(cutoff))


def _read_log_state(cutoff: int) -> LogState:
    last = "WHERE seq <= %s ORDER BY seq DESC LIMIT 1"
    row = f"seq || ' ' || ({bulk_sql.micros('time')}) || ' ' || external_id"  # the rest may be amended
    amendment = f"seq || ' ' || transaction_id || ' ' || ({bulk_sql.micros('made_at')})"
    fact = (
        f"seq || ' ' || coalesce(transaction_id, -entity_id) || ' ' || ({bulk_sql.micros('known_at')}) || name || value"
    )
    found = bulk_sql.fetch(
        "SELECT last_seq, (SELECT max(id) FROM scoring_mappingversion), CAST(uid AS text), "
        f"(SELECT {row} FROM scoring_transaction {last}), (SELECT {fact} FROM scoring_fact {last}), "
        f"(SELECT {amendment} FROM scoring_amendment {last}) FROM scoring_eventlog",
        [cutoff] * 3,
    )
    newest, mapping, *identity = found[0] if found else (0, None)
    return LogState(hashlib.sha256(repr(identity).encode()).hexdigest(), newest, mapping)


def fingerprint(cutoff: int) -> str:
    return log_state(cutoff).fingerprint


def card_key() -> bytes:
    """The key that card numbers are hashed with. Another key would quietly make every card a new one."""
    key = str(settings.CARD_KEY).encode()
    fingerprint = card_key_fingerprint(key)
    if not EventLog.objects.exclude(card_key_fingerprint="").exists():
        with locked_log():
            EventLog.objects.filter(card_key_fingerprint="").update(card_key_fingerprint=fingerprint)
    if EventLog.objects.get().card_key_fingerprint != fingerprint:
        raise InputError(
            "This database was set up with a different card key, so stored cards would not match new ones. "
            f"Put the original key back in {settings.HOME / 'card.key'}, or in RINGTRACE_CARD_KEY."
        )
    return key


def card_key_fingerprint(key: bytes) -> str:
    return hashlib.sha256(b"ringtrace card key:" + key).hexdigest()
