from frontend.urls import casework, explanations, graph, monitoring, queue, reports, scoring, system

AREAS = (casework, explanations, graph, monitoring, queue, reports, scoring, system)
urlpatterns = [pattern for area in AREAS for pattern in area.urlpatterns]
