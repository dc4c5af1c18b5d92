"""An alert's priority, which queues order by before money."""

from django.db import models

from graphml.errors import InputError


class Priority(models.IntegerChoices):
    """An alert from a score is normal."""

    LOW = 0
    NORMAL = 1
    HIGH = 2
    URGENT = 3

    @property
    def word(self) -> str:
        """As the API, files and conditions write it."""
        return self.name.lower()

    @classmethod
    def named(cls, word: str) -> "Priority":
        if word.strip().upper() not in cls.names:
            raise InputError(f"A priority is one of: {', '.join(PRIORITY_WORDS)}.")
        return cls[word.strip().upper()]


PRIORITY_WORDS = tuple(priority.word for priority in Priority)
