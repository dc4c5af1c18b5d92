from frontend.urls import casework, explanations, graph, queue, reports, system

urlpatterns = [
    pattern for area in (casework, explanations, graph, queue, reports, system) for pattern in area.urlpatterns
]
