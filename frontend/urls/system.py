from django.urls import path

from frontend.views import audit, models, users

urlpatterns = [
    path("models/", models.models, name="models"),
    path("models/train/", models.train, name="train"),
    path("models/training/", models.training, name="training"),
    path("models/<int:pk>/promote/", models.promote, name="promote"),
    path("users/", users.users, name="users"),
    path("users/add/", users.add, name="add_user"),
    path("users/<int:pk>/roles/", users.roles, name="set_roles"),
    path("users/<int:pk>/access/", users.access, name="set_access"),
    path("password/", users.password, name="password"),
    path("audit/", audit.audit_log, name="audit"),
]
