"""A web process's database connections. A request has one while it works, and none while it waits for its client.

Granian gives each request a thread, which a slow client can hold for a long time. So threads are many, and it
is this pool that bounds the requests at work. Django's own pool is for PostgreSQL alone, and lends for a whole request.
"""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from queue import LifoQueue
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.http import FileResponse, StreamingHttpResponse

from ringtrace.request_body import IncompleteBodyError, TimedBody

CONNECTIONS = 8
SMALL_BODY_BYTES = 2**16
READ_BYTES = 2**20


class ConnectionPool:
    def __init__(self) -> None:
        self._idle: LifoQueue[BaseDatabaseWrapper] = LifoQueue()  # the last one used has the warmest cache
        for _ in range(CONNECTIONS):
            database = connections.create_connection(DEFAULT_DB_ALIAS)
            database.inc_thread_sharing()
            self._idle.put(database)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Wait for a connection, and make it this thread's."""
        self._take()
        try:
            yield
        finally:
            self._give_back()

    @contextmanager
    def released(self) -> Iterator[None]:
        """Do without this thread's connection, unless a transaction needs it. Another may take its place."""
        if connection.in_atomic_block:
            yield
            return
        self._give_back()
        try:
            yield
        finally:
            self._take()

    def _take(self) -> None:
        connections[DEFAULT_DB_ALIAS] = database = self._idle.get()
        database.health_check_done = False

    def _give_back(self) -> None:
        database = connections[DEFAULT_DB_ALIAS]
        del connections[DEFAULT_DB_ALIAS]
        self._idle.put(database)


class LargeBody(io.RawIOBase):
    """A request's body that is read only when a view asks for it, and so after the sender and the size are checked."""

    def __init__(self, stream: TimedBody, pool: ConnectionPool) -> None:
        self._stream, self._pool = stream, pool

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._pool.released():
            received = self._stream.read(min(len(buffer), READ_BYTES))
        buffer[: len(received)] = received
        return len(received)


def with_connection_pool(application: WSGIApplication) -> WSGIApplication:
    pool = ConnectionPool()

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        length = int(environ.get("CONTENT_LENGTH") or 0)
        body = TimedBody(environ["wsgi.input"], length)

        def start_unless_incomplete(*answer: Any) -> Any:
            return None if body.is_incomplete else start_response(*answer)

        with suppress(IncompleteBodyError):
            environ["wsgi.input"] = _body(body, length, pool)
            with pool.borrowed():
                response = application(environ, start_unless_incomplete)
        if body.is_incomplete:
            start_response("408 Request Timeout", [("Content-Type", "text/plain"), ("Connection", "close")])
            return [str(IncompleteBodyError()).encode()]
        if isinstance(response, StreamingHttpResponse) and not isinstance(response, FileResponse):
            response.streaming_content = _pieces(iter(response), pool)
        return response

    return respond


def _body(stream: TimedBody, length: int, pool: ConnectionPool) -> io.BufferedIOBase:
    if length <= SMALL_BODY_BYTES:
        return io.BytesIO(stream.read(length))  # so that a payment waits for a connection only once
    return io.BufferedReader(LargeBody(stream, pool), min(length, READ_BYTES))


def _pieces(content: Iterator[bytes], pool: ConnectionPool) -> Iterator[bytes]:
    """A streamed answer, which may query for each piece but can keep no cursor between them."""
    while True:
        with pool.borrowed():
            piece = next(content, None)
        if piece is None:
            return
        yield piece
