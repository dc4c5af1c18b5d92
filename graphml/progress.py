from collections.abc import Callable

# Called with what is being done, in words for a user, and the share of the whole work that is finished.
Progress = Callable[[str, float], None]


def silent(step: str, done: float) -> None:
    """Report nothing."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Report a piece of work that spans `start` to `end` of the whole."""
    return lambda step, done: progress(step, start + (end - start) * done)
