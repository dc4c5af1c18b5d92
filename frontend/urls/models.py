from django.urls import path

from frontend.views import model, models

urlpatterns = [
    path("models/", models.models, name="models"),
    path("models/train/", models.train, name="train"),
    path("models/training/", models.training, name="training"),
    path("models/training/cancel/", models.cancel, name="cancel_training"),
    path("models/schedule/", models.set_schedule, name="set_schedule"),
    path("models/schedule/remove/", models.remove_schedule, name="remove_schedule"),
    path("models/<int:pk>/", model.model, name="model"),
    path("models/<int:pk>/card/", model.card, name="model_card"),
    path("models/<int:pk>/evaluate/", model.evaluate, name="evaluate"),
    path("models/<int:pk>/evaluating/", model.evaluating, name="evaluating"),
    path("models/<int:pk>/promote/", model.promote, name="promote"),
    path("models/<int:pk>/rollback/", model.roll_back, name="roll_back"),
    path("models/<int:pk>/shadow/", model.start_shadow, name="start_shadow"),
    path("models/<int:pk>/shadow/stop/", model.stop_shadow, name="stop_shadow"),
]
