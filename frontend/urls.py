from django.urls import path

from frontend.views import alerts, audit, cases, models, queue, reports, settings, users

urlpatterns = [
    path("", queue.queue, name="queue"),
    path("queue/status/", queue.status, name="queue_status"),
    path("queue/take-next/", queue.take_next, name="take_next"),
    path("alerts/decided/", queue.decided, name="decided"),
    path("alerts/<int:pk>/", alerts.alert, name="alert"),
    path("alerts/<int:pk>/take/", alerts.take, name="take_alert"),
    path("alerts/<int:pk>/release/", alerts.release, name="release_alert"),
    path("alerts/<int:pk>/decide/", alerts.decide, name="decide_alert"),
    path("alerts/<int:pk>/case/", cases.from_alert, name="case_from_alert"),
    path("alerts/<int:pk>/explanations/<int:score_id>/", alerts.explanation, name="explanation"),
    path("alerts/<int:pk>/explanations/<int:score_id>/request/", alerts.explain, name="explain"),
    path("cases/", cases.cases, name="cases"),
    path("cases/<int:pk>/", cases.case, name="case"),
    path("cases/<int:pk>/notes/", cases.note, name="add_note"),
    # A report has no number of its own: gaps in the numbers would tell of other people's reports.
    path("cases/<int:pk>/report/", reports.report, name="report"),
    path("cases/<int:pk>/report/draft/", reports.draft, name="draft_report"),
    path("cases/<int:pk>/report/write/", reports.write, name="write_report"),
    path("cases/<int:pk>/report/review/", reports.review, name="review_report"),
    path("reports/", reports.reports, name="reports"),
    path("models/", models.models, name="models"),
    path("models/train/", models.train, name="train"),
    path("models/training/<int:pk>/", models.training, name="training"),
    path("models/<int:pk>/promote/", models.promote, name="promote"),
    path("settings/", settings.settings, name="settings"),
    path("settings/threshold/", settings.threshold, name="set_threshold"),
    path("settings/budget/", settings.budget, name="set_budget"),
    path("users/", users.users, name="users"),
    path("users/add/", users.add, name="add_user"),
    path("users/<int:pk>/roles/", users.roles, name="set_roles"),
    path("users/<int:pk>/access/", users.access, name="set_access"),
    path("password/", users.password, name="password"),
    path("audit/", audit.audit_log, name="audit"),
]
