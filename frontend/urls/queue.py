from django.urls import path

from frontend.views import assignment, overview, queue, queue_settings

urlpatterns = [
    path("", queue.queue, name="queue"),
    path("queue/status/", queue.status, name="queue_status"),
    path("queue/alerts.csv", queue.export, name="queue_export"),
    path("queue/take-next/", assignment.take_next, name="take_next"),
    path("queue/decide/", queue.decide, name="decide_selected"),
    *(
        path(f"queue/{verb}/", assignment.on_several, {"verb": verb}, name=f"{verb}_selected")
        for verb in assignment.DONE
    ),
    *(
        path(f"alerts/<int:pk>/{verb}/", assignment.on_one, {"verb": verb}, name=f"{verb}_alert")
        for verb in assignment.DONE
    ),
    path("alerts/<int:pk>/working/", assignment.working, name="working_on_alert"),
    path("alerts/open/", assignment.open_by_hand, name="open_by_hand"),
    path("overview/", overview.overview, name="overview"),
    path("settings/", queue_settings.settings, name="settings"),
    path("settings/threshold/", queue_settings.threshold, name="set_threshold"),
    path("settings/queues/new/", queue_settings.edit_queue, name="edit_queue"),
    path("settings/queues/new/save/", queue_settings.save_queue, name="save_queue"),
    path("settings/queues/<int:pk>/", queue_settings.edit_queue, name="edit_queue"),
    path("settings/queues/<int:pk>/save/", queue_settings.save_queue, name="save_queue"),
    path("settings/queues/<int:pk>/move/", queue_settings.move_queue, name="move_queue"),
    path("settings/queues/<int:pk>/remove/", queue_settings.remove_queue, name="remove_queue"),
]
