from django.urls import path

from frontend.views import explanations

urlpatterns = [
    path("explanations/<int:score_id>/", explanations.panel, name="explanation"),
    path("explanations/<int:score_id>/found/", explanations.found, name="explanation_found"),
    path("explanations/<int:score_id>/request/", explanations.explain, name="explain"),
    path("explanations/<int:score_id>/what-if/", explanations.what_if, name="what_if"),
    path("benign/", explanations.benign_list, name="benign_list"),
    path("benign/<int:pk>/", explanations.benign, name="benign"),
]
