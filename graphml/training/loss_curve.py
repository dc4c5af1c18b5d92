"""The loss curve, reported while members are fitted."""

from collections.abc import Callable

# Called after each tree or epoch with the member's name, and its log loss on the fitted rows and on the later ones.
WatchLoss = Callable[[str, float, float], None]
# The same, for one member.
ReportLoss = Callable[[float, float], None]


def unwatched(*loss: object) -> None:
    """Report nothing."""
