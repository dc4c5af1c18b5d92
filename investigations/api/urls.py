"""The API routes of casework. Each module lists its own."""

from investigations.api import (
    alert_list,
    alerts,
    assignment,
    cases,
    explanations,
    graph_and_search,
    overview,
    queues,
    reports,
    rings,
)

AREAS = (alert_list, alerts, assignment, cases, explanations, graph_and_search, overview, queues, reports, rings)
urlpatterns = [pattern for area in AREAS for pattern in area.urlpatterns]
