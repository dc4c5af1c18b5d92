from django.urls import path

from frontend.views.data import pages, take_back

urlpatterns = [
    path("data/", pages.data, name="data"),
    path("data/mapping.toml", pages.kept_mapping, name="kept_mapping"),
    path("data/totals/", pages.totals, name="stored_totals"),
    path("data/taken-back/", take_back.listing, name="taken_back"),
    path("data/take-back/", take_back.rows, name="take-back-rows"),
    path("data/taken-back/<int:seq>/restore/", take_back.restore, name="restore_row"),
    path("data/<int:pk>/take-back/", take_back.whole_import, name="take_back_import"),
    path("data/upload/", pages.upload, name="upload"),
    path("data/<int:pk>/", pages.one, name="import"),
    path("data/<int:pk>/progress/", pages.progress, name="import_progress"),
    path("data/<int:pk>/submit/", pages.submit, name="submit_import"),
    path("data/<int:pk>/toml/", pages.submit_toml, name="submit_toml"),
    path("data/<int:pk>/discard/", pages.discard, name="discard_import"),
    path("data/<int:pk>/mapping.toml", pages.own_mapping, name="import_mapping"),
    path("data/<int:pk>/left-out.csv", pages.left_out, name="left_out_rows"),
]
