"""Database settings for a restore, which let an empty database take millions of rows at an even pace."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db import connection

from scoring.db import bulk_sql

CACHE_KIB = 2**20  # enough for the unique indexes, which SQLite can't build afterwards

_SQLITE_INDEXES = """
SELECT tbl_name, 'DROP INDEX "' || name || '"', sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL
"""
# In the order in which they can be dropped. A primary key stays, since rows come in its order.
_POSTGRESQL_CHECKS_AND_INDEXES = """
SELECT conrelid::regclass::text, format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
    format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname, pg_get_constraintdef(oid)),
    contype::text
FROM pg_constraint WHERE contype IN ('f', 'u')
UNION ALL
SELECT indrelid::regclass::text, 'DROP INDEX ' || indexrelid::regclass, pg_get_indexdef(indexrelid), 'x'
FROM pg_index WHERE indexrelid NOT IN (SELECT conindid FROM pg_constraint)
ORDER BY 4
"""


@contextmanager
def one_large_transaction() -> Iterator[None]:
    """Enter it before the transaction begins.

    SQLite's write-ahead log would hold a second copy of every page, and is searched ever longer as it grows. Its
    rollback journal is as safe, and leaves new pages out.
    """
    if connection.vendor != "sqlite":
        yield
        return
    bulk_sql.execute("PRAGMA journal_mode = DELETE")
    bulk_sql.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
    try:
        yield
    finally:
        connection.close()  # the next one has the usual settings


@contextmanager
def indexes_built_last(names: Collection[str]) -> Iterator[None]:
    """Fill those tables in the block. One sort for each index, and one join for each reference, beat a search a row."""
    connection.check_constraints()  # PostgreSQL alters no table that has checks pending
    found = bulk_sql.fetch(_SQLITE_INDEXES if connection.vendor == "sqlite" else _POSTGRESQL_CHECKS_AND_INDEXES, [])
    statements = [(drop, create) for table, drop, create, *_ in found if table in names]
    with connection.cursor() as cursor:
        for drop, _ in statements:
            cursor.execute(drop)
        yield
        for _, create in reversed(statements):
            cursor.execute(create)
    connection.check_constraints()
