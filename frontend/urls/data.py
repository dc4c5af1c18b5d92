from django.urls import path

from frontend.views.data import pages

urlpatterns = [
    path("data/", pages.data, name="data"),
    path("data/mapping.toml", pages.kept_mapping, name="kept_mapping"),
    path("data/upload/", pages.upload, name="upload"),
    path("data/<int:pk>/", pages.one, name="import"),
    path("data/<int:pk>/progress/", pages.progress, name="import_progress"),
    path("data/<int:pk>/submit/", pages.submit, name="submit_import"),
    path("data/<int:pk>/toml/", pages.submit_toml, name="submit_toml"),
    path("data/<int:pk>/discard/", pages.discard, name="discard_import"),
    path("data/<int:pk>/mapping.toml", pages.own_mapping, name="import_mapping"),
    path("data/<int:pk>/left-out.csv", pages.left_out, name="left_out_rows"),
]
