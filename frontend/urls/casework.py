from django.urls import path

from frontend.views import alerts, cases

urlpatterns = [
    path("alerts/<int:pk>/", alerts.alert, name="alert"),
    path("alerts/<int:pk>/take/", alerts.take, name="take_alert"),
    path("alerts/<int:pk>/release/", alerts.release, name="release_alert"),
    path("alerts/<int:pk>/decide/", alerts.decide, name="decide_alert"),
    path("alerts/<int:pk>/case/", cases.from_alert, name="case_from_alert"),
    path("cases/", cases.cases, name="cases"),
    path("cases/<int:pk>/", cases.case, name="case"),
    path("cases/<int:pk>/notes/", cases.note, name="add_note"),
]
