from frontend.urls import casework, data, explanations, graph, models, monitoring, queue, reports, scoring, system

AREAS = (casework, data, explanations, graph, models, monitoring, queue, reports, scoring, system)
urlpatterns = [pattern for area in AREAS for pattern in area.urlpatterns]
