"""Read-only connections to a team's PostgreSQL or SQLite database."""

import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, NullPool, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from graphml.errors import InputError
from scoring import addresses
from scoring.models import Pull
from scoring.sources.pulls.own_data import OWN_TABLE, outside_path

CONNECT_SECONDS = 10
LONGEST_QUERY_SECONDS = 900
_BACKENDS = {"postgres": "postgresql", "postgresql": "postgresql", "sqlite": "sqlite"}
# Others could name a second host, or a file to take a password from.
_OPTIONS = {"sslmode", "sslrootcert"}
_TRUSTED_OPTIONS = _OPTIONS | {"sslcert", "sslkey"}
_LOOKS = "postgresql://USER@HOST:5432/NAME or sqlite:////PATH"
_MAY_READ_FILES = """
    SELECT bool_or(pg_has_role(oid, 'MEMBER')) FROM pg_roles
    WHERE rolsuper OR rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program')
"""


def split_password(typed: str, is_trusted: bool) -> tuple[str, str]:
    """The URL without its password, and the password. No error quotes either."""
    try:
        url = make_url(typed)
    except (ArgumentError, ValueError):
        raise InputError(f"A database's address must look like {_LOOKS}.") from None
    if (backend := _BACKENDS.get(url.get_backend_name())) is None:
        raise InputError(f"A pull reads a folder, s3://BUCKET/PREFIX, {_LOOKS}.")
    if backend == "sqlite":
        if url.host or url.username or url.query or not url.database:
            raise InputError("An SQLite file's address must look like sqlite:////PATH, with four slashes.")
        return f"sqlite:///{url.database}", ""
    if typed.count("@") != 1 or not (url.username and url.database and re.fullmatch(r"[\w.:-]+", url.host or "")):
        raise InputError(f"A database's address must look like {_LOOKS}. Give the password apart from it.")
    if url.query.keys() - (allowed := _TRUSTED_OPTIONS if is_trusted else _OPTIONS):
        raise InputError(f"A database's address takes no options but {', '.join(sorted(allowed))}.")
    addresses.refuse_barred(str(url.host))
    bare = URL.create(backend, url.username, None, url.host, url.port, url.database, url.query)
    return bare.render_as_string(), url.password or ""


@contextmanager
def reading(pull: Pull, password: str) -> Iterator[Connection]:
    """One read-only transaction. It runs one statement at a time, so a query can't end it and start another."""
    url = make_url(pull.location)
    is_sqlite = url.get_backend_name() == "sqlite"
    try:
        with _sqlite(url) if is_sqlite else _postgresql(url, password, pull.is_trusted) as connection:
            yield connection
    except DBAPIError as error:
        # The driver's first line, since the others quote the query and its values.
        raise InputError(f"The database says: {str(error.orig).strip().splitlines()[0]}") from None


@contextmanager
def _sqlite(url: URL) -> Iterator[Connection]:
    if not (path := outside_path(str(url.database))).is_file():
        raise InputError(f"There is no file {url.database}.")

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", CONNECT_SECONDS, uri=True, isolation_level=None)
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        deadline = time.monotonic() + LONGEST_QUERY_SECONDS
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        connection.execute("BEGIN")
        return connection

    with create_engine("sqlite://", creator=connect, poolclass=NullPool).connect() as connection:
        _refuse_own(connection, "SELECT 1 FROM sqlite_master WHERE name = :name")
        yield connection


@contextmanager
def _postgresql(url: URL, password: str, is_trusted: bool) -> Iterator[Connection]:
    ips = addresses.allowed_ips(str(url.host), url.port or 5432)
    arguments: dict[str, Any] = {
        "host": ",".join([str(url.host)] * len(ips)),
        "hostaddr": ",".join(ips),
        "port": url.port or 5432,
        "application_name": "Ringtrace",
        "connect_timeout": CONNECT_SECONDS,
        "keepalives_idle": 30,
        "keepalives_interval": 10,
        "keepalives_count": 3,
    }
    if password or not is_trusted:
        arguments["password"] = password
    if not is_trusted:  # or PGPASSWORD, ~/.pgpass and the machine's certificate would log in for whoever asks
        arguments |= {"passfile": f"{os.devnull}/none", "sslcertmode": "disable", "require_auth": "!gss,!sspi"}
    engine = create_engine(url.set(drivername="postgresql+psycopg"), connect_args=arguments, poolclass=NullPool)
    with engine.connect() as connection:
        connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        connection.exec_driver_sql(f"SET LOCAL statement_timeout = '{LONGEST_QUERY_SECONDS}s'")
        _refuse_own(connection, "SELECT 1 FROM pg_class WHERE relname = :name")
        if not is_trusted and connection.exec_driver_sql(_MAY_READ_FILES).scalar():
            raise InputError(
                "That user may read the database server's files, as a superuser can. Use one that may only SELECT, "
                "or set the pull up with `ringtrace pull add`."
            )
        yield connection.execution_options(stream_results=True)  # a server's cursor, which takes a single statement


def _refuse_own(connection: Connection, finds_table: str) -> None:
    if connection.execute(text(finds_table), {"name": OWN_TABLE}).first():
        raise InputError("That is a database of Ringtrace's own, which no pull may read.")
