from django.urls import path

from frontend.views import api_keys, lists, live_scoring

urlpatterns = [
    path("lists/", lists.lists, name="lists"),
    path("lists/add/", lists.add, name="add_to_list"),
    path("lists/<int:pk>/remove/", lists.remove, name="remove_from_list"),
    path("live/", live_scoring.live_scoring, name="live_scoring"),
    path("live/thresholds/", live_scoring.rates, name="set_rates"),
    path("live/webhook/", live_scoring.set_webhook, name="set_webhook"),
    path("live/webhook/retry/", live_scoring.retry_webhook, name="retry_webhook"),
    path("live/webhook/remove/", live_scoring.remove_webhook, name="remove_webhook"),
    path("keys/", api_keys.keys, name="api_keys"),
    path("keys/add/", api_keys.add, name="add_key"),
    path("keys/<int:pk>/revoke/", api_keys.revoke, name="revoke_key"),
]
