"""The lock on the scoring cursors."""

from scoring.models import ScoringCursor


def locked_cursor(source_id: int) -> ScoringCursor | None:
    """The source's cursor. All are locked until commit, so that the scores of all sources have ids in commit order."""
    cursors = ScoringCursor.objects.select_for_update().order_by("pk")
    return next((cursor for cursor in list(cursors) if cursor.source_id == source_id), None)
