"""The Celery broker, which wakes workers. Messages go by task name and hold no work, so losing one only costs time."""

import logging
import sqlite3
from contextlib import closing
from functools import cache
from typing import Any

from django.conf import settings

from graphml.errors import InputError

logger = logging.getLogger(__name__)

RUN_TASK = "ringtrace.run"
DEFAULT_QUEUE = "default"
GPU_QUEUE = "gpu"
QUEUES = (DEFAULT_QUEUE, GPU_QUEUE)
GPU_KINDS = {"train"}
SECONDS_BETWEEN_POLLS = 0.2


@cache
def celery() -> Any:
    from celery import Celery

    app = Celery("ringtrace")
    app.conf.update(broker_url=settings.BROKER_URL, task_default_queue=DEFAULT_QUEUE, task_ignore_result=True)
    return app


def is_embedded() -> bool:
    return settings.BROKER_URL.startswith("sqla+")


def wake(kind: str) -> None:
    if is_embedded() and not settings.BROKER_FILE.exists():
        return  # no worker has run yet, and the first one looks for queued jobs
    queue = GPU_QUEUE if kind in GPU_KINDS else DEFAULT_QUEUE
    try:
        with _impatient_connection() as connection:
            celery().send_task(RUN_TASK, [kind], queue=queue, connection=connection, retry=False)
    except Exception as error:
        logger.warning("No worker could be woken for the %s job, which stays queued: %s", kind, error)


def prepare_broker() -> None:
    """Check that Redis answers, or create the embedded broker's file, replacing a damaged one."""
    if is_embedded():
        try:
            _on_broker_file("SELECT count(*) FROM kombu_message WHERE payload > ''")
        except sqlite3.DatabaseError:
            settings.BROKER_FILE.unlink(missing_ok=True)
        from kombu.transport.sqlalchemy import Channel

        Channel._engines.clear()  # kombu creates its tables only along with an engine
    try:
        with _impatient_connection() as connection:
            for queue in QUEUES:
                connection.default_channel.queue_declare(queue)
    except Exception as error:
        broker = settings.BROKER_FILE if is_embedded() else "at REDIS_URL"
        raise InputError(f"The job broker {broker} can't be used: {error}") from error


def poll_often() -> None:
    """Shorten the embedded broker's second between polls, with which every click that starts a job lags."""
    if is_embedded():
        from kombu.transport.sqlalchemy import Transport

        Transport.polling_interval = SECONDS_BETWEEN_POLLS  # as an option, kombu would pass it on to SQLAlchemy


def forget_delivered() -> None:
    """The embedded broker keeps every message that it has delivered."""
    if is_embedded():
        _on_broker_file("DELETE FROM kombu_message WHERE NOT visible")


def _impatient_connection() -> Any:
    options = {"max_retries": 0} if is_embedded() else {"max_retries": 0, "socket_timeout": 2}
    return celery().connection_for_write(connect_timeout=2, transport_options=options)


def _on_broker_file(sql: str) -> None:
    with closing(sqlite3.connect(settings.BROKER_FILE, timeout=30, isolation_level=None)) as database:
        database.execute(sql)
