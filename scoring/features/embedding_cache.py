"""The cache of entities' embeddings. A miss is computed, so any failure here is a miss."""

import logging
import sqlite3
import threading
import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from scoring.db.bulk_sql import in_chunks
from scoring.models import EventLog

logger = logging.getLogger(__name__)

KEPT_SECONDS = 26 * 3600
TIMEOUT_SECONDS = 0.2
REST_SECONDS = 5  # after a failure, so that each request needn't find out for itself
KEYS_PER_QUERY = 10_000
MOST_KEPT_LOCALLY = 500_000
MOST_KEPT_IN_PROCESS = 30_000  # by a web process, and as many again that are on their way out


class SharedCache(ABC):
    """Embeddings that processes share. Keys start with the log's id, since they hold its entities' ids."""

    def __init__(self, log: str) -> None:
        self._prefix = f"ringtrace:{zlib.crc32(log.encode()):08x}:".encode()
        self._resting_until = 0.0

    @property
    def is_resting(self) -> bool:
        return time.monotonic() < self._resting_until

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        if keys and not self.is_resting:
            try:
                parts = in_chunks([self._prefix + key for key in keys], KEYS_PER_QUERY)
                return [value for part in parts for value in self._get(part)]
            except Exception as error:
                self._rest(error)
        return [None] * len(keys)

    def set_many(self, values: dict[bytes, bytes]) -> None:
        if values and not self.is_resting:
            try:
                self._set({self._prefix + key: value for key, value in values.items()})
            except Exception as error:
                self._rest(error)

    def _rest(self, error: Exception) -> None:
        logger.warning("The embedding cache can't be used, so embeddings are computed as they are needed: %s", error)
        self._resting_until = time.monotonic() + REST_SECONDS

    @abstractmethod
    def _get(self, keys: list[bytes]) -> list[bytes | None]: ...

    @abstractmethod
    def _set(self, values: dict[bytes, bytes]) -> None: ...

    def tidy(self) -> None:  # noqa: B027
        """Forget what is old, where keys don't expire by themselves."""


class RedisCache(SharedCache):
    def __init__(self, log: str, url: str) -> None:
        from redis import Redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        super().__init__(log)
        timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
        self._redis = Redis.from_url(url, retry=Retry(NoBackoff(), 0), **timeouts)

    def _get(self, keys: list[bytes]) -> list[bytes | None]:
        return self._redis.mget(keys)  # type: ignore[return-value]

    def _set(self, values: dict[bytes, bytes]) -> None:
        with self._redis.pipeline(transaction=False) as pipeline:
            for key, value in values.items():
                pipeline.set(key, value, ex=KEPT_SECONDS)
            pipeline.execute()


class LocalCache(SharedCache):
    """A SQLite file that the web processes and the worker share."""

    def __init__(self, log: str, path: Path) -> None:
        super().__init__(log)
        self._path, self._lock = path, threading.Lock()
        self._connection: sqlite3.Connection | None = None  # one for all threads, of which a web process has many

    def _get(self, keys: list[bytes]) -> list[bytes | None]:
        sql = f"SELECT key, value FROM embedding WHERE key IN ({','.join('?' * len(keys))})"
        with self._database() as database:
            return list(map(dict(database.execute(sql, keys)).get, keys))

    def _set(self, values: dict[bytes, bytes]) -> None:
        now = int(time.time())
        with self._database() as database:
            database.executemany("REPLACE INTO embedding VALUES (?, ?, ?)", [(*item, now) for item in values.items()])

    def tidy(self) -> None:
        try:
            with self._database() as database:
                old = "stored_at < ? OR rowid <= (SELECT max(rowid) FROM embedding) - ?"
                database.execute(f"DELETE FROM embedding WHERE {old}", [time.time() - KEPT_SECONDS, MOST_KEPT_LOCALLY])
        except sqlite3.DatabaseError as error:
            self._rest(error)

    def _rest(self, error: Exception) -> None:
        super()._rest(error)
        if getattr(error, "sqlite_errorcode", 0) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            for path in self._path.parent.glob(f"{self._path.name}*"):
                path.unlink(missing_ok=True)
        with self._lock:
            self._connection = None

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            self._connection = self._connection or self._connect()
            with self._connection:
                yield self._connection

    def _connect(self) -> sqlite3.Connection:
        self._path.touch(mode=0o600)
        database = sqlite3.connect(self._path, timeout=TIMEOUT_SECONDS, check_same_thread=False)
        database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS embedding (key BLOB UNIQUE, value BLOB, stored_at INTEGER)"
        )
        return database


class InProcessCache:
    """A web process's view of the cache. What it had to compute stays in its memory: no request waits to write."""

    def __init__(self, shared: SharedCache) -> None:
        self._shared = shared
        self._newer: dict[bytes, bytes] = {}
        self._older: dict[bytes, bytes] = {}

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        found = {key: self._newer.get(key) or self._older.get(key) for key in keys}
        missing = sorted(key for key, value in found.items() if value is None)
        found.update(zip(missing, self._shared.get_many(missing), strict=True))
        self.set_many({key: value for key, value in found.items() if value})
        return [found[key] for key in keys]

    def set_many(self, entries: dict[bytes, bytes]) -> None:
        if len(self._newer) >= MOST_KEPT_IN_PROCESS:
            self._newer, self._older = {}, self._newer
        self._newer.update(entries)


def embedding_cache() -> SharedCache:
    log = str(EventLog.objects.get().uid)
    if settings.REDIS_URL:
        return RedisCache(log, settings.REDIS_URL)
    return LocalCache(log, settings.HOME / "embeddings.sqlite3")
