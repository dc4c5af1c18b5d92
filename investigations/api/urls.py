"""The API routes of casework. Each module lists its own."""

from investigations.api import (
    alert_list,
    alerts,
    assignment,
    cases,
    entities,
    explanations,
    graph,
    named_lists,
    near_links,
    overview,
    queues,
    reports,
    rings,
    rows,
    rule_backtest,
    search,
    snapshots,
)

AREAS = (
    alert_list,
    alerts,
    assignment,
    cases,
    entities,
    explanations,
    graph,
    named_lists,
    near_links,
    overview,
    queues,
    reports,
    rings,
    rows,
    rule_backtest,
    search,
    snapshots,
)
urlpatterns = [pattern for area in AREAS for pattern in area.urlpatterns]
