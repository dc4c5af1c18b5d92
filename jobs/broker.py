"""Waking workers. Messages go by task name and hold no work, so losing one only costs time."""

import logging
from functools import cache
from typing import Any

from django.conf import settings

logger = logging.getLogger(__name__)

RUN_TASK = "ringtrace.run"
DEFAULT_QUEUE = "default"
GPU_QUEUE = "gpu"
GPU_KINDS = {"train"}


@cache
def celery() -> Any:
    from celery import Celery

    app = Celery("ringtrace")
    app.conf.update(
        broker_url=settings.BROKER_URL,
        task_default_queue=DEFAULT_QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
    )
    return app


def wake(kind: str) -> None:
    try:
        celery().send_task(RUN_TASK, [kind], queue=GPU_QUEUE if kind in GPU_KINDS else DEFAULT_QUEUE)
    except Exception as error:
        logger.warning("No worker could be woken for the %s job, which stays queued: %s", kind, error)
