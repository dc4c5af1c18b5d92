"""The database transactions of live requests."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from scoring import tables

# SQLite's writers wait for each other by sleeping ever longer. Threads that queue here get their turn at once.
_turn = threading.Lock()


@contextmanager
def writing(durable: bool = True) -> Iterator[None]:
    """One that is not `durable` doesn't wait for the disk. The next durable one syncs the log with both in it."""
    relaxed = not durable and not connection.in_atomic_block
    if connection.vendor == "postgresql":
        with transaction.atomic():
            if relaxed:
                tables.execute("SET LOCAL synchronous_commit = off")
            yield
        return
    with _turn:
        try:
            if relaxed:
                tables.execute("PRAGMA synchronous = NORMAL")
            with transaction.atomic():
                yield
        finally:
            if relaxed:
                tables.execute("PRAGMA synchronous = FULL")
