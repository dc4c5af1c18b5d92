from django.urls import path

from frontend.views import account, audit, users

urlpatterns = [
    path("users/", users.users, name="users"),
    path("users/add/", users.add, name="add_user"),
    path("users/login-policy/", users.login_policy, name="set_login_policy"),
    path("users/<int:pk>/roles/", users.roles, name="set_roles"),
    path("users/<int:pk>/access/", users.access, name="set_access"),
    path("users/<int:pk>/", users.user, name="user"),
    path("users/<int:pk>/email/", users.email, name="set_email"),
    path("users/<int:pk>/password/", users.reset_password, name="reset_password"),
    path("users/<int:pk>/second-factor/remove/", users.remove_second_factor, name="remove_second_factor"),
    path("users/<int:pk>/sign-on/unlink/", users.unlink_sign_on, name="unlink_sign_on"),
    path("account/", account.account, name="mfa_index"),  # allauth returns to this name
    path("password/", account.password, name="password"),
    path("audit/", audit.audit_log, name="audit"),
    path("audit/export.csv", audit.export, name="audit_csv"),
]
