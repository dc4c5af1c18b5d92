from investigations.api import alerts, cases, explanations, graph, queues, reports, rings

AREAS = (alerts, cases, explanations, graph, queues, reports, rings)
urlpatterns = [pattern for area in AREAS for pattern in area.urlpatterns]
