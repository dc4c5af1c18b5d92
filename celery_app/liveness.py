"""A file whose age tells a health check whether a worker or the schedule still has its broker."""

from pathlib import Path
from typing import Any

from celery import bootsteps, signals

SECONDS_BETWEEN_TOUCHES = 5


def touch_while_consuming(app: Any, path: Path) -> None:
    class Alive(bootsteps.StartStopStep):  # type: ignore[misc]
        """A consumer's step that keeps the file fresh. Celery stops such steps while it has lost the broker."""

        requires = ("celery.worker.consumer.tasks:Tasks",)
        timer: Any = None

        def start(self, consumer: Any) -> None:
            path.touch()
            self.timer = consumer.timer.call_repeatedly(SECONDS_BETWEEN_TOUCHES, path.touch)

        def stop(self, consumer: Any) -> None:
            if self.timer:
                self.timer.cancel()

    app.steps["consumer"].add(Alive)


def touch_after_sending(path: Path) -> None:
    signals.after_task_publish.connect(lambda **details: path.touch(), weak=False)
