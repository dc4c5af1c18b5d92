"""Callbacks through which long work reports its progress, and training its loss."""

from collections.abc import Callable

# Called with what is being done, in words for a user, and the share of the whole work that is finished.
Progress = Callable[[str, float], None]
# Called after each tree or epoch with the member's name, and its log loss on the fitted rows and on the later ones.
WatchLoss = Callable[[str, float, float], None]
ReportLoss = Callable[[float, float], None]  # the same, for one member


def silent(*report: object) -> None:
    """Report nothing."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Report a piece of work that spans `start` to `end` of the whole."""
    return lambda step, done: progress(step, start + (end - start) * done)
