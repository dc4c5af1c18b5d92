from django.urls import path

from frontend.views import model_detail, model_list

urlpatterns = [
    path("models/", model_list.models, name="models"),
    path("models/train/", model_list.train, name="train"),
    path("models/training/", model_list.training, name="training"),
    path("models/training/cancel/", model_list.cancel, name="cancel_training"),
    path("models/schedule/", model_list.set_schedule, name="set_schedule"),
    path("models/schedule/remove/", model_list.remove_schedule, name="remove_schedule"),
    path("models/<int:pk>/", model_detail.model, name="model"),
    path("models/<int:pk>/card/", model_detail.card, name="model_card"),
    path("models/<int:pk>/evaluate/", model_detail.evaluate, name="evaluate"),
    path("models/<int:pk>/evaluating/", model_detail.evaluating, name="evaluating"),
    path("models/<int:pk>/promote/", model_detail.promote, name="promote"),
    path("models/<int:pk>/rollback/", model_detail.roll_back, name="roll_back"),
    path("models/<int:pk>/shadow/", model_detail.start_shadow, name="start_shadow"),
    path("models/<int:pk>/shadow/stop/", model_detail.stop_shadow, name="stop_shadow"),
]
