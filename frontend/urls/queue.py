from django.urls import path

from frontend.views import queue, settings

urlpatterns = [
    path("", queue.queue, name="queue"),
    path("queue/status/", queue.status, name="queue_status"),
    path("queue/take-next/", queue.take_next, name="take_next"),
    path("alerts/decided/", queue.decided, name="decided"),
    path("settings/", settings.settings, name="settings"),
    path("settings/threshold/", settings.threshold, name="set_threshold"),
    path("settings/budget/", settings.budget, name="set_budget"),
]
