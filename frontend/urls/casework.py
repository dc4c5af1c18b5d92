from django.urls import path

from frontend.views import alerts, cases, decisions

urlpatterns = [
    path("alerts/<int:pk>/", alerts.alert, name="alert"),
    path("alerts/<int:pk>/evidence/", alerts.evidence, name="alert_evidence"),
    path("alerts/<int:pk>/members/", alerts.members, name="alert_members"),
    path("alerts/<int:pk>/next/", alerts.neighbour, {"after": True}, name="alert_after"),
    path("alerts/<int:pk>/previous/", alerts.neighbour, {"after": False}, name="alert_before"),
    path("alerts/<int:pk>/seen/", alerts.seen, name="alert_seen"),
    path("alerts/<int:pk>/coverage/", decisions.coverage, name="alert_coverage"),
    path("alerts/<int:pk>/decide/", decisions.decide, name="decide_alert"),
    path("alerts/<int:pk>/case/", cases.from_alert, name="case_from_alert"),
    path("decisions/undo/", decisions.undo, name="undo_decisions"),
    path("decisions/<int:pk>/offer/", decisions.offer, name="block_offer"),
    path("decisions/<int:pk>/block/", decisions.block, name="block_entities"),
    path("cases/", cases.cases, name="cases"),
    path("cases/<int:pk>/", cases.case, name="case"),
    path("cases/<int:pk>/notes/", cases.note, name="add_note"),
    path("cases/<int:pk>/edit/", cases.edit, name="edit_case"),
    path("cases/<int:pk>/close/", cases.close, name="close_case"),
    path("cases/<int:pk>/reopen/", cases.reopen, name="reopen_case"),
    path("cases/<int:pk>/merge/", cases.merge, name="merge_case"),
    path("cases/<int:pk>/remove-alert/", cases.remove_alert, name="remove_from_case"),
    path("cases/<int:pk>/attachments/", cases.attach, name="attach"),
    path("attachments/<int:pk>/", cases.attachment, name="attachment"),
]
