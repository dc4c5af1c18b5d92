"""The write lock: live requests queue for it, and a long writer lets them in between its chunks.

SQLite has no queue for its write lock: a writer that finds it taken sleeps ever longer, and would miss the short gaps
between an import's chunks. So a waiting writer holds a shared lock on the database's folder, which an import heeds.
"""

import fcntl
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.db import connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from scoring.db import bulk_sql

LONGEST_PAUSE = 0.2  # seconds. SQLite tries again after 0.1 at most, and steady traffic must not halt an import
_WRITES = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")

# SQLite's writers wait for each other by sleeping ever longer. Threads that queue here get their turn at once.
_turn = threading.Lock()


@contextmanager
def writing(durable: bool = True) -> Iterator[None]:
    """A live request's database transaction. One that is not `durable` leaves it to the next to wait for the disk."""
    relaxed = not durable and not connection.in_atomic_block
    if connection.vendor == "postgresql":
        with transaction.atomic():
            if relaxed:
                bulk_sql.execute("SET LOCAL synchronous_commit = off")
            yield
        return
    with _turn:
        try:
            if relaxed:
                bulk_sql.execute("PRAGMA synchronous = NORMAL")
            with transaction.atomic():
                yield
        finally:
            if relaxed:
                bulk_sql.execute("PRAGMA synchronous = FULL")


def give_way() -> None:
    """Call it before each of many transactions. PostgreSQL wakes a waiting writer at once, and needs none of this."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    end = time.monotonic() + LONGEST_PAUSE
    with _folder(connection) as folder:
        while time.monotonic() < end:
            with suppress(BlockingIOError):
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(0.002)


@receiver(connection_created)
def announce_writers(connection: BaseDatabaseWrapper, **details: Any) -> None:
    if connection.vendor == "sqlite" and _announced not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _announced)  # Django takes temporary wrappers off the end


def _announced(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    if not sql.startswith(_WRITES) or context["connection"].connection.in_transaction:
        return execute(sql, params, many, context)
    with _folder(context["connection"]) as folder:
        fcntl.flock(folder, fcntl.LOCK_SH)
        return execute(sql, params, many, context)


@contextmanager
def _folder(database: Any) -> Iterator[int]:
    """Not the database's own file: closing that would drop SQLite's locks on it."""
    handle = os.open(Path(database.settings_dict["NAME"]).parent, os.O_RDONLY)
    try:
        yield handle
    finally:
        os.close(handle)
