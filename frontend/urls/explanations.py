from django.urls import path

from frontend.views import alerts

urlpatterns = [
    path("alerts/<int:pk>/explanations/<int:score_id>/", alerts.explanation, name="explanation"),
    path("alerts/<int:pk>/explanations/<int:score_id>/request/", alerts.explain, name="explain"),
]
